//! Takes a function's loops from the inside out, and unrolls those that the judge passes.
//!
//! Loops of one height share no block, so a whole level is decided, and then copied, on one set of analyses.

use cranelift_entity::EntityRef;

use super::judge::{Decision, Judge, Terms};
use super::transform;
use crate::analysis::{Exits, Loop};
use crate::ir::{Block, Function, Place};
use crate::limits;
use crate::passes::cost::Costs;
use crate::passes::flow::{Flow, Level};
use crate::passes::fold::Permit;
use crate::passes::{Context, Tools};
use crate::settings::UnrollSettings;
use crate::sort::Sort;

/// A loop as it was before any was unrolled.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub header: Block,
    /// The header of the outermost examined loop around it, or its own.
    pub root: Block,
    /// The block that the text has as its header.
    pub label: Block,
    pub place: Place,
    pub depth: u32,
    pub height: u32,
}

impl Entry {
    /// All loops, lowest first.
    pub fn list(func: &Function, tools: &mut Tools) -> Vec<Self> {
        tools.flow.require(func, Level::Loops);
        let (loops, mut entries) = (&tools.flow.loops, Vec::<Self>::new());
        for id in loops.iter() {
            let header = loops.header(id);
            let label = tools.labels.get(&header).copied().unwrap_or(header);
            let outer = loops.parent(id).map(|parent| entries[parent.index()]);
            let root = outer.filter(|outer| outer.is_examined()).map_or(header, |outer| outer.root);
            let branch = func.terminator(tools.flow.view(id).latch().unwrap_or(header));
            let place = Place { origin: func.block_origin(label), ..func.place(branch) };
            entries.push(Self { header, root, label, place, depth: loops.depth(id), height: loops.height(id) });
        }
        entries.order_by(|entry| (entry.height, entry.place.origin));
        entries
    }

    pub fn is_examined(&self) -> bool {
        self.height < limits::LOOP_LEVELS
    }
}

/// Sets the terms of a sweep, and hears of its decisions.
pub(super) trait Observer {
    /// `None` leaves the loop alone.
    fn settings(&self, entry: &Entry) -> Option<UnrollSettings>;

    /// Gives the decision to carry out.
    fn decide(&mut self, entry: &Entry, judge: &mut Judge, terms: Terms) -> Option<Decision>;

    /// The loop is one no more, since others were unrolled.
    fn dissolved(&mut self, func: &Function, entry: &Entry);

    /// The loops decided so far are about to change.
    fn level_decided(&mut self, _func: &Function) {}
}

struct Plan {
    id: Loop,
    exits: Exits,
    copies: u32,
}

/// Says whether it unrolled any loop.
pub(super) fn run(
    func: &mut Function,
    cx: &mut Context,
    tools: &mut Tools,
    entries: &[Entry],
    observer: &mut impl Observer,
) -> bool {
    let costs = Costs::new(cx, func);
    let own_size = func.layout.iter().map(|&block| func.insts(block).len() as u64).sum::<u64>();
    let mut growth_left = limits::UNROLL_GROWTH + limits::UNROLL_GROWTH_FACTOR * own_size;
    // What LLVM's clean-up may have done to each block so far.
    let mut cleaned = Vec::new();
    for level in entries.chunk_by(|first, second| first.height == second.height).filter(|level| level[0].is_examined())
    {
        tools.flow.require(func, Level::Loops);
        let mut foreseen = (!cleaned.is_empty()).then(|| as_llvm_leaves_it(func, cx, tools, &cleaned)).flatten();
        let (flow, mut uses, mut plans) = (&tools.flow, None, Vec::new());
        for entry in level {
            let Some(settings) = observer.settings(entry) else { continue };
            let Some(id) = flow.loops.around(entry.header).filter(|&id| flow.loops.header(id) == entry.header) else {
                observer.dissolved(func, entry);
                continue;
            };
            let (view, use_count) = (flow.view(id), cx.use_count);
            let exits = Exits::of(cx.module, func, view);
            let length = |func: &Function| view.blocks().iter().map(|&it| func.insts(it).len() as u64).sum::<u64>();
            let unseen = foreseen.as_ref().map_or(0, |foreseen| length(func) - length(foreseen));
            let func = foreseen.as_mut().unwrap_or(func);
            let mut judge = Judge {
                func,
                view,
                costs,
                exits,
                growth_left,
                unseen,
                use_count,
                uses: &mut uses,
                body: None,
                runs: Vec::new(),
            };
            let terms = judge.terms(settings);
            if let Some(decision) = observer.decide(entry, &mut judge, terms).filter(|it| it.verdict.unrolls()) {
                growth_left -= judge.growth(decision.count);
                plans.push(Plan { id, copies: judge.copies(decision.count), exits: judge.exits });
            }
        }
        observer.level_decided(foreseen.as_ref().unwrap_or(func));
        if !plans.is_empty() {
            carry_out(func, cx, tools, plans);
            cleaned.resize(func.block_bound(), Permit::empty());
            std::iter::zip(&mut cleaned, &tools.copier.scope).for_each(|(so_far, &permit)| *so_far |= permit);
        }
    }
    !cleaned.is_empty()
}

/// A copy to judge outer loops on, if LLVM would have folded more of their unrolled insides. It has the same graph.
///
/// The real code keeps a shift by too much or a load past a table, so that running it still shows the fault.
fn as_llvm_leaves_it(func: &Function, cx: &mut Context, tools: &mut Tools, cleaned: &[Permit]) -> Option<Function> {
    let mut scope = vec![Permit::empty(); cleaned.len()];
    for &block in func.layout.iter().filter(|&&block| tools.flow.loops.around(block).is_some()) {
        let permit = cleaned[block.index()] & (Permit::FOLD | Permit::PRUNE);
        scope[block.index()] = if permit.contains(Permit::FOLD) { permit | Permit::FORESEE } else { permit };
    }
    let mut copy = scope.iter().any(|permit| permit.contains(Permit::FORESEE)).then(|| func.clone())?;
    let changed = tools.folder.run(&mut copy, cx, &mut tools.flow, &mut tools.replacements, Some(&mut scope));
    changed.then_some(copy)
}

fn carry_out(func: &mut Function, cx: &mut Context, tools: &mut Tools, mut plans: Vec<Plan>) {
    drop_nested(&tools.flow, &mut plans);
    let mut positions = vec![0; func.block_bound()];
    (0..).zip(&func.layout).for_each(|(position, block)| positions[block.index()] = position);
    tools.copier.start(func);
    for Plan { id, exits, copies } in plans {
        transform::unroll(cx.module, func, tools.flow.view(id), &exits, copies, &positions, &mut tools.copier);
    }
    tools.finish_copies(func, cx);
}

/// A folded branch can make an irreducible cycle part of a loop, and so put one loop of a level inside another.
fn drop_nested(flow: &Flow, plans: &mut Vec<Plan>) {
    plans.order_by(|plan| plan.id);
    plans.dedup_by(|inner, outer| flow.loops.contains(outer.id, flow.loops.header(inner.id)));
}
