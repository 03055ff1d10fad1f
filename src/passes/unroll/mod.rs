//! Full unrolling, decided as LLVM 22's `loop-unroll-full` decides it.
//!
//! `sweep` takes the loops from the inside out, `judge` decides on each with the help of `simulate`, and `transform`
//! makes the copies. The rest runs only when someone will read a report.

mod body;
mod flips;
mod foresee;
mod judge;
mod later;
mod pragma;
mod report;
mod reporter;
mod simulate;
mod sweep;
mod transform;
mod wording;

pub(super) use flips::{has_switch_to_suggest, suggest_switches};
pub(super) use foresee::foresee_clean_up;
pub use report::{
    Budget, Cell, Change, Ending, Flip, Gain, Iteration, Later, LoopReport, Pragma, Refusal, Row, Rule, Simulation,
    Stop, Verdict,
};
pub use wording::LineOf;

use hashbrown::HashSet;

use super::cost::Costs;
use super::flow::Level;
use super::{Context, Tools};
use crate::analysis::back_edges;
pub use crate::analysis::{TripCount, Uncounted};
use crate::ir::Function;
use crate::report::{Counter, Detail, Origin};
use crate::settings::{Switch, UnrollSettings};
use crate::sort::Sort;
use judge::{Decision, Judge, Terms};
use reporter::Reporter;
use sweep::{Entry, Observer};

pub static UNROLLED: Counter = Counter::new("unroll.unrolled", "Loops fully unrolled.");
pub static KEPT: Counter = Counter::new("unroll.kept", "Loops left rolled.");
pub static COUNTERS: &[&Counter] = &[&UNROLLED, &KEPT];

const NEAR_THRESHOLD: u32 = 2000;

/// Runs even when its switch is off, and then only reports each loop as kept.
pub(super) fn run(func: &mut Function, cx: &mut Context, tools: &mut Tools) -> bool {
    if !tools.flow.may_loop(func) {
        return false;
    }
    let changed = match (cx.detail, cx.settings.is_on(Switch::Unroll)) {
        (Detail::Totals, false) => {
            tools.flow.require(func, Level::Dominators);
            let (cfg, dominators) = (&tools.flow.cfg, &tools.flow.dominators);
            let headers = cfg.order().iter().filter(|&&block| back_edges(cfg, dominators, block).next().is_some());
            cx.tally.add(&KEPT, headers.count() as u64);
            false
        }
        (Detail::Nothing | Detail::Totals | Detail::Outcomes, is_on) => {
            let entries = Entry::list(func, tools);
            let unexamined = entries.iter().filter(|entry| !(is_on && entry.is_examined()));
            let raised = unexamined.map(|entry| (&KEPT, entry.place.origin)).collect();
            let mut totals = Totals { settings: cx.settings.unroll, raised };
            let changed = is_on && sweep::run(func, cx, tools, &entries, &mut totals);
            totals.raised.into_iter().for_each(|(counter, origin)| cx.tally.count(counter, origin));
            changed
        }
        _ => run_and_report(func, cx, tools),
    };
    // What the copies computed may now be constant beyond them.
    if changed && cx.settings.is_on(Switch::Fold) {
        tools.fold(func, cx);
    }
    changed
}

fn run_and_report(func: &mut Function, cx: &mut Context, tools: &mut Tools) -> bool {
    let entries = Entry::list(func, tools);
    let has_nest = cx.settings.is_on(Switch::Unroll) && entries.last().is_some_and(|highest| highest.height > 0);
    let original = has_nest.then(|| func.clone());
    let (settings, detail, costs) = (*cx.settings, cx.detail, Costs::new(cx, func));
    let mut reporter = Reporter { settings, detail, costs, reports: Vec::new(), grids: Vec::new() };
    let changed = sweep::run(func, cx, tools, &entries, &mut reporter);
    entries.iter().filter(|entry| !entry.is_examined()).for_each(|entry| reporter.too_deep(func, entry));
    let mut reports = reporter.reports;
    if let Some(original) = original {
        // Unrolling the loops inside it can give a loop a count, but that is worth a search only near the usual thresholds.
        let is_near = |report: &LoopReport| report.flip_threshold.is_some_and(|flip| flip <= NEAR_THRESHOLD);
        let lively: HashSet<_> = reports.iter().filter(|pair| is_near(&pair.1)).map(|pair| pair.0.root).collect();
        let is_wanted = |(entry, report): &(Entry, LoopReport)| {
            entry.height > 0 && (report.trip_count.bound().is_some() || lively.contains(&entry.root))
        };
        let wanted: Vec<_> = reports.iter().filter(|pair| is_wanted(pair)).map(|&(entry, _)| entry).collect();
        let found = flips::outer_thresholds(&original, cx, tools, &entries, &wanted);
        for (entry, report) in reports.iter_mut().filter(|pair| is_wanted(pair)) {
            report.set_flip_threshold(found.get(&entry.header).copied());
        }
    }
    reports.order_by(|(entry, _)| entry.place.origin);
    for (entry, report) in reports {
        cx.tally.count(if report.unrolled { &UNROLLED } else { &KEPT }, entry.place.origin);
        cx.loops.push(report);
    }
    changed
}

/// Decides, and only counts.
struct Totals {
    settings: UnrollSettings,
    raised: Vec<(&'static Counter, Origin)>,
}

impl Observer for Totals {
    fn settings(&self, _: &Entry) -> Option<UnrollSettings> {
        Some(self.settings)
    }

    fn decide(&mut self, entry: &Entry, judge: &mut Judge, terms: Terms) -> Option<Decision> {
        // Most loops have no count, and then need not be measured.
        let decision = judge.exits.trip_count.bound().map(|_| judge.decide(terms)).filter(|it| it.verdict.unrolls());
        self.raised.push((if decision.is_some() { &UNROLLED } else { &KEPT }, entry.place.origin));
        decision
    }

    fn dissolved(&mut self, _: &Function, entry: &Entry) {
        self.raised.push((&UNROLLED, entry.place.origin));
    }
}
