//! Searches of a launch's parameters.
