//! Findings as SARIF 2.1.0, which code hosts show beside the lines.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use super::{Finding, Place};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn artifact(place: &Place) -> Json {
    let scheme = if place.file.starts_with('/') { "file://" } else { "" };
    json!({ "uri": format!("{scheme}{}", utf8_percent_encode(&place.file, ESCAPED)) })
}

fn region(place: &Place) -> Json {
    json!({ "startLine": place.line, "startColumn": place.column, "endColumn": place.column + place.length })
}

fn location(place: &Place) -> Json {
    json!({ "artifactLocation": artifact(place), "region": region(place) })
}

fn result(finding: &Finding) -> Json {
    let text = crate::text::joined([Some(&finding.message), finding.help.as_ref()].into_iter().flatten(), "\n");
    let related = finding
        .related
        .iter()
        .map(|(place, role)| json!({ "physicalLocation": location(place), "message": { "text": role } }));
    let fixes = finding.fix.iter().map(|fix| {
        let change = |(place, new): &(Place, String)| {
            json!({ "artifactLocation": artifact(place), "replacements": [{ "deletedRegion": region(place), "insertedContent": { "text": new } }] })
        };
        json!({ "description": { "text": fix.title }, "artifactChanges": fix.edits.iter().map(change).collect::<Json>() })
    });
    json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": { "text": text },
        "locations": finding.place.iter().map(|place| json!({ "physicalLocation": location(place) })).collect::<Json>(),
        "relatedLocations": related.collect::<Json>(),
        "fixes": fixes.collect::<Json>(),
    })
}

pub fn log(findings: &[Finding]) -> Json {
    let rules: BTreeSet<String> = findings.iter().map(|finding| finding.rule.to_string()).collect();
    let rules: Json = rules.iter().map(|id| json!({ "id": id })).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "cltui", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "columnKind": "unicodeCodePoints",
            "results": findings.iter().map(result).collect::<Json>(),
        }],
    })
}
