//! Colours: mid-tones that read on dark and light backgrounds alike. None carries meaning alone.

use ratatui::style::{Color, Modifier, Style};

use crate::finding::Severity;

const fn colour(index: u8) -> Style {
    Style::new().fg(Color::Indexed(index))
}

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const SELECTED: Style = Style::new().add_modifier(Modifier::REVERSED);
pub const MUTED: Style = colour(244);
pub const ACCENT: Style = colour(32);
pub const HEADING: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const HINT: Style = Style::new().fg(Color::Reset).remove_modifier(Modifier::BOLD);
pub const GOOD: Style = colour(34);
pub const ERROR: Style = colour(197);
pub const WARNING: Style = colour(166);

pub const KEYWORD: Style = colour(134).add_modifier(Modifier::BOLD);
pub const TYPE: Style = colour(31);
pub const CALL: Style = ACCENT;
pub const NUMBER: Style = WARNING;
pub const STRING: Style = colour(64);
pub const DIRECTIVE: Style = colour(134);
pub const MATCH: Style = colour(136).add_modifier(Modifier::BOLD).add_modifier(Modifier::UNDERLINED);

/// From low to high, rising in lightness.
pub const HEAT: [u8; 16] = [16, 17, 18, 54, 55, 91, 127, 162, 167, 203, 208, 214, 220, 221, 228, 230];

pub fn of_severity(severity: Severity) -> (&'static str, Style) {
    match severity {
        Severity::Error => ("✖", ERROR),
        Severity::Warning => ("▲", WARNING),
        Severity::Note => ("•", ACCENT),
    }
}
