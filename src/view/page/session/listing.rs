//! A function's listing as the code pane's rows, alone or beside that of the pinned settings.

use std::fmt::Write;

use super::build::Build;
use super::findings::Handover;
use super::focus::Focus;
use crate::pipeline::{FunctionResult, Stages};
use crate::report::Detail;
use crate::view::demangle;
use crate::view::listing::{Entry, entries};
use crate::view::page::align::{Stretch, align};
use crate::view::page::{CodeView, Lines, Row, RowKind};
use crate::x64::code::Maker;
use crate::x64::listing::{Line, LineKind, Syntax};
use crate::x64::miss::Miss;

pub fn view(build: &Build, focus: &Focus, pinned: Option<&Build>, syntax: Syntax) -> CodeView {
    let size = |result: &FunctionResult| result.code.as_ref().map_or(0, |code| code.bytes.len() as u32);
    let current = rows(build, focus.index, &focus.result, syntax);
    let mut view = CodeView { bytes: size(&focus.result), ..CodeView::default() };
    (view.pinned, view.rows) = match pinned {
        Some(pinned) => {
            let result = pinned.recompile(&mut Stages::default(), focus.index, &pinned.options(Detail::Findings));
            view.pinned_bytes = size(&result);
            side_by_side(rows(pinned, focus.index, &result, syntax), current)
        }
        None => (Vec::new(), current),
    };
    view
}

/// Empty if the function has no code.
fn rows(build: &Build, index: usize, result: &FunctionResult, syntax: Syntax) -> Vec<Row> {
    let mut rows = Vec::new();
    for entry in entries(build.module(), result, syntax) {
        match entry {
            Entry::Line(line) => rows.push(row(line.origin.map_or(0, |origin| build.line(index, origin)), line)),
            Entry::Miss(miss) => rows.extend(miss_rows(build, index, miss)),
        }
    }
    rows
}

fn row(line: u32, Line { kind, offset, bytes, mnemonic, operands, comment, maker, target, .. }: Line) -> Row {
    let kind = match (kind, maker.unwrap_or_default()) {
        (LineKind::Label, _) => RowKind::Label,
        (LineKind::Data, _) => RowKind::Data,
        (_, Maker::Fast) => RowKind::Fast,
        (_, Maker::Dag) => RowKind::Dag,
        (_, Maker::Allocator) => RowKind::Allocator,
        (_, Maker::Frame) => RowKind::Frame,
    };
    let comment = target.as_deref().and_then(demangle).unwrap_or(comment);
    let [mnemonic, operands, comment] = [mnemonic, operands, comment].map(on_one_line);
    let mut shown = String::with_capacity(6 + 2 * bytes.len());
    let _ = write!(shown, "{offset:4x}  ");
    Row { kind, line, mnemonic, operands, comment, bytes: shown + &hex(&bytes), ..Row::default() }
}

/// A symbol may have any character in it, and a row is one line high.
fn on_one_line(text: String) -> String {
    let has_control = text.bytes().any(|byte| byte.is_ascii_control());
    if has_control { text.replace(|found: char| found.is_ascii_control(), "\u{fffd}") } else { text }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

fn miss_rows(build: &Build, index: usize, miss: &Miss) -> [Row; 2] {
    let handover = Handover::of(miss);
    let range @ Lines { first, last } = build.lines_of(index, &handover);
    let handed = match handover.instructions {
        0 => "To the DAG: the parameters".to_owned(),
        1 => format!("To the DAG: line {first}"),
        count => format!("To the DAG: {count} instructions, lines {first}–{last}"),
    };
    let line = build.line(index, miss.place.origin);
    [(RowKind::Miss, miss.reason.describe(&build.module().types)), (RowKind::Handed, handed)]
        .map(|(kind, operands)| Row { kind, line, range, operands, ..Row::default() })
}

fn side_by_side(old: Vec<Row>, new: Vec<Row>) -> (Vec<Row>, Vec<Row>) {
    // Labels are numbered in order, so one more block would make every later jump differ.
    fn keys(rows: &[Row]) -> Vec<(u32, [&str; 2])> {
        rows.iter().map(|row| (row.line, [&row.mnemonic, &row.operands].map(|text| unnumbered(text)))).collect()
    }
    fn unnumbered(text: &str) -> &str {
        if text.starts_with(".L") { text.trim_end_matches(|digit: char| digit.is_ascii_digit()) } else { text }
    }
    let stretches = align(&keys(&old), &keys(&new));
    let side = |rows: Vec<Row>, length: fn(&Stretch) -> usize| {
        let (mut rows, mut padded) = (rows.into_iter(), Vec::new());
        for stretch in &stretches {
            let end = padded.len() + stretch.old.len().max(stretch.new.len());
            padded.extend(rows.by_ref().take(length(stretch)).map(|row| Row { differs: !stretch.same, ..row }));
            padded.resize(end, Row::default());
        }
        padded
    };
    (side(old, |stretch| stretch.old.len()), side(new, |stretch| stretch.new.len()))
}
