//! The header, with files and device, and the footer, with keys.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::theme;
use super::widgets::{clipped, padded};
use crate::device::select::Choice;
use crate::tui::app::{App, Target};
use crate::tui::commands::{Command, Entry, Pane, Scope, TABLE, key_of};
use crate::tui::overlay::Overlay;

/// With less, the files' tabs need it all.
const ROOM_FOR_TABS: u16 = 37;

/// Draws a piece at the start of `area`, and takes its room from it.
pub fn put(frame: &mut Frame, area: &mut Rect, line: Line) -> Rect {
    let used = Rect { width: area.width.min(line.width() as u16), ..*area };
    frame.render_widget(line, used);
    (area.x, area.width) = (used.right(), area.width - used.width);
    used
}

pub fn header(frame: &mut Frame, app: &mut App, mut area: Rect) {
    let races = if app.jobs.looks_for_races { "races on · " } else { "" };
    let (status, style) =
        match (app.jobs.activity().or(app.inquiries.activity()).or(app.bench.activity()), app.jobs.choice()) {
            (Some(activity), _) => (format!("{activity}… {} cancels", key_of(Command::Cancel)), theme::WARNING),
            (_, Choice::Chosen(device)) => (
                format!("{races}{} · {}", clipped(&device.title(), usize::from(area.width) / 3), device.api_version()),
                theme::PLAIN,
            ),
            (_, Choice::Pending) => ("looking for devices…".to_owned(), theme::MUTED),
            (_, Choice::Failed(_)) => ("no device".to_owned(), theme::ERROR),
        };
    let status = padded(clipped(&status, usize::from(area.width) * 3 / 5));
    let right = Rect { x: area.right() - status.width() as u16, width: status.width() as u16, ..area };
    frame.render_widget(Line::styled(status, style), right);
    app.targets.push((right, Target::Pane(Pane::Devices)));
    area.width -= right.width;

    put(frame, &mut area, Line::styled(" cltui ", theme::HEADING));
    let has_room = area.width >= ROOM_FOR_TABS;
    for (pane, command) in [(Pane::Compare, Command::ToggleCompare), (Pane::Bench, Command::ToggleBench)] {
        if has_room || app.focus == pane {
            let style = if app.focus == pane { theme::SELECTED } else { theme::MUTED };
            let used = put(frame, &mut area, Line::styled(padded(pane.to_string()), style));
            app.targets.push((used, Target::Key(command)));
        }
    }
    let tabs: Vec<String> = app
        .documents
        .iter()
        .map(|open| padded(clipped(&open.title(), 24) + if open.is_modified() { " ●" } else { "" }))
        .collect();
    let fits_from =
        |first: &usize| tabs[*first..=app.active].iter().map(|tab| tab.width()).sum::<usize>() <= area.width.into();
    let first = (0..app.active).find(fits_from).unwrap_or(app.active);
    for (index, tab) in tabs.into_iter().enumerate().skip(first) {
        let used = put(
            frame,
            &mut area,
            Line::styled(tab, if index == app.active && !app.focus.is_tab() { theme::SELECTED } else { theme::MUTED }),
        );
        app.targets.push((used, Target::Tab(index)));
    }
}

fn hint(key: &str, word: &str, is_available: bool) -> Line<'static> {
    let (key_style, word_style) =
        if is_available { (theme::HEADING, theme::PLAIN) } else { (theme::MUTED, theme::MUTED) };
    Line::from(vec![Span::styled(format!(" {key} "), key_style), Span::styled(format!("{word} "), word_style)])
}

pub fn footer(frame: &mut Frame, app: &mut App, mut area: Rect) {
    if let Some(notice) = &app.notice {
        return frame
            .render_widget(Line::styled(padded(clipped(notice, usize::from(area.width) - 2)), theme::STRONG), area);
    }
    if let Some(overlay) = app.overlays.last() {
        let hints: &[(&str, &str)] = match overlay {
            Overlay::Page(_) => {
                &[("↑↓", "scroll"), (key_of(Command::Copy), "copy"), (key_of(Command::Cancel), "close")]
            }
            Overlay::Reader(reader) => &reader.hints(),
            Overlay::Picker(_) => {
                &[("↑↓", "select"), (key_of(Command::Activate), "choose"), (key_of(Command::Cancel), "close")]
            }
            _ => &[(key_of(Command::Activate), "accept"), (key_of(Command::Cancel), "cancel")],
        };
        return hints.iter().for_each(|(key, word)| _ = put(frame, &mut area, hint(key, word, true)));
    }
    let mut entries: Vec<&Entry> =
        TABLE.iter().filter(|entry| !entry.hint.is_empty() && entry.scope.covers(app.focus)).collect();
    entries.sort_by_key(|entry| entry.scope == Scope::Everywhere);
    // A command that the pane has a key of its own for is offered once.
    let mut offered = Vec::new();
    entries.retain(|entry| {
        !offered.contains(&entry.command) && {
            offered.push(entry.command);
            true
        }
    });
    let line = |entry: &Entry| hint(entry.keys[0], entry.hint, app.is_available(entry.command));
    // When there is no room, what cannot be used goes first, and the ways to find the rest go last.
    let worth = |entry: &Entry| match entry.command {
        Command::Run | Command::NextPane | Command::Palette if app.focus.is_tab() => 2,
        Command::Help | Command::Run | Command::NextPane => 4,
        Command::Palette => 3,
        command @ (Command::Why | Command::Mend | Command::FailureMap | Command::Reduce)
            if app.is_available(command) =>
        {
            4
        }
        command if !app.is_available(command) => 0,
        _ if entry.scope != Scope::Everywhere => 3,
        Command::NextFinding | Command::Save | Command::Quit => 2,
        _ => 1,
    };
    while entries.iter().map(|entry| line(entry).width()).sum::<usize>() > area.width.into() {
        let least = (0..entries.len()).rev().min_by_key(|&at| worth(entries[at]));
        entries.remove(least.unwrap_or(0));
    }
    let targets: Vec<_> =
        entries.into_iter().map(|entry| (put(frame, &mut area, line(entry)), Target::Key(entry.command))).collect();
    app.targets.extend(targets);
}
