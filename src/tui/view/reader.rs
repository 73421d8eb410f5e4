//! Draws the manual.

use ratatui::Frame;
use ratatui::layout::Rect;

use crate::tui::reader::Reader;

pub fn draw(_frame: &mut Frame, _reader: &mut Reader, _body: Rect) {}
