//! Drives the real binary against real drivers.

mod assistance;
mod checks;
mod common;
mod devices;
mod editing;
mod faults;
mod generated;
mod launches;
mod reports;
mod rules;
mod session;
