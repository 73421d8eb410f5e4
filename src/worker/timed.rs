//! A report of repeated launches, as a benchmark and as rates.

use super::job::Report;
use crate::bench::rates::Rates;
use crate::bench::saved::{Benchmark, Subject};
use crate::bench::sweep::Point;
use crate::device::Device;
use crate::source::types::Scalar;

impl Report {
    pub fn benchmark(&self, device: &Device, sweep: Option<Point>) -> Option<Benchmark> {
        let (launched, outcome) = self.launched.clone().zip(self.outcome.as_ref())?;
        let subject = Subject {
            device: device.id.to_string(),
            device_name: device.name().to_owned(),
            platform: device.platform.clone(),
            host: device.host.clone(),
            driver_version: device.properties.text("CL_DRIVER_VERSION").map(str::to_owned),
            kernel: launched.kernel,
            global: launched.global,
            local: launched.local,
            cold: self.samples.as_ref()?.is_cold,
            sweep,
            effort: launched.effort,
            build_ns: self.build_ns,
            upload_ns: outcome.upload_ns,
            download_ns: outcome.download_ns,
        };
        Benchmark::new(subject, self.samples.as_ref()?)
    }

    /// A kernel with a buffer of doubles is held against the device's FP64 rate.
    pub fn rates(&self, device: &Device) -> Option<Rates> {
        let mut lanes =
            self.outcome.iter().flat_map(|outcome| &outcome.buffers).flat_map(|buffer| &buffer.element.lanes);
        let is_double = lanes.any(|lane| lane.scalar == Scalar::Double);
        Some(Rates::new(self.launched.as_ref()?.effort, self.spread()?.median, device, is_double))
    }
}
