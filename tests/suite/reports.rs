//! Kernels with the faults of public bug reports, and their repaired twins.

use crate::common::{Machine, ROOT};

fn names() -> Vec<String> {
    let table = std::fs::read_to_string(format!("{ROOT}/tests/fixtures/reports/expected.tsv")).unwrap();
    table
        .lines()
        .skip(1)
        .map(|row| format!("{ROOT}/tests/fixtures/reports/{}", row.split('\t').next().unwrap()))
        .collect()
}

#[test]
fn every_repaired_twin_runs_in_silence() {
    let machine = Machine::with_pocl();
    for path in names() {
        let answer = machine.json(&["run", &path.replace(".cl", ".fixed.cl")]);
        assert_eq!(answer.assert_clean().run()["status"], "ok", "{path}");
    }
}

#[test]
fn no_faulty_kernel_takes_cltui_down() {
    let machine = Machine::with_pocl();
    for path in names() {
        assert!(machine.json(&["run", &path, "--timeout", "2"]).status <= 1, "{path}");
    }
    machine.assert_nothing_is_left();
}
