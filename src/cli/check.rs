//! `cltui check`.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::ExitCode;

use serde_json::json;

use super::args::CheckArgs;
use super::client::Client;
use super::output::Output;
use super::work::prepare;
use crate::finding::{self, Finding, fix};
use crate::source::facts::{MemoryUse, total};
use crate::source::file;
use crate::worker::job::{Goal, Report};

/// One mend can uncover the next, as `__global__` hides a missing `global`.
const MOST_ROUNDS: usize = 10;

pub fn run(args: &CheckArgs) -> ExitCode {
    let mut output =
        Output::new(args.work.common.json).with_sarif(args.sarif).denying_warnings(args.work.deny.is_some());
    let mut client = match Client::start(&args.work.common.hosts) {
        Ok(client) => client,
        Err(finding) => return output.fail(finding),
    };
    let selectors = args.work.common.selectors();
    let mut devices = vec![None];
    if !selectors.is_empty() || args.work.common.all {
        client.list_for(&selectors);
        let (chosen, findings) = client.choose(&selectors);
        output.report(findings);
        devices = chosen.into_iter().map(Some).collect();
    }
    let mut fixed = BTreeSet::new();
    for round in 0..=MOST_ROUNDS {
        let work = match prepare(&args.work, Goal::Check, &mut output) {
            Ok(work) => work,
            Err(finding) => return output.fail(finding),
        };
        let reports: Vec<Report> = devices.iter().map(|device| client.work(work.on(device.clone()))).collect();
        let findings: Vec<Finding> = reports.iter().flat_map(|report| report.findings.clone()).collect();
        match (args.fix && round < MOST_ROUNDS).then(|| apply_fixes(&findings)) {
            Some(Ok(changed)) if !changed.is_empty() => fixed.extend(changed),
            failure => {
                output.report(failure.and_then(Result::err).into_iter().chain(findings));
                summarise(&mut output, reports.first().map_or(&[], |report| &report.facts.memory), &fixed);
                break;
            }
        }
    }
    output.finish()
}

/// Gives the files that changed.
fn apply_fixes(findings: &[Finding]) -> Result<Vec<String>, Finding> {
    let fixes = || findings.iter().filter_map(|finding| finding.fix.as_deref());
    let names: BTreeSet<&String> = fixes().flat_map(|fix| &fix.edits).map(|(place, _)| &place.file).collect();
    let mut changed = Vec::new();
    for name in names {
        if file::edit(Path::new(name), "fix", |text| fix::apply(fixes(), name, text))? {
            changed.push(name.clone());
        }
    }
    Ok(changed)
}

fn summarise(output: &mut Output, memory: &[MemoryUse], fixed: &BTreeSet<String>) {
    memory.iter().for_each(|kernel| output.line(kernel.to_string()));
    fixed.iter().for_each(|name| output.line(format!("fixed {name}")));
    output.line(finding::tally(output.findings()).unwrap_or_else(|| "no findings".to_owned()));
    let kernels = memory.iter().map(|kernel| {
        json!({ "name": kernel.kernel, "private_bytes": total(&kernel.private), "local_bytes": total(&kernel.local), "constant_bytes": total(&kernel.constant) })
    });
    output.member("kernels", kernels.collect());
    output.member("fixed", json!(fixed));
}
