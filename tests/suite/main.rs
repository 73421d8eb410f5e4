//! Drives the real binary against real drivers.

mod assistance;
mod bench;
mod blame;
mod checks;
mod common;
mod compare;
mod course;
mod devices;
mod doctor;
mod editing;
mod faults;
mod generated;
mod hosts;
mod launches;
mod manual;
mod reports;
mod rules;
mod session;
mod tune;
