//! Runs a mistake and its repair, each in a helper of its own.

use super::Context;
use crate::manual::demonstration::{Demonstration, Order};

pub(super) fn perform(_order: &Order, _context: &Context) -> Demonstration {
    Demonstration::prevented(None)
}
