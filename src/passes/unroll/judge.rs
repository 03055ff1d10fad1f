//! The decision on one loop, in the order of LLVM's: pragmas, refusals, the static test, and then the simulation.

use super::body::{Body, Uses};
use super::simulate::{Played, Simulator};
use super::{Budget, Ending, Pragma, Refusal, TripCount, Verdict, pragma};
use crate::analysis::{Exits, LoopView};
use crate::ir::{AttrFlags, Function, GlobalId, Inst};
use crate::passes::cost::Costs;
use crate::settings::UnrollSettings;

const THRESHOLD: u32 = 150;
const PRAGMA_THRESHOLD: u32 = 16384;
const MAX_ITERATIONS: u32 = 10;
const MAX_BOOST: u32 = 400;
/// The most iterations that `llvm.loop.unroll.full` is obeyed for.
const MOST_FORCED: u32 = 1_000_000;
/// The largest maximum trip count that can stand in for an exact one.
pub(super) const LARGEST_STAND_IN: u32 = 8;
/// The compare and the branch, which unrolling removes.
pub(super) const BACK_EDGE_SIZE: u64 = 2;

/// What a decision is asked under. Flips are found by asking again under other terms.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub settings: UnrollSettings,
    pub pragma: Option<Pragma>,
    /// Treats a candidate for inlining as `noinline`.
    pub ignores_inliner: bool,
    /// Lets any small maximum stand in for the trip count, as LLVM's late pass does.
    pub is_late: bool,
}

pub(super) struct Decision {
    pub verdict: Verdict,
    pub budget: Budget,
    /// The iterations that it was decided for, or 0.
    pub count: u32,
}

pub(super) struct Judge<'a> {
    pub func: &'a mut Function,
    pub view: LoopView<'a>,
    pub costs: Costs<'a>,
    pub exits: Exits,
    /// How many instructions the function may still gain.
    pub growth_left: u64,
    /// The instructions of the real loop that `func` lacks, since LLVM would have folded them.
    pub unseen: u64,
    pub use_count: &'a dyn Fn(GlobalId) -> u32,
    /// Filled for the whole function when the first loop needs it.
    pub uses: &'a mut Option<Uses>,
    pub body: Option<Body>,
    pub runs: Vec<Run>,
}

/// How a simulation ended. The search for flips would otherwise play it again for each threshold.
pub(super) struct Run {
    count: u32,
    cap: u64,
    max_boost: u32,
    capped_cost: u64,
    ending: Ending,
}

impl Judge<'_> {
    pub fn terms(&self, settings: UnrollSettings) -> Terms {
        let pragma = pragma::of(self.costs.module, self.func, self.view);
        Terms { settings, pragma, ignores_inliner: false, is_late: false }
    }

    pub fn decide(&mut self, terms: Terms) -> Decision {
        let count = match self.exits.trip_count {
            TripCount::Exact(count) => Some(count),
            TripCount::AllOrOne(count @ ..=LARGEST_STAND_IN) => Some(count),
            other => other.bound().filter(|&count| terms.is_late && count <= LARGEST_STAND_IN),
        };
        let budget = self.budget(terms, count);
        let (verdict, count) = match (self.forced_count(terms), count) {
            (Err(verdict), _) => (verdict, 0),
            (Ok(None), None) => (Verdict::UnknownTripCount, 0),
            _ if let Some(refusal) = self.refusal(terms) => (Verdict::Refused(refusal), 0),
            (Ok(Some(count)), _) => (Verdict::Forced, count),
            (_, Some(count)) => (self.weigh(count, budget), count),
        };
        let (needed, left) = (self.growth(count), self.growth_left);
        let verdict =
            if verdict.unrolls() && needed > left { Verdict::TooMuchGrowth { needed, left } } else { verdict };
        Decision { verdict, budget, count }
    }

    /// The copies that unrolling for `count` iterations makes, the original included.
    pub fn copies(&self, count: u32) -> u32 {
        self.exits.most_iterations().map_or(count, |most| most.min(count))
    }

    pub fn growth(&mut self, count: u32) -> u64 {
        self.body().copy_size * u64::from(self.copies(count).saturating_sub(1))
    }

    pub fn budget(&mut self, Terms { settings, pragma, .. }: Terms, count: Option<u32>) -> Budget {
        let size = self.body().size;
        let optimizes_for_size = self.costs.attributes.intersects(AttrFlags::OPTSIZE | AttrFlags::MINSIZE);
        let mut threshold = match optimizes_for_size {
            true => settings.threshold.unwrap_or(0).max(u32::try_from(size + 1).unwrap_or(u32::MAX)),
            false => settings.threshold.unwrap_or(THRESHOLD),
        };
        if matches!(pragma, Some(Pragma::Enable | Pragma::Full)) && self.exits.trip_count.exact().is_some() {
            threshold = threshold.max(PRAGMA_THRESHOLD);
        }
        Budget {
            size,
            static_size: count.map(|count| (size - BACK_EDGE_SIZE).saturating_mul(count.into()) + BACK_EDGE_SIZE),
            threshold,
            max_iterations: settings.max_iterations.unwrap_or(MAX_ITERATIONS),
            max_boost: settings.max_boost.unwrap_or(if optimizes_for_size { 100 } else { MAX_BOOST }),
            costs: self.costs.model,
            optimizes_for_size,
            pragma,
        }
    }

    /// The iterations that a pragma has unrolled with no size test, or the verdict if it is in the way.
    fn forced_count(&self, terms: Terms) -> Result<Option<u32>, Verdict> {
        let (trip_count, bound) = (self.exits.trip_count, self.exits.trip_count.bound());
        match terms.pragma {
            Some(Pragma::Disable | Pragma::Count(1) | Pragma::OnlyForced | Pragma::UnrollAndJam) => {
                Err(Verdict::Forbidden)
            }
            Some(Pragma::Count(asked)) if bound.is_some_and(|bound| asked < bound) => Err(Verdict::Forbidden),
            Some(Pragma::Count(_)) => Ok(bound),
            Some(Pragma::Full) => Ok(trip_count.exact().filter(|&count| count <= MOST_FORCED)),
            Some(Pragma::Enable) => {
                Ok(bound.filter(|&bound| trip_count.exact().is_none() && bound <= LARGEST_STAND_IN))
            }
            None => Ok(None),
        }
    }

    fn refusal(&mut self, terms: Terms) -> Option<Refusal> {
        let optimizes_for_size = self.costs.attributes.intersects(AttrFlags::OPTSIZE | AttrFlags::MINSIZE);
        let (func, body) = (&*self.func, self.body.as_ref()?);
        let only_call = |&call: &Inst| {
            let callee = func.operands(call)[0].as_global().filter(|&callee| (self.use_count)(callee) == 1)?;
            let callee = self.costs.module.globals[callee].name.to_string();
            Some(Refusal::InlineCandidate { call: func.origin(call), callee })
        };
        (body.refusal.clone())
            .or_else(|| body.inlinable.iter().filter(|_| !terms.ignores_inliner).find_map(only_call))
            .or_else(|| (terms.settings.threshold == Some(0) && !optimizes_for_size).then_some(Refusal::ZeroThreshold))
    }

    fn weigh(&mut self, count: u32, budget: Budget) -> Verdict {
        if budget.static_size.is_some_and(|size| size < budget.threshold.into()) {
            return Verdict::Small;
        } else if !self.view.is_innermost() {
            return Verdict::NotInnermost;
        } else if count > budget.max_iterations {
            return Verdict::TooManyIterations;
        }
        match self.ending(count, budget.cap(), budget.max_boost) {
            Ending::Finished(gain) if gain.unrolled_cost < budget.boosted(gain.boost) => Verdict::Profitable(gain),
            Ending::Finished(gain) => Verdict::Unprofitable(gain),
            Ending::Stopped(stop) => Verdict::Abandoned(stop),
        }
    }

    /// How [`Self::simulate`] would end.
    pub fn ending(&mut self, count: u32, cap: u64, max_boost: u32) -> Ending {
        let is_same = |run: &&Run| {
            let meets_no_cap = run.capped_cost <= run.cap.min(cap);
            (run.count, run.max_boost) == (count, max_boost) && (run.cap == cap || meets_no_cap)
        };
        let known = self.runs.iter().find(is_same).map(|run| run.ending.clone());
        known.unwrap_or_else(|| self.simulate(count, cap, max_boost).ending)
    }

    /// The loop must be innermost.
    pub fn simulate(&mut self, count: u32, cap: u64, max_boost: u32) -> Played {
        let uncounted = self.body().uncounted.clone();
        let last = self.copies(count) - 1;
        let uses = self.uses.get_or_insert_with(|| Uses::of(self.func, self.view.loops));
        let played =
            Simulator::new(self.func, self.view, self.costs, &uncounted, last).run(count, cap, max_boost, uses);
        self.runs.push(Run { count, cap, max_boost, capped_cost: played.capped_cost, ending: played.ending.clone() });
        played
    }
}
