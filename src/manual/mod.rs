//! A page for each error code and rule.

pub mod demonstration;
