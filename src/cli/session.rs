//! Starts the interactive session.

use std::process::ExitCode;

use super::args::Cli;
use crate::config::Config;
use crate::device::{Host, import};
use crate::finding::Finding;
use crate::tui;

pub fn run(cli: Cli) -> Result<ExitCode, Finding> {
    tui::run(tui::Start {
        targets: import::targets(&cli.program.targets)?.0,
        hosts: Host::all(&cli.hosts, &Config::load()?.hosts)?,
        overrides: cli.program.overrides(),
        looks_for_races: cli.program.races,
        files: cli.files,
        device: cli.device,
    })
}
