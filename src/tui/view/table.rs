//! One buffer on the whole screen: its picture, and a table of its elements.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length, Percentage};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};

use super::widgets::{border, draw_lines, framed};
use super::{plot, run, theme};
use crate::launch::number::lanes;
use crate::launch::results::Summary;
use crate::source::types::Scalar;
use crate::tui::app::App;
use crate::tui::run_pane::{self, Table};

pub fn draw(frame: &mut Frame, app: &mut App, area: Rect) {
    let Some(mut table) = app.run.table.take() else { return };
    let buffers = run_pane::buffers(app.project().report());
    let Some(buffer) = buffers.get(app.run.buffer.index) else { return };
    let mut title = run::buffer_title(buffer);
    title.spans.insert(0, Span::raw(" "));
    title.push_span(" ");
    let note = match table.is_stale {
        true => Line::styled(" stale: the device no longer holds this buffer; run again ", theme::WARNING),
        false => Line::styled(format!(" buffer {} of {} ", app.run.buffer.index + 1, buffers.len()), theme::MUTED),
    };
    let inner = framed(frame, border(title, true).title_bottom(note.right_aligned()), area);
    let [statistics, rest] = Layout::vertical([Length(1), Fill(1)]).areas(inner);
    frame.render_widget(Line::raw(buffer.statistics()), statistics);
    let [elements, pictures] = match buffer.map {
        Some(_) => Layout::horizontal([Fill(1), Fill(1)]).spacing(1).areas(rest),
        None => Layout::vertical([Fill(1), Percentage(40)]).areas(rest),
    };
    let [map, chart] =
        Layout::vertical([Percentage(if buffer.map.is_some() { 70 } else { 0 }), Fill(1)]).areas(pictures);
    buffer.map.iter().for_each(|grid| plot::heat_map(frame, grid, map, app.settings.has_colour()));
    plot::chart(frame, buffer, chart);
    draw_lines(frame, rows(&mut table, buffer, elements), elements);
    app.run.table = Some(table);
}

/// Room for any value of a float type, or for this buffer's integers.
fn cell_width(buffer: &Summary, scalar: Scalar) -> usize {
    let bounds = buffer.minimum.iter().chain(&buffer.maximum);
    1 + match scalar {
        Scalar::Double => 24,
        Scalar::Half | Scalar::Float => 14,
        _ => bounds.map(|(_, number)| number.to_string().len()).max().unwrap_or(0).max(3),
    }
}

fn rows(table: &mut Table, buffer: &Summary, area: Rect) -> Vec<Line<'static>> {
    let widths: Vec<usize> =
        buffer.element.lanes.iter().map(|lane| cell_width(buffer, lane.scalar).max(lane.label.len() + 1)).collect();
    let index_width = buffer.count.to_string().len().max(5);
    let place_width = buffer.shape.map_or(0, |(width, height)| format!(" {width},{height}").len().max(4));
    let room = usize::from(area.width).saturating_sub(index_width + place_width);
    let height = u64::from(area.height.saturating_sub(1)).max(1);
    table.per_row = if widths.len() == 1 { 1 << (room / widths[0]).max(1).ilog2() } else { 1 };
    table.per_screen = table.per_row * height;
    table.top =
        (table.top / table.per_row).min(buffer.count.div_ceil(table.per_row).saturating_sub(height)) * table.per_row;

    let labels = (0..table.per_row).flat_map(|offset| {
        let lanes = buffer.element.lanes.iter().zip(&widths);
        lanes.map(move |(lane, &width)| {
            format!("{:>width$}", if lane.label.is_empty() { format!("+{offset}") } else { lane.label.clone() })
        })
    });
    let place_label = if place_width > 0 { "x,y" } else { "" };
    let mut lines = vec![Line::styled(
        format!("{:>index_width$}{place_label:>place_width$}{}", "index", labels.take(room).collect::<String>()),
        theme::MUTED,
    )];
    let visible = table.visible(buffer);
    for first in visible.clone().step_by(table.per_row as usize) {
        let place = buffer.shape.map(|(width, _)| format!("{},{}", first % width, first / width)).unwrap_or_default();
        let mut line = Line::from(Span::styled(format!("{first:>index_width$}{place:>place_width$}"), theme::MUTED));
        for index in first..visible.end.min(first + table.per_row) {
            let Some(bytes) = table.element(buffer, index) else {
                line.push_span(Span::styled(format!("{:>1$}", "·", widths[0]), theme::MUTED));
                continue;
            };
            for ((scalar, number), &width) in lanes(&buffer.element, bytes).zip(&widths).take(room) {
                let style = if number.as_f64().is_finite() { theme::PLAIN } else { theme::ERROR };
                line.push_span(Span::styled(format!("{:>width$}", number.show(scalar)), style));
            }
        }
        lines.push(line);
    }
    lines
}
