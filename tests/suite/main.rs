//! Drives the real binary against real drivers.

mod common;
mod devices;
mod editing;
mod faults;
mod launches;
mod reports;
mod session;
