//! The Bench tab's commands and jobs.

use super::App;
use crate::device::DeviceId;
use crate::tui::bench::{Action, Asked};
use crate::tui::editor::Motion;
use crate::worker::job::{Event, Report};

impl App {
    pub(super) fn act_in_bench(&mut self, _action: Action) {}
    pub(super) fn bench_offers(&self, _action: Action) -> bool {
        true
    }
    pub(super) fn answer_in_bench(&mut self, _asked: Asked, _answer: &str) {}
    pub(super) fn go_in_bench(&mut self, _motion: Motion) {}
    pub(super) fn bench_text(&self) -> Option<(String, String)> {
        None
    }
    pub(super) fn cancel_bench(&mut self) -> bool {
        false
    }
    pub(super) fn on_bench(&mut self, _event: Event) {}
    pub(super) fn on_timing_started(&mut self) {}
    pub(super) fn on_timed(&mut self, _project: usize, _device: DeviceId, _report: &Report) {}
}
