//! `cltui bench`, and `cltui compare` of what it saved.

use std::process::ExitCode;

use serde_json::json;

use super::args::BenchArgs;
use super::output::Output;
use super::work;
use crate::bench::saved::{self, Benchmark, Subject};
use crate::bench::{Sampling, Verdict};
use crate::compare::export;
use crate::finding::{Finding, Rule};
use crate::source::file::SourceFile;
use crate::text;
use crate::worker::job::Goal;
use crate::worker::matrix::Entry;

fn benchmark(Entry { device, report, .. }: &Entry, is_cold: bool) -> Option<Benchmark> {
    let report = report.as_ref()?;
    let (launched, outcome) = report.launched.clone().zip(report.outcome.as_ref())?;
    let subject = Subject {
        device: device.id.to_string(),
        device_name: device.name().to_owned(),
        platform: device.platform.clone(),
        host: device.host.clone(),
        driver_version: device.properties.text("CL_DRIVER_VERSION").map(str::to_owned),
        kernel: launched.kernel,
        global: launched.global,
        local: launched.local,
        cold: is_cold,
        build_ns: report.build_ns,
        upload_ns: outcome.upload_ns,
        download_ns: outcome.download_ns,
    };
    Benchmark::new(subject, report.samples.as_ref()?)
}

fn csv(results: &[Benchmark]) -> String {
    let heading = ["device", "device_name", "kernel", "clock", "sample", "nanoseconds"].map(str::to_owned);
    let records = results.iter().flat_map(|Benchmark { subject, clock, samples_ns, .. }| {
        samples_ns.iter().enumerate().map(move |(nth, ns)| {
            [&subject.device, &subject.device_name, &subject.kernel, clock, &nth.to_string(), &ns.to_string()]
                .map(String::clone)
        })
    });
    export::csv_of([heading].into_iter().chain(records).map(Vec::from)) + "\n"
}

pub fn run(args: &BenchArgs) -> ExitCode {
    let sampling = Sampling { budget: args.budget.unwrap_or(Sampling::default().budget), is_cold: args.cold };
    let (mut output, entries) = work::perform(&args.build, Goal::Repeat, sampling);
    let results = Vec::from_iter(entries.iter().filter_map(|entry| benchmark(entry, args.cold)));
    output.member("results", json!(results));
    if let Some(path) = args.csv.as_ref().filter(|_| !results.is_empty())
        && let Err(error) = crate::source::file::replace(path, csv(&results).as_bytes())
    {
        return output.fail(Finding::bad_input(format!("cannot write {}: {error}", path.display())));
    }
    output.finish()
}

/// Each result of the later files, against the most alike of the first.
pub fn compare(files: &[SourceFile], fails_if_slower: bool, output: &mut Output) -> Result<(), Finding> {
    let all = files.iter().map(saved::read).collect::<Result<Vec<_>, _>>()?;
    let mut rows = vec![["File", "Kernel", "Device", "Before", "After", "Change", "Also changed"].map(str::to_owned)];
    let mut changes = Vec::new();
    for (file, (result, spread)) in
        files.iter().zip(&all).skip(1).flat_map(|(file, results)| results.iter().map(move |result| (file, result)))
    {
        let Some((earlier, before)) = all[0].iter().rev().max_by_key(|(earlier, _)| result.likeness(earlier)) else {
            continue;
        };
        let (change, also, Subject { kernel, device_name, .. }) =
            (spread.against(before), result.other_changes(earlier), &result.subject);
        let [then, now] = [before, spread]
            .map(|each| format!("{} ±{:.1}%", text::nanoseconds(each.median), 100.0 * each.uncertainty()));
        if change.verdict == Verdict::Slower && fails_if_slower {
            let message = format!("`{kernel}` on {device_name} is {change} in {}: {now}, against {then}", file.name);
            output.report([Finding::error(Rule::Regression, message)]);
        }
        rows.push(
            [&file.name, kernel, device_name, &then, &now, &change.to_string(), &also.join(", ")]
                .map(|cell| text::one_line(cell)),
        );
        changes.push(json!({
            "file": file.name,
            "kernel": kernel,
            "device_name": device_name,
            "before_ns": before.median,
            "after_ns": spread.median,
            "ratio": change.ratio,
            "verdict": change.verdict.to_string(),
            "also_changed": also,
        }));
    }
    output.line(export::aligned(&Vec::from_iter(rows.into_iter().map(Vec::from))));
    output.member("changes", changes.into());
    Ok(())
}
