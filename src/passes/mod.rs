//! The IR passes. Each is a plain function that says whether it changed anything.
//!
//! They know nothing of files or machine instructions, and they take and leave IR that verifies.

mod copy;
mod cost;
pub mod divide;
mod flow;
mod fold;
mod promote;
mod rotate;
mod simplify;
mod ssa;
pub mod unroll;

use hashbrown::HashMap;

use crate::ir::{Block, Function, GlobalId, Module, Replacements};
use crate::report::{Counter, Detail, Tally};
use crate::settings::{Settings, Switch};

/// What a pass may read, and where its findings go.
pub struct Context<'a> {
    pub module: &'a Module,
    pub settings: &'a Settings,
    pub detail: Detail,
    /// How often the whole module names a global, apart from its definition. The first call may be slow.
    pub use_count: &'a dyn Fn(GlobalId) -> u32,
    pub tally: &'a mut Tally,
    pub loops: &'a mut Vec<unroll::LoopReport>,
    pub divisions: &'a mut Vec<divide::Division>,
}

type Pass = fn(&mut Passes, &mut Function, &mut Context) -> bool;

/// The passes in order, each with whether it also runs when it is switched off, to report what it leaves.
const TABLE: [(Switch, bool, Pass); 5] = [
    // First, since no other pass sees through memory.
    (Switch::Promote, false, |passes, func, cx| passes.promoter.run(func, cx, &mut passes.tools)),
    // Before `rotate`, which needs `&&` and `||` in a loop's test to be plain branches.
    (Switch::Fold, false, |passes, func, cx| passes.tools.fold(func, cx)),
    // Before `unroll`: a loop that tests at its top runs that test once more than its body.
    (Switch::Rotate, false, |passes, func, cx| rotate::run(func, cx, &mut passes.tools)),
    (Switch::Unroll, true, |passes, func, cx| unroll::run(func, cx, &mut passes.tools)),
    // Last, since unrolling makes divisors constant, and must cost a division as LLVM does.
    (Switch::Divide, true, |_, func, cx| divide::run(func, cx)),
];

/// Buffers that the passes keep from function to function.
#[derive(Default)]
pub struct Passes {
    promoter: promote::Promoter,
    tools: Tools,
}

impl Passes {
    /// Runs the passes in order, and calls `after` when each one that is switched on is done.
    pub fn run(&mut self, func: &mut Function, cx: &mut Context, after: impl FnMut(Switch, &Function)) {
        let may_suggest = cx.detail >= Detail::Findings && unroll::has_switch_to_suggest(cx.settings);
        let original = (may_suggest && self.tools.flow.may_loop(func)).then(|| func.clone());
        let first_report = cx.loops.len();
        self.run_table(&TABLE, func, cx, after);
        if let Some(original) = original {
            let Context { module, detail, use_count, .. } = *cx;
            unroll::suggest_switches(&mut cx.loops[first_report..], cx.settings, |settings| {
                let (tally, mut loops, divisions) = (&mut Tally::default(), Vec::new(), &mut Vec::new());
                let detail = detail.min(Detail::Findings);
                let mut trial = Context { module, settings, detail, use_count, tally, loops: &mut loops, divisions };
                self.run_table(&TABLE[..TABLE.len() - 1], &mut original.clone(), &mut trial, |_, _| {});
                loops
            });
        }
    }

    fn run_table(
        &mut self,
        table: &[(Switch, bool, Pass)],
        func: &mut Function,
        cx: &mut Context,
        mut after: impl FnMut(Switch, &Function),
    ) {
        self.tools.flow.invalidate();
        self.tools.labels.clear();
        for &(switch, always_runs, pass) in table {
            let is_on = cx.settings.is_on(switch);
            if (is_on || (always_runs && cx.detail > Detail::Nothing)) && pass(self, func, cx) {
                func.debug_records.clear();
            }
            if is_on {
                after(switch, func);
            }
        }
    }
}

/// The analyses and rewrites that the passes share.
#[derive(Default)]
struct Tools {
    flow: flow::Flow,
    ssa: ssa::Ssa,
    replacements: Replacements,
    folder: fold::Folder,
    copier: copy::Copier,
    /// For the header of a rotated loop, the block that was its header in the text.
    labels: HashMap<Block, Block>,
}

impl Tools {
    fn fold(&mut self, func: &mut Function, cx: &mut Context) -> bool {
        self.folder.run(func, cx, &mut self.flow, &mut self.replacements, None)
    }

    /// Restores SSA form after a batch of copies, and cleans them up.
    fn finish_copies(&mut self, func: &mut Function, cx: &mut Context) {
        self.copier.finish(func, &mut self.flow, &mut self.ssa, &mut self.replacements);
        self.folder.run(func, cx, &mut self.flow, &mut self.replacements, Some(&mut self.copier.scope));
    }
}

pub fn counters() -> impl Iterator<Item = &'static Counter> {
    [promote::COUNTERS, fold::COUNTERS, rotate::COUNTERS, unroll::COUNTERS, divide::COUNTERS]
        .into_iter()
        .flatten()
        .copied()
}
