//! The lessons, and a learner's way through them.
