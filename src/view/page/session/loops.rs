//! The Loops panel: one loop's verdict and its grid.

use std::rc::Rc;

use super::build::Build;
use super::focus::{Focus, choose_item};
use super::sites;
use crate::passes::unroll::{Cell, Ending, Flip, LineOf, LoopReport, Simulation};
use crate::settings::UnrollSettings;
use crate::sort::Sort;
use crate::view::page::{Choice, Grid, GridCell, GridRow, LoopView, MarkKind, Panel, Query};

pub fn panel(build: &Build, focus: &Focus, query: &mut Query) -> Panel {
    let line_of = |origin| focus.line(build, origin);
    let mut loops: Vec<_> = focus.result.loops.iter().collect();
    loops.order_by(|report| report.place.origin);
    let chosen = choose_item(query, loops.len(), |item, line| {
        let rows = loops[item].simulation.iter().flat_map(|simulation| &simulation.rows);
        rows.map(|row| row.origin).chain([loops[item].place.origin]).any(|origin| line_of(origin) == line)
    });
    let Some(&report) = loops.get(chosen) else { return sites::elsewhere(build, MarkKind::Loop, "loop") };
    let choice = |report: &&LoopReport| {
        let line = line_of(report.place.origin);
        let label = if report.header.is_empty() { format!("line {line}") } else { format!("%{}", report.header) };
        Choice { line, label, outcome: if report.unrolled { "unrolled" } else { "kept" }.to_owned() }
    };
    let flips = || report.flips.iter().filter_map(|flip| Some((flip, flip.apply(build.settings)?)));
    let notes = [report.flip_sentence()].into_iter().chain(report.later.iter().map(ToString::to_string));
    let budget = &report.budget;
    Panel::Loops(Rc::new(LoopView {
        choices: loops.iter().map(choice).collect(),
        chosen: chosen as u32,
        unrolled: report.unrolled,
        verdict: report.sentence(&line_of),
        notes: notes.collect::<Vec<_>>().join(" "),
        flips: flips().map(|(flip, settings)| (flip.phrase(), settings)).collect(),
        flags: flips().next().map(|(flip, _)| flags(flip)).unwrap_or_default(),
        flip_threshold: report.flip_threshold,
        effective: UnrollSettings {
            threshold: Some(budget.threshold),
            max_iterations: Some(budget.max_iterations),
            max_boost: Some(budget.max_boost),
            costs: Some(budget.costs),
        },
        grid: report
            .simulation
            .as_ref()
            .and_then(|simulation| grid(report, simulation, query.setup.view.page, &line_of))
            .map(Rc::new),
    }))
}

fn flags(flip: &Flip) -> Vec<(String, String)> {
    let all = [("opt", flip.opt_flags()), ("clang", flip.clang_flags())];
    all.into_iter().filter_map(|(tool, flags)| Some((tool.to_owned(), flags?))).collect()
}

fn grid(report: &LoopReport, simulation: &Simulation, page: u32, line_of: LineOf) -> Option<Grid> {
    let count = simulation.iterations.len() as u32;
    let first = page.min(count.checked_sub(1)? / Grid::PAGE) * Grid::PAGE;
    let shown = first..count.min(first + Grid::PAGE);
    let iterations = &simulation.iterations[shown.start as usize..shown.end as usize];
    let cell = |cell: Option<&Cell>| match cell {
        Some(Cell::Folded { to, rule }) => GridCell::Folded(to.clone(), rule.about().to_owned()),
        Some(Cell::Dead) => GridCell::Dead,
        Some(&Cell::Paid { cost }) => GridCell::Paid(cost),
        Some(Cell::NotReached) | None => GridCell::NotReached,
    };
    let rows = simulation.rows.iter().enumerate().map(|(index, row)| GridRow {
        line: line_of(row.origin),
        text: row.text.trim().to_owned(),
        cells: iterations.iter().map(|iteration| cell(iteration.cells.get(index))).collect(),
    });
    let limit = match &simulation.ending {
        Ending::Finished(gain) => (report.budget.boosted(gain.boost), "limit".to_owned()),
        Ending::Stopped(_) => (report.budget.cap(), "cap".to_owned()),
    };
    let costs =
        simulation.iterations.iter().map(|iteration| (iteration.rolled_cost, iteration.unrolled_cost)).collect();
    Some(Grid { counted: simulation.counted, rows: rows.collect(), shown, costs, limit })
}
