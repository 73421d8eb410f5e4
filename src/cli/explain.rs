//! `cltui explain`.

use std::process::ExitCode;

use super::args::ExplainArgs;
use super::output::Output;
use crate::explain::report;
use crate::source::file::SourceFile;

pub fn run(args: &ExplainArgs) -> ExitCode {
    let mut output = Output::new(args.json).with_findings_on_stdout();
    match SourceFile::read_or_stdin(args.log.as_deref().unwrap_or("-".as_ref())) {
        Ok(log) => output.report(report::explain(&log.text)),
        Err(finding) => output.report([finding]),
    }
    output.finish()
}
