//! A device's ceilings, as measured.

use serde::{Deserialize, Serialize};

use crate::text;

/// Rates are per second. `None` for what the device lacks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Peak {
    pub memory_bytes_per_second: f64,
    /// The size of the buffer that was read for it.
    pub buffer_bytes: u64,
    pub fp32_per_second: f64,
    pub fp64_per_second: Option<f64>,
    pub int32_per_second: f64,
    pub upload_bytes_per_second: f64,
    pub download_bytes_per_second: f64,
    /// From enqueuing an idle work-group until the host knows that it has ended.
    pub launch_ns: u64,
}

impl Peak {
    /// Labels and values.
    pub fn rows(&self) -> Vec<[String; 2]> {
        let giga = |rate: f64, unit: &str| format!("{:.1} G{unit}/s", rate / 1e9);
        let rows = [
            (
                "Memory",
                format!("{}, reading {}", giga(self.memory_bytes_per_second, "B"), text::bytes(self.buffer_bytes)),
            ),
            ("FP32", giga(self.fp32_per_second, "FLOP")),
            ("FP64", self.fp64_per_second.map_or("none".to_owned(), |rate| giga(rate, "FLOP"))),
            ("32-bit integers", giga(self.int32_per_second, "OP")),
            ("Upload", giga(self.upload_bytes_per_second, "B")),
            ("Download", giga(self.download_bytes_per_second, "B")),
            ("Launch and wait", text::nanoseconds(self.launch_ns)),
        ];
        rows.map(|(label, value)| [label.to_owned(), value]).into()
    }
}
