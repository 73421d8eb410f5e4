//! The manual and its demonstrations.
