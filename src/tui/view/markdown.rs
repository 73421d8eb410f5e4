//! Markdown in the session's colours.

use ratatui::text::Line;

pub fn lines(markdown: &str, width: u16) -> Vec<Line<'static>> {
    super::widgets::paragraph(markdown, width, super::theme::PLAIN)
}
