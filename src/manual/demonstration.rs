//! Mistakes that are really made on a device, and what came of them.

use serde::{Deserialize, Serialize};

use crate::device::Device;

/// What the worker is asked to show.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    pub device: Device,
}

/// What one helper is asked to do.
#[derive(Debug, Serialize, Deserialize)]
pub struct Attempt {}

#[derive(Debug, Serialize, Deserialize)]
pub struct Demonstration {
    pub trouble: Option<crate::finding::Finding>,
}

impl Demonstration {
    /// The device could not be reached; without a finding, the job was cancelled.
    pub fn prevented(trouble: Option<crate::finding::Finding>) -> Self {
        Self { trouble }
    }
}
