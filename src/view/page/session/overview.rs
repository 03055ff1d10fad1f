//! What is always on the page: the counters, the diagnostics and the gutter's marks. Also the list of functions.

use std::cmp::Reverse;
use std::rc::Rc;

use super::build::{Build, Bytecode, counts_bytecode};
use super::focus::Focus;
use crate::pipeline;
use crate::report::{Counter, Diagnostic, Origin, Tally};
use crate::sort::Sort;
use crate::view::page::{FunctionRow, FunctionView, Lines, Mark, MarkKind, ModuleView, Panel, Problem, Totals};

const MOST_PROBLEMS: usize = 100;

pub fn module(build: &Build, pinned: Option<&Build>) -> ModuleView {
    let mut diagnostics = build.compilation.diagnostics();
    diagnostics.order_by(|diagnostic| diagnostic.severity);
    let findings = || (0..build.function_count()).map(|index| build.findings(index));
    ModuleView {
        totals: totals(build),
        pinned: pinned.map(totals).unwrap_or_default(),
        functions: build.function_count() as u32,
        compiled: findings().filter(|findings| findings.compiled).count() as u32,
        misses: findings().flat_map(|findings| &findings.reasons).map(|reason| reason.misses.len() as u32).sum(),
        problems: diagnostics.iter().take(MOST_PROBLEMS).map(|diagnostic| problem(build, diagnostic)).collect(),
        more_problems: diagnostics.len().saturating_sub(MOST_PROBLEMS) as u32,
    }
}

fn totals(build: &Build) -> Totals {
    let mut tally = Tally::default();
    (0..build.function_count()).for_each(|index| tally.absorb(&build.findings(index).tally));
    let total = |counter| match counts_bytecode(counter) {
        true => Some(build.bytecode()?.written.tally.total(counter)),
        false => Some(tally.total(counter)),
    };
    pipeline::counters().map(total).collect()
}

fn problem(build: &Build, Diagnostic { severity, span, message }: &Diagnostic) -> Problem {
    let line = build.lines.line(span.start);
    let (text, start) = (build.line_text(line), build.lines.span(line).start);
    let units = |offset: u32| text[..text.floor_char_boundary((offset - start) as usize)].encode_utf16().count() as u32;
    Problem {
        severity: *severity,
        line,
        column: build.lines.column(&build.text, span.start),
        from: units(span.start),
        to: units(if span.end > span.start { span.end } else { u32::MAX }),
        message: message.clone(),
    }
}

pub fn function(build: &Build, focus: &Focus) -> FunctionView {
    FunctionView {
        title: build.title(focus.index),
        line: focus.line(build, Origin::HEADER),
        totals: pipeline::counters().map(|counter| build.total(focus.index, counter)).collect(),
        loops: focus.result.loops.len() as u32,
        divisions: focus.result.divisions.len() as u32,
    }
}

/// One of each kind for a line, however many copies unrolling made.
pub fn marks(build: &Build, visible: Lines) -> Vec<Mark> {
    let mut marks = Vec::new();
    for index in build.functions_on(visible) {
        let findings = build.findings(index);
        let misses = findings.reasons.iter().flat_map(|reason| {
            reason.misses.iter().map(|miss| (miss.place.origin, MarkKind::Miss, reason.words.as_str()))
        });
        for (origin, kind, about) in misses.chain(findings.marks.iter().copied()) {
            let line = build.line(index, origin);
            marks.extend(visible.contains(line).then(|| Mark { line, kind, about: about.replace('`', "") }));
        }
    }
    marks.order_by(|mark| (mark.line, mark.kind));
    marks.dedup_by_key(|mark| (mark.line, mark.kind));
    marks
}

pub fn functions(build: &Build, sorted_by: Option<&str>) -> Result<Panel, &'static str> {
    let counter = find_counter(sorted_by);
    let row = |index| {
        let (title, name) = (build.title(index), build.name(index));
        Ok(FunctionRow {
            symbol: if title == name { String::new() } else { name.into_owned() },
            title,
            line: build.line(index, Origin::HEADER),
            compiled: build.findings(index).compiled,
            total: counter.map(|counter| build.total(index, counter).ok_or(Bytecode::PENDING)).transpose()?,
        })
    };
    let mut rows = (0..build.function_count()).map(row).collect::<Result<Vec<_>, &str>>()?;
    rows.order_by(|row| Reverse(row.total));
    Ok(Panel::Functions(Rc::new(rows)))
}

pub fn find_counter(name: Option<&str>) -> Option<&'static Counter> {
    pipeline::counters().find(|counter| Some(counter.name) == name)
}
