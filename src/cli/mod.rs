//! Turns flags into jobs, and events into text or JSON.

mod args;
mod client;
mod devices;
mod output;
mod work;

use std::process::ExitCode;

use clap::Parser;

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
        Some(Command::Build(args)) => work::run(args, Goal::Build),
        Some(Command::Run(args)) => work::run(args, Goal::Run),
        None => {
            let start = tui::Start { files: cli.files, device: cli.device, overrides: cli.program.overrides() };
            tui::run(start).unwrap_or_else(|finding| Output::new(false).fail(finding))
        }
    }
}

fn wrong_call(error: &clap::Error) -> ExitCode {
    let text = error.render().to_string();
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let (message, advice) = text.trim_start_matches("error: ").split_once("\n\n").unwrap_or((&text, "Try --help."));
    let finding = Finding::bad_input(crate::text::joined(message.split_whitespace(), " "))
        .help(advice.trim().replace("\n\n", "\n"));
    Output::new(std::env::args_os().any(|argument| argument == "--json")).fail(finding)
}
