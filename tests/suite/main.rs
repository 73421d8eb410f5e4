//! Drives the real binary against real drivers.

mod assistance;
mod bench;
mod blame;
mod checks;
mod common;
mod compare;
mod course;
mod data_files;
mod devices;
mod doctor;
mod editing;
mod endurance;
mod faults;
mod generated;
mod hosts;
mod images;
mod imported;
mod launches;
mod manual;
mod pipelines;
mod release;
mod reports;
mod rules;
mod session;
mod tune;
mod watch;
