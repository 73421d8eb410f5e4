//! `cltui explain`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::output::Output;
use crate::explain::report;
use crate::source::file::SourceFile;

#[derive(Args)]
pub struct ExplainArgs {
    /// The log; without this, or with -, standard input
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
}

pub fn run(args: &ExplainArgs) -> ExitCode {
    let mut output = Output::new(args.json).with_findings_on_stdout();
    match SourceFile::read_or_stdin(args.log.as_deref().unwrap_or("-".as_ref())) {
        Ok(log) => output.report(report::explain(&log.text)),
        Err(finding) => output.report([finding]),
    }
    output.finish()
}
