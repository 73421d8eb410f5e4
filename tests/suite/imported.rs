//! Launches that other tools wrote down.
