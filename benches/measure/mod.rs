//! What the benchmarks share.

use std::time::Instant;

pub fn timed(action: impl FnOnce()) -> f64 {
    let started = Instant::now();
    action();
    started.elapsed().as_secs_f64() * 1e3
}

/// Prints the spread of some milliseconds, and gives their median.
pub fn report(what: &str, mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    let at = |fraction: f64| times[((times.len() - 1) as f64 * fraction).round() as usize];
    println!(
        "{what}: median {:.1} ms, 99th percentile {:.1} ms, worst {:.1} ms ({} samples)",
        at(0.5),
        at(0.99),
        at(1.0),
        times.len()
    );
    at(0.5)
}

/// Ten lines for each kernel. `salt` keeps a driver's cache from knowing it.
pub fn program(lines: usize, salt: u128) -> String {
    let kernel = |number: usize| {
        format!(
            "/* Smooths a row. */\nkernel void smooth{number}(global const float *in, global float *out, int n)\n{{\n    int i = get_global_id(0);\n    \
             float sum = {salt}.0f;\n    for (int k = max(i - 2, 0); k < min(i + 3, n); k++)\n        sum += in[k] * exp(-fabs((float)(k - i)));\n    \
             out[i] = sum;\n}}\n\n"
        )
    };
    (0..lines / 10).map(kernel).collect()
}
