//! Folds constants, and removes dead code and decided branches.
//!
//! A round is three walks: one down the blocks that folds values and branches, one that removes what is then dead,
//! and one that reshapes the graph. Another round follows only if that has opened a way for more.
//!
//! `rotate` and `unroll` use the same walks to clean up their copies, and nothing else, whether `fold` is on or not.

mod reshape;
mod values;

use cranelift_entity::EntityRef;

pub use values::constant_address;

use super::Context;
use super::flow::{Flow, Level, refill};
use super::ssa::sole_input;
use super::unroll::foresee_clean_up;
use crate::ir::{Block, Function, Inst, Opcode, Replacements, Value};
use crate::report::{Counter, Origin};

pub static VALUES: Counter = Counter::new("fold.values", "Instructions replaced by a constant or by another value.");
pub static COMBINED: Counter = Counter::new("fold.combined", "Instructions rewritten to skip the one that feeds them.");
pub static DEAD: Counter = Counter::new("fold.dead", "Instructions removed because nothing needs them.");
pub static BRANCHES: Counter = Counter::new("fold.branches", "Branches and switches that were decided.");
pub static THREADED: Counter = Counter::new("fold.threaded", "Edges led past a branch whose outcome they settle.");
pub static BLOCKS: Counter = Counter::new("fold.blocks", "Blocks removed: unreachable, empty or merged into another.");
pub static COUNTERS: &[&Counter] = &[&VALUES, &COMBINED, &DEAD, &BRANCHES, &THREADED, &BLOCKS];

/// Real code settles in two or three. The limit keeps the time linear on code that is built to need more.
const ROUNDS: usize = 6;

bitflags::bitflags! {
    /// What a clean-up after copying may do to a block.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Permit: u8 {
        const FOLD = 1;
        /// Take in its successor, if it is that block's only way in.
        const MERGE = 2;
        /// Turn its branch into a jump, if that is decided.
        const DECIDE = 4;
        /// Remove its instructions that nothing needs, other than phis.
        const PRUNE = 8;
        /// Fold all that LLVM would, poison included. Only for code that is priced, and never run.
        const FORESEE = 16;
    }
}

#[derive(Default)]
pub struct Folder {
    /// For each block, the targets that it can still jump to.
    reach: Vec<Reach>,
    uses: Vec<u32>,
    work: Vec<Inst>,
    shapes: reshape::Buffers,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    All,
    Only(Block),
    Nothing,
}

/// One run, over the whole function or over the blocks of `scope`.
struct Run<'a, 'cx> {
    buffers: &'a mut Folder,
    func: &'a mut Function,
    cx: &'a mut Context<'cx>,
    flow: &'a mut Flow,
    replacements: &'a mut Replacements,
    scope: Option<&'a mut [Permit]>,
    changed: bool,
    wants_another_round: bool,
}

impl Folder {
    /// With a `scope`, it only cleans up after copying, and counts nothing.
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn run(
        &mut self,
        func: &mut Function,
        cx: &mut Context,
        flow: &mut Flow,
        replacements: &mut Replacements,
        scope: Option<&mut [Permit]>,
    ) -> bool {
        let mut run =
            Run { buffers: self, func, cx, flow, replacements, scope, changed: false, wants_another_round: true };
        run.tidy();
        for _ in 0..ROUNDS {
            if !std::mem::take(&mut run.wants_another_round) {
                break;
            }
            run.fold_values();
            run.remove_dead();
            run.reshape();
        }
        run.changed
    }
}

impl Run<'_, '_> {
    fn may(&self, permit: Permit, block: Block) -> bool {
        self.scope.as_ref().is_none_or(|scope| scope.get(block.index()).is_some_and(|given| given.contains(permit)))
    }

    fn count(&mut self, counter: &'static Counter, origin: Origin) {
        self.changed = true;
        if self.scope.is_none() {
            self.cx.tally.count(counter, origin);
        }
    }

    fn tidy(&mut self) {
        let mut removed = Vec::new();
        self.flow.tidy(self.func, |func, block| removed.push(func.block_origin(block)));
        removed.into_iter().for_each(|origin| self.count(&BLOCKS, origin));
    }

    /// Takes the blocks in reverse postorder, so that an operand is folded before its user, and a decided branch
    /// before the phis below it.
    fn fold_values(&mut self) {
        self.flow.require(self.func, Level::Cfg);
        refill(&mut self.buffers.reach, self.func.block_bound(), Reach::All);
        let mut has_lost_edges = false;
        for rank in 0..self.flow.cfg.order().len() {
            let block = self.flow.cfg.order()[rank];
            let is_entered = |&from: &Block| self.is_live(from, block);
            if has_lost_edges && !self.flow.cfg.predecessors(block).iter().any(is_entered) {
                self.buffers.reach[block.index()] = Reach::Nothing;
                continue;
            }
            if !self.may(Permit::FOLD, block) {
                continue;
            }
            let is_foreseen = self.scope.is_some() && self.may(Permit::FORESEE, block);
            for index in 0..self.func.insts(block).len() - 1 {
                let inst = self.func.insts(block)[index];
                self.replacements.apply_to(self.func, inst);
                let found = match self.func[inst].opcode {
                    Opcode::Phi => self.fold_phi(block, inst),
                    _ => self.fold_inst(block, index),
                };
                let found = found.or_else(|| {
                    is_foreseen.then(|| foresee_clean_up(self.cx.module, self.func, &self.flow.dominators, inst))?
                });
                if found.is_some_and(|value| self.replacements.set(inst, value)) {
                    self.count(&VALUES, self.func.origin(inst));
                }
            }
            if let Some(target) = self.fold_branch(block).filter(|_| self.may(Permit::DECIDE, block)) {
                self.func.jump_to(block, target);
                self.buffers.reach[block.index()] = Reach::Only(target);
                self.count(&BRANCHES, self.func.origin(self.func.terminator(block)));
                has_lost_edges = true;
            }
        }
        if has_lost_edges {
            self.flow.invalidate();
            self.tidy();
        }
    }

    fn is_live(&self, from: Block, to: Block) -> bool {
        [Reach::All, Reach::Only(to)].contains(&self.buffers.reach[from.index()])
    }

    fn fold_phi(&mut self, block: Block, phi: Inst) -> Option<Value> {
        let inputs = || self.func.incoming(phi).filter(|&(_, from)| self.is_live(from, block)).map(|(value, _)| value);
        // `undef` may be anything, so it may be the other input, if that is available everywhere.
        let defined = || sole_input(phi, inputs().filter(|&value| !self.func.constants.is_undefined(value)));
        sole_input(phi, inputs()).or_else(|| defined().filter(|value| value.as_inst().is_none()))
    }

    /// Marks what the instructions with effects need, so that dead cycles of phis go too. It also rewrites the
    /// operands of all that stays, and counts each value's uses.
    fn remove_dead(&mut self) {
        refill(&mut self.buffers.uses, self.func.inst_bound(), 0);
        for &block in self.func.layout.iter().rev() {
            let (may_fold, may_prune) = (self.may(Permit::FOLD, block), self.may(Permit::PRUNE, block));
            for &inst in self.func.insts(block) {
                let is_fixed = !may_fold && (!may_prune || self.func[inst].opcode == Opcode::Phi);
                if is_fixed || self.func.has_effects(self.cx.module, inst) {
                    self.buffers.uses[inst.index()] = 1;
                    self.buffers.work.push(inst);
                }
            }
        }
        let Folder { uses, work, .. } = self.buffers;
        while let Some(inst) = work.pop() {
            for operand in self.func.operands_mut(inst) {
                *operand = self.replacements.resolve(*operand);
                if let Some(needed) = operand.as_inst() {
                    work.extend((uses[needed.index()] == 0).then_some(needed));
                    uses[needed.index()] += 1;
                }
            }
        }
        for position in 0..self.func.layout.len() {
            let block = self.func.layout[position];
            self.func.retain_insts(block, |func, inst| {
                let is_needed = self.buffers.uses[inst.index()] > 0;
                if !is_needed && self.scope.is_none() && self.replacements.get(inst.into()).is_none() {
                    self.cx.tally.count(&DEAD, func.origin(inst));
                    self.changed = true;
                }
                is_needed
            });
            // Back edges come after their phis, so what happened to them is only seen now.
            let is_trivial = |&phi: &Inst| sole_input(phi, self.func.incoming(phi).map(|entry| entry.0)).is_some();
            self.wants_another_round |= self.may(Permit::FOLD, block) && self.func.phis(block).iter().any(is_trivial);
        }
        self.replacements.clear();
    }
}
