//! What serves an installation: `cltui completions`, `cltui man` and `cltui config`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Subcommand, ValueHint};
use clap_complete::Shell;
use clap_mangen::Man;

use super::args::Cli;
use super::output::Output;
use crate::config::{self, Config};
use crate::finding::Finding;
use crate::manual::PAGES;
use crate::source::file::SourceFile;
use crate::tui::settings;

#[derive(Subcommand)]
pub enum Command {
    /// Check the configuration file, and print every setting and key that is in force
    Config,
    /// Print the script that completes cltui's commands and options in a shell
    Completions { shell: Shell },
    /// Print the man page; read it with: cltui man | man -l -
    Man,
}

pub fn run(command: &Command) -> ExitCode {
    let mut output = Output::new(false);
    let text = match command {
        Command::Config => Ok(configuration(&mut output).into_bytes()),
        Command::Completions { shell } => Ok(completions(*shell)),
        Command::Man => man_page(),
    };
    match text.and_then(|text| io::stdout().write_all(&text)) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            output.fail(Finding::bad_input(format!("cannot write to standard output: {error}")))
        }
        _ => output.finish(),
    }
}

fn configuration(output: &mut Output) -> String {
    let (config, path) = (Config::read(), config::path().unwrap_or_default());
    output.sources.extend(SourceFile::read(&path));
    output.report(settings::examine(&config).1);
    let text = format!("# {}\n{}", crate::text::one_line(&path.display().to_string()), settings::as_toml(&config));
    crate::text::printable(&text).into_owned()
}

/// Offers words for the arguments that take any text, but are mostly given one of these.
fn with_words(command: clap::Command) -> clap::Command {
    let name = command.get_name().to_owned();
    command.mut_args(|arg| match (name.as_str(), arg.get_id().as_str()) {
        ("explain", "what") => arg.value_parser(Vec::from_iter(PAGES.iter().map(|page| page.name.as_str()))),
        (_, "device" | "devices") => arg.value_parser(["gpu", "cpu"]),
        (_, "hosts") => arg.value_hint(ValueHint::Hostname),
        _ => arg,
    })
}

fn completions(shell: Shell) -> Vec<u8> {
    let (mut cli, mut script) = (with_words(Cli::command()).mut_subcommands(with_words), Vec::new());
    clap_complete::generate(shell, &mut cli, "cltui", &mut script);
    match shell {
        Shell::Zsh => with_files_or_a_command(&String::from_utf8_lossy(&script)).into_bytes(),
        _ => script,
    }
}

/// clap's script for zsh expects a file and then a command, where cltui takes one or the other.
fn with_files_or_a_command(script: &str) -> String {
    let lines = script.split_inclusive('\n').filter(|line| !line.starts_with("'::files"));
    String::from_iter(lines)
        .replace("$line[2]", "$line[1]")
        .replacen(":_cltui_commands\"", ":{_cltui_commands; _files}\"", 1)
        .replacen("case $line[1] in\n", "case $line[1] in\n            (*[./]*) _files ;;\n", 1)
}

/// One page, with a part for each command.
fn man_page() -> io::Result<Vec<u8>> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let (man, mut page) = (Man::new(cli.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    page.extend(
        b".SH SYNOPSIS\n\\fBcltui\\fR [\\fIOPTIONS\\fR] [\\fIFILE\\fR]...\n.br\n\\fBcltui\\fR \\fICOMMAND\\fR ...\n",
    );
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    page.extend(b".SH COMMANDS\n");
    for command in cli.get_subcommands() {
        let (man, mut part) = (Man::new(command.clone()), Vec::new());
        man.render_description_section(&mut part)?;
        man.render_options_section(&mut part)?;
        let usage = command.clone().render_usage().to_string();
        writeln!(page, ".SS \"{}\"", usage.trim_start_matches("Usage: "))?;
        let lines = part.split_inclusive(|&byte| byte == b'\n');
        page.extend(lines.filter(|line| !line.starts_with(b".SH")).flatten());
    }
    page.extend(include_bytes!("../../assets/man-page-end.roff"));
    Ok(page)
}
