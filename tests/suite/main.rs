//! Drives the real binary against real drivers.

mod assistance;
mod common;
mod devices;
mod editing;
mod faults;
mod launches;
mod reports;
mod rules;
mod session;
