//! Kernels with the faults of public bug reports, and their repaired twins.

use crate::common::{Machine, ROOT};

struct Report {
    path: String,
    rules: String,
    lines: String,
}

fn reports() -> Vec<Report> {
    let table = std::fs::read_to_string(format!("{ROOT}/tests/fixtures/reports/expected.tsv")).unwrap();
    let rows = table.lines().skip(1).map(|row| row.split('\t').collect::<Vec<_>>());
    rows.map(|cells| Report {
        path: format!("{ROOT}/tests/fixtures/reports/{}", cells[0]),
        rules: cells[1].into(),
        lines: cells[2].into(),
    })
    .collect()
}

#[test]
fn every_repaired_twin_runs_in_silence() {
    let machine = Machine::with_pocl();
    for Report { path, .. } in reports() {
        let answer = machine.json(&["run", &path.replace(".cl", ".fixed.cl")]);
        assert_eq!(answer.assert_clean().run()["status"], "ok", "{path}");
    }
}

#[test]
fn no_faulty_kernel_takes_cltui_down() {
    let machine = Machine::with_pocl();
    for Report { path, .. } in reports() {
        assert!(machine.json(&["run", &path, "--unchecked", "--timeout", "2"]).status <= 1, "{path}");
    }
    machine.assert_nothing_is_left();
}

#[test]
fn each_fault_that_needs_no_data_gets_one_rule_at_its_line() {
    let (machine, target) = (Machine::without_drivers(), format!("{ROOT}/tests/fixtures/formats/snapshot-1.json"));
    let needs_data = ["out-of-bounds", "data-race", "timeout", "division-by-zero"];
    for Report { path, rules, lines } in reports() {
        let answer = machine.json(&["check", &path, "--target", &target]);
        let alarms: Vec<_> = answer.findings().iter().filter(|finding| finding["severity"] != "note").collect();
        assert!(!alarms.is_empty() || needs_data.iter().any(|rule| rules.starts_with(rule)), "{path}");
        for alarm in alarms {
            assert!(rules.split(',').any(|rule| alarm["rule"] == rule), "{alarm}");
            assert!(
                lines == "-" || lines.split(',').any(|line| line.parse().ok() == alarm["line"].as_u64()),
                "{alarm}"
            );
        }
    }
}
