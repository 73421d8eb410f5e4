//! Turns flags into jobs, and events into text or JSON.

mod args;
mod bench;
mod check;
mod client;
mod compare;
mod devices;
mod doctor;
mod explain;
mod output;
mod peak;
mod reduce;
mod work;

use std::process::ExitCode;

use clap::Parser;

use crate::config::Config;
use crate::device::{Host, import};
use crate::finding::Finding;
use crate::tui;
use crate::worker::job::Goal;
use args::{Cli, Command};
use output::Output;

pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return wrong_call(&error),
    };
    match cli.command {
        Some(Command::Devices(args)) => devices::run(&args),
        Some(Command::Build { args, checked }) => {
            work::run(&args, if checked { Goal::BuildChecked } else { Goal::Build })
        }
        Some(Command::Run(args)) => work::run(&args, Goal::Run),
        Some(Command::Bench(args)) => bench::run(&args),
        Some(Command::Peak(common)) => peak::run(&common),
        Some(Command::Check(args)) => check::run(&args),
        Some(Command::Compare(args)) => compare::run(&args),
        Some(Command::Doctor(args)) => doctor::run(&args),
        Some(Command::Reduce(args)) => reduce::run(&args),
        Some(Command::Explain(args)) => explain::run(&args),
        None => session(cli).unwrap_or_else(|finding| Output::new(false).fail(finding)),
    }
}

fn session(cli: Cli) -> Result<ExitCode, Finding> {
    tui::run(tui::Start {
        targets: import::targets(&cli.program.targets)?.0,
        hosts: Host::all(&cli.hosts, &Config::load()?.hosts)?,
        overrides: cli.program.overrides(),
        looks_for_races: cli.program.races,
        files: cli.files,
        device: cli.device,
    })
}

fn wrong_call(error: &clap::Error) -> ExitCode {
    let text = error.render().to_string();
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let (message, advice) = text.trim_start_matches("error: ").split_once("\n\n").unwrap_or((&text, "Try --help."));
    let finding = Finding::bad_input(crate::text::single_spaced(message)).help(advice.trim().replace("\n\n", "\n"));
    Output::new(std::env::args_os().any(|argument| argument == "--json")).fail(finding)
}
