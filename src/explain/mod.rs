//! What drivers' error codes and logs mean.

pub mod codes;
pub mod log;
pub mod messages;
pub mod oclgrind;
pub mod report;
