//! The Misses panel and a counter's sites: places in the module, each with its line.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use hashbrown::HashMap;

use super::build::{Build, Bytecode, counts_bytecode};
use super::findings::Handover;
use super::overview::find_counter;
use crate::ir::{Function, Place};
use crate::pipeline::Stages;
use crate::report::{Counter, Detail, Origin};
use crate::sort::Sort;
use crate::text::BodyReader;
use crate::view::page::{Lines, MarkKind, MissesView, Panel, ReasonRow, SiteRow, Sites};

/// More of a line or a name than this is never seen.
const MOST_BYTES: usize = 160;

/// Item 0 lists the misses of every reason.
pub fn misses(build: &Build, scope: Range<usize>, item: u32) -> Panel {
    let mut positions = HashMap::new();
    let mut reasons = Vec::<(ReasonRow, Vec<(usize, &Handover, &str)>)>::new();
    for index in scope {
        for reason in &build.findings(index).reasons {
            let position = *positions.entry(reason.words.as_str()).or_insert_with(|| {
                let remedy = reason.remedy.map(str::to_owned);
                reasons
                    .push((ReasonRow { reason: reason.words.clone(), remedy, misses: 0, handed_over: 0 }, Vec::new()));
                reasons.len() - 1
            });
            let (row, misses) = &mut reasons[position];
            row.misses += reason.misses.len() as u32;
            row.handed_over += reason.misses.iter().map(|miss| miss.instructions).sum::<u32>();
            misses.extend(reason.misses.iter().map(|miss| (index, miss, reason.words.as_str())));
        }
    }
    reasons.order_by(|(row, _)| Reverse((row.handed_over, row.misses)));
    let (reasons, groups): (Vec<_>, Vec<_>) = reasons.into_iter().unzip();
    let mut misses = groups.get((item as usize).wrapping_sub(1)).cloned().unwrap_or_else(|| groups.concat());
    misses.order_by(|&(index, miss, _)| (Reverse(miss.instructions), index, miss.place.origin));
    let mut titles = HashMap::new();
    let row = |&(index, miss, reason): &(usize, &Handover, &str)| {
        let title = titles.entry(index).or_insert_with(|| build.title(index));
        SiteRow {
            range: build.lines_of(index, miss),
            ..site(build, index, title, miss.place, miss.instructions, reason)
        }
    };
    let sites = Sites { rows: misses.iter().take(Sites::MOST).map(row).collect(), is_cut: misses.len() > Sites::MOST };
    Panel::Misses(Rc::new(MissesView { reasons, sites: Rc::new(sites) }))
}

/// The module's loops or divisions, for a function that has none.
pub fn elsewhere(build: &Build, kind: MarkKind, noun: &str) -> Panel {
    let mut sites = Sites::default();
    for index in 0..build.function_count() {
        let mut marks = Vec::from_iter(build.findings(index).marks.iter().filter(|mark| mark.1 == kind));
        marks.order_by(|mark| mark.0);
        let title = std::cell::LazyCell::new(|| build.title(index));
        // Unrolling makes copies.
        for copies in marks.chunk_by(|a, b| a.0 == b.0) {
            let &(origin, _, about) = copies[0];
            sites.rows.push(site(build, index, &title, Place { origin, debug: None }, copies.len() as u32, about));
        }
        if sites.cut() {
            break;
        }
    }
    match sites.rows.is_empty() {
        true => Panel::Empty(format!("This module has no {noun}.")),
        false => Panel::Elsewhere(format!("This function has no {noun}. The module has these:"), Rc::new(sites)),
    }
}

/// Sites are kept for no function, so those that raised the counter are compiled again.
pub fn of_counter(build: &Build, scope: Range<usize>, name: Option<&str>) -> Result<Panel, &'static str> {
    let counter = find_counter(name).ok_or("Click a counter to list its sites.")?;
    let (mut sites, mut stages, mut places) = (Sites::default(), Stages::default(), Places::default());
    for index in scope {
        if build.total(index, counter).ok_or(Bytecode::PENDING)? == 0 {
            continue;
        }
        let mut lines = BTreeMap::new();
        let (origins, causes) = raised(build, &mut stages, index, counter);
        for origin in origins {
            lines.entry(build.line(index, origin)).or_insert((origin, 0)).1 += 1;
        }
        let (title, known) = (build.title(index), places.of(build, index));
        sites.rows.extend(lines.into_values().map(|(origin, count)| {
            let place = known.get(&origin).copied().unwrap_or(Place { origin, debug: None });
            site(build, index, &title, place, count, causes.get(&origin).map_or("", String::as_str))
        }));
        if sites.cut() {
            break;
        }
    }
    Ok(Panel::Sites(Rc::new(sites)))
}

/// Where a function raised a counter, and the causes that are known.
fn raised(
    build: &Build,
    stages: &mut Stages,
    index: usize,
    counter: &Counter,
) -> (Vec<Origin>, HashMap<Origin, String>) {
    if counts_bytecode(counter) {
        let Some((_, function)) = build.bytecode().and_then(|bytecode| bytecode.function(index)) else {
            return Default::default();
        };
        let causes =
            function.oversized.iter().map(|found| (found.origin, format!("{} bytes: {}", found.size, found.cause)));
        return (function.tally.sites(counter).collect(), causes.collect());
    }
    let result = build.recompile(stages, index, &build.options(Detail::Full));
    let line_of = |origin| build.line(index, origin);
    let causes = match counter.group() {
        "isel" => {
            result.misses.iter().map(|miss| (miss.place.origin, miss.reason.describe(&build.module().types))).collect()
        }
        "unroll" => result.loops.iter().map(|report| (report.place.origin, report.sentence(&line_of))).collect(),
        "divide" => result.divisions.iter().map(|division| (division.place.origin, division.summary())).collect(),
        _ => HashMap::new(),
    };
    (result.tally.sites(counter).collect(), causes)
}

/// Finds each instruction's `!dbg`, in the body as it was written.
#[derive(Default)]
struct Places {
    reader: BodyReader,
    body: Function,
}

impl Places {
    fn of(&mut self, build: &Build, index: usize) -> HashMap<Origin, Place> {
        let Self { reader, body } = self;
        let outline = &build.compilation.outline;
        reader.read(outline, outline.definitions[index], body, &mut Vec::new());
        // A label has no position of its own, and takes that of its block's first instruction that has one.
        let first = |block| body.insts(block).iter().find_map(|&inst| body.place(inst).debug);
        let labels = body.layout.iter().map(|&block| Place { origin: body.block_origin(block), debug: first(block) });
        labels.chain(body.all_insts().map(|inst| body.place(inst))).map(|place| (place.origin, place)).collect()
    }
}

fn site(build: &Build, index: usize, title: &str, place: Place, amount: u32, cause: &str) -> SiteRow {
    let line = build.line(index, place.origin);
    let source = place.debug.and_then(|debug| build.module().source_position(debug));
    let source =
        source.map(|at| format!("{}:{}:{} · ", at.file.rsplit('/').next().unwrap_or_default(), at.line, at.column));
    let after_cause = if cause.is_empty() { "in " } else { " · in " };
    let about = [source.as_deref().unwrap_or_default(), cause, after_cause, clipped(title)].concat();
    SiteRow { line, range: Lines::default(), amount, text: clipped(build.line_text(line).trim()).to_owned(), about }
}

fn clipped(text: &str) -> &str {
    &text[..text.floor_char_boundary(MOST_BYTES)]
}
