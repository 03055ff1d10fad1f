//! Finds what would give a loop the other outcome. Nothing is suggested that has not been tried.

use hashbrown::HashMap;

use super::judge::{Decision, Judge, Terms};
use super::sweep::{self, Entry, Observer};
use super::{Change, Ending, Flip, LoopReport, Pragma, Refusal, Verdict};
use crate::ir::{Block, Function};
use crate::passes::{Context, Tools};
use crate::settings::{Settings, Switch, UnrollSettings};
use crate::sort::Sort;

/// The most thresholds that are tried on one nest.
const NEST_TRIALS: usize = 64;
const LOOP_SWITCHES: [Switch; 4] = [Switch::Promote, Switch::Fold, Switch::Rotate, Switch::Unroll];

impl Judge<'_> {
    fn decide_after(&mut self, mut terms: Terms, changes: &[Change]) -> Decision {
        for &change in changes {
            match change {
                Change::Threshold(threshold) => terms.settings.threshold = Some(threshold),
                Change::MaxIterations(limit) => terms.settings.max_iterations = Some(limit),
                Change::RemovePragma(_) => terms.pragma = None,
                Change::AddPragma(pragma) => terms.pragma = Some(pragma),
                Change::NoInline => terms.ignores_inliner = true,
                Change::Enable(_) | Change::Disable(_) => {}
            }
        }
        self.decide(terms)
    }

    /// The least threshold that unrolls the loop as it now stands, after `changes`.
    pub(super) fn least_threshold(&mut self, terms: Terms, changes: &[Change]) -> Option<u32> {
        let with = |threshold| [changes, &[Change::Threshold(threshold)]].concat();
        let Decision { budget, count, .. } = self.decide_after(terms, &with(1));
        let mut candidates = vec![0, 1];
        candidates.extend(budget.static_size.map(|size| size + 1));
        if self.view.is_innermost()
            && (1..=budget.max_iterations).contains(&count)
            && let Ending::Finished(gain) = self.ending(count, u64::MAX, budget.max_boost)
            && gain.boost > 0
        {
            candidates.push((100 * (gain.unrolled_cost + 1)).div_ceil(gain.boost.into()));
        }
        candidates.order_by(|&candidate| candidate);
        let mut thresholds = candidates.into_iter().filter_map(|threshold| u32::try_from(threshold).ok());
        thresholds.find(|&threshold| self.decide_after(terms, &with(threshold)).verdict.unrolls())
    }

    /// The flips other than a new threshold alone.
    pub(super) fn other_flips(&mut self, terms: Terms, decision: &Decision) -> Vec<Flip> {
        let unrolls = !decision.verdict.unrolls();
        let removal = terms.pragma.map(Change::RemovePragma);
        let obstacle = match decision.verdict {
            Verdict::TooManyIterations => Some(Change::MaxIterations(decision.count)),
            Verdict::Refused(Refusal::InlineCandidate { .. }) => Some(Change::NoInline),
            _ => removal,
        };
        let mut tries = Vec::from_iter(obstacle.map(|change| vec![change]));
        // An obstacle may hide the threshold behind it.
        if let Some(obstacle) = obstacle.filter(|&it| unrolls && !self.decide_after(terms, &[it]).verdict.unrolls()) {
            let is_gain = |&threshold: &u32| {
                decision.verdict != Verdict::TooManyIterations || Some(threshold.into()) <= decision.budget.static_size
            };
            let threshold = self.least_threshold(terms, &[obstacle]).filter(is_gain);
            tries.extend(threshold.map(|threshold| vec![obstacle, Change::Threshold(threshold)]));
        }
        let pragma = match self.exits.trip_count.exact() {
            _ if !unrolls => Pragma::Disable,
            Some(_) => Pragma::Full,
            None => Pragma::Enable,
        };
        tries.push(removal.into_iter().chain([Change::AddPragma(pragma)]).collect());
        tries.retain(|changes| self.decide_after(terms, changes).verdict.unrolls() == unrolls);
        // A new pragma says nothing where removing the old one is enough.
        tries.dedup_by(|later, earlier| later.starts_with(earlier));
        tries.into_iter().map(|changes| Flip { unrolls, changes }).collect()
    }
}

impl LoopReport {
    /// Sets the flip threshold, and puts the flip that it gives first.
    pub(super) fn set_flip_threshold(&mut self, least: Option<u32>) {
        self.flip_threshold = least;
        let threshold = if self.unrolled { least.and_then(|least| least.checked_sub(1)) } else { least };
        // Beside a pragma, a threshold of 0 is only another way to say "off".
        let is_telling = |&threshold: &u32| !self.unrolled || threshold > 0 || self.budget.pragma.is_none();
        if let Some(threshold) = threshold.filter(is_telling) {
            self.flips.insert(0, Flip { unrolls: !self.unrolled, changes: vec![Change::Threshold(threshold)] });
        }
    }
}

/// The least threshold for each of the `wanted` outer loops, by header.
///
/// An outer loop is costed on what the threshold left of the loops inside it, so no formula gives its flip. But a
/// nest changes only at the flip of one of its loops, so those thresholds are tried in turn, from 0 up.
pub(super) fn outer_thresholds(
    original: &Function,
    cx: &mut Context,
    tools: &mut Tools,
    entries: &[Entry],
    wanted: &[Entry],
) -> HashMap<Block, u32> {
    let next = wanted.iter().map(|entry| (entry.root, 0)).collect();
    let mut trial = Trial { settings: cx.settings.unroll, thresholds: HashMap::new(), next, found: HashMap::new() };
    for _ in 0..NEST_TRIALS {
        let open = wanted.iter().filter(|entry| !trial.found.contains_key(&entry.header));
        trial.thresholds = open.filter_map(|entry| Some((entry.root, *trial.next.get(&entry.root)?))).collect();
        trial.next.clear();
        if trial.thresholds.is_empty() {
            break;
        }
        tools.flow.invalidate();
        sweep::run(&mut original.clone(), cx, tools, entries, &mut trial);
    }
    tools.flow.invalidate();
    trial.found
}

struct Trial {
    settings: UnrollSettings,
    /// By the root of each nest, its threshold in this trial and in the next.
    thresholds: HashMap<Block, u32>,
    next: HashMap<Block, u32>,
    found: HashMap<Block, u32>,
}

impl Observer for Trial {
    fn settings(&self, entry: &Entry) -> Option<UnrollSettings> {
        Some(UnrollSettings { threshold: Some(*self.thresholds.get(&entry.root)?), ..self.settings })
    }

    fn decide(&mut self, entry: &Entry, judge: &mut Judge, terms: Terms) -> Option<Decision> {
        let (threshold, decision) = (terms.settings.threshold?, judge.decide(terms));
        if decision.verdict.unrolls() {
            self.found.entry(entry.header).or_insert(threshold);
        } else if let Some(flip) = judge.least_threshold(terms, &[]).filter(|&flip| flip > threshold) {
            self.next.entry(entry.root).and_modify(|next| *next = flip.min(*next)).or_insert(flip);
        }
        // Nothing depends on what becomes of the root.
        (entry.root != entry.header).then_some(decision)
    }

    fn dissolved(&mut self, _: &Function, entry: &Entry) {
        self.found.entry(entry.header).or_insert(self.thresholds[&entry.root]);
    }
}

pub(in crate::passes) fn has_switch_to_suggest(settings: &Settings) -> bool {
    LOOP_SWITCHES.into_iter().any(|switch| !settings.is_on(switch))
}

/// Finds the fewest switches that are in each kept loop's way. `rerun` reports on the function under other settings.
pub(in crate::passes) fn suggest_switches(
    reports: &mut [LoopReport],
    settings: &Settings,
    mut rerun: impl FnMut(&Settings) -> Vec<LoopReport>,
) {
    if reports.iter().all(|report| report.unrolled) {
        return;
    }
    let mut sets = vec![Vec::new()];
    for switch in LOOP_SWITCHES.into_iter().filter(|&switch| !settings.is_on(switch)) {
        let with: Vec<_> = sets.iter().map(|set| [&set[..], &[Change::Enable(switch)]].concat()).collect();
        sets = if switch == Switch::Unroll { with } else { [sets, with].concat() };
    }
    sets.retain(|set| !set.is_empty());
    sets.order_by(Vec::len);
    // The nearer a loop is to being unrolled, the lower its rank.
    let rank = |report: &LoopReport| {
        let threshold = report.flip_threshold.filter(|_| !report.unrolled);
        (!report.unrolled, report.flips.is_empty(), threshold.map_or(u64::MAX, u64::from))
    };
    let mut best: HashMap<_, _> = reports.iter().map(|report| (report.place.origin, (rank(report), None))).collect();
    for set in sets.iter().rev() {
        let tried = set.iter().fold(*settings, |so_far, change| change.apply(so_far).unwrap_or(so_far));
        let (others, mut is_promising) = (rerun(&tried), false);
        for other in others.iter().filter(|other| other.unrolled || !other.flips.is_empty()) {
            let Some((least, flip)) = best.get_mut(&other.place.origin) else { continue };
            if rank(other) < *least || (rank(other) == *least && flip.is_some()) {
                let further = other.flips.first().filter(|_| !other.unrolled).map_or(&[][..], |flip| &flip.changes);
                (*least, *flip, is_promising) = (rank(other), Some([set, further].concat()), true);
            }
        }
        // Most loops stay even with every switch on, which is tried first.
        if !is_promising && others.len() >= reports.len() && Some(set) == sets.last() {
            break;
        }
    }
    for report in reports.iter_mut().filter(|report| !report.unrolled) {
        if let Some((_, Some(changes))) = best.get(&report.place.origin) {
            // Switches alone are the plainest way. With more changes, they come after the plainest so far.
            let is_plain = changes.iter().all(|change| matches!(change, Change::Enable(_)));
            let position = usize::from(!is_plain).min(report.flips.len());
            report.flips.insert(position, Flip { unrolls: true, changes: changes.clone() });
        }
    }
}
