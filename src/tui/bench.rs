//! The Bench tab's state.

use super::overlay::Cursor;
use crate::worker::JobId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Sweep,
    Tune,
    WriteWinner,
    Peak,
    Disassemble,
    ToggleCold,
    Save,
}

/// What a prompt or a question of this tab asks.
pub enum Asked {}

#[derive(Default)]
pub struct Bench {
    pub row: Cursor,
}

impl Bench {
    pub fn owns(&self, _id: JobId) -> bool {
        false
    }

    pub fn activity(&self) -> Option<String> {
        None
    }
}
