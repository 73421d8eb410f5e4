//! Facts about a program, as plain data. Nothing here needs a device.

pub mod file;
pub mod lexer;
pub mod options;
pub mod outline;
pub mod program;
pub mod types;
pub mod vocabulary;
