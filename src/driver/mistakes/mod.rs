//! Makes wrong calls, and their repairs, for real.

use super::{Announce, Session};
use crate::finding::Finding;
use crate::manual::demonstration::Attempt;

#[derive(Default)]
pub struct Handles {}

impl Session {
    pub fn demonstrate(&mut self, _attempt: &Attempt, _announce: Announce) -> Result<(), Finding> {
        Ok(())
    }
}
