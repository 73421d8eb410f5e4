//! `cltui completions` and `cltui man`, and whatever else serves an installation.

use std::process::ExitCode;

use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {}

pub fn run(command: &Command) -> ExitCode {
    match *command {}
}
