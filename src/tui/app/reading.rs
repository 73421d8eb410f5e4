//! Opens the manual, and takes its keys.

use crossterm::event::KeyEvent;

use super::App;
use crate::manual::demonstration::Demonstration;
use crate::tui::reader::Reader;
use crate::worker::JobId;

impl App {
    pub(super) fn open_manual(&mut self) {}

    pub(super) fn explain_finding(&mut self) {}

    /// `reader` has been taken off the stack of overlays, and goes back on if it stays open.
    pub(super) fn key_in_reader(&mut self, _reader: Box<Reader>, _key: KeyEvent) {}

    pub(super) fn on_demonstrated(&mut self, _id: JobId, _demonstration: Demonstration) {}
}
