//! Limits, and what many runs leave behind.
