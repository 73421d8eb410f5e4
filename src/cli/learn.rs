//! `cltui learn`.

use std::process::ExitCode;

use clap::Args;

#[derive(Args)]
pub struct LearnArgs {}

pub fn run(_args: &LearnArgs) -> ExitCode {
    ExitCode::from(2)
}
