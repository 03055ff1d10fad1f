//! Copies blocks, and then restores SSA form for all the copies in a function at once.
//!
//! The caller only has to point the branches. Each phi gains entries for the copies of its predecessors, those for
//! edges that don't exist are dropped, and each use outside a copy is given the definition that reaches it.

use cranelift_entity::EntityRef;

use super::flow::{Flow, refill};
use super::fold::Permit;
use super::ssa::{Ssa, Variable};
use crate::ir::{Block, Function, Inst, Opcode, Replacements, Value};
use crate::sort::Sort;

#[derive(Default)]
pub struct Copier {
    /// Each original with a copy.
    blocks: Vec<(Block, Block)>,
    insts: Vec<(Inst, Inst)>,
    /// The latest copy of each original.
    block_map: Vec<Option<Block>>,
    inst_map: Vec<Option<Inst>>,
    /// Each new block with the old one that it goes before, or after.
    placements: Vec<(Block, bool, Block)>,
    variables: Vec<Option<Variable>>,
    reads: Vec<(Inst, usize)>,
    /// What the clean-up may do to each block.
    pub scope: Vec<Permit>,
}

impl Copier {
    /// Starts a batch. The regions that it copies must not overlap.
    pub fn start(&mut self, func: &Function) {
        self.blocks.clear();
        self.insts.clear();
        self.placements.clear();
        self.scope.clear();
        refill(&mut self.block_map, func.block_bound(), None);
        refill(&mut self.inst_map, func.inst_bound(), None);
    }

    /// Copies a region that is entered only at its first block. Values and blocks of the region are mapped to their
    /// copies, but for that block: its phis, and the edges to it, are left as they are.
    pub fn copy(&mut self, func: &mut Function, region: &[Block]) {
        let first_inst = self.insts.len();
        let mut members = Vec::new();
        for &block in region {
            let copy = func.create_block(func.block_origin(block));
            func.set_name(copy.into(), func.name(block.into()));
            members.clear();
            for index in 0..func.insts(block).len() {
                let inst = func.insts(block)[index];
                members.push(func.duplicate(inst));
                self.insts.push((inst, members[index]));
                self.inst_map[inst.index()] = Some(members[index]);
            }
            func.set_insts(copy, &members);
            self.block_map[block.index()] = Some(copy);
            self.blocks.push((block, copy));
            self.permit(block, Permit::FOLD);
            self.permit(copy, Permit::FOLD);
        }
        // Copies of earlier regions are older than this one's.
        let (first_copy, first_block) = (self.insts[first_inst].1, self.latest(region[0]));
        for &(_, copy) in &self.insts[first_inst + func.phis(region[0]).len()..] {
            let is_phi = func[copy].opcode == Opcode::Phi;
            for operand in func.operands_mut(copy) {
                let inst = operand.as_inst().and_then(|inst| *self.inst_map.get(inst.index())?);
                let block = operand.as_block().and_then(|block| *self.block_map.get(block.index())?);
                let block = block.filter(|&block| block > first_block || (is_phi && block == first_block));
                let inst = inst.filter(|&inst| inst >= first_copy);
                *operand = inst.map(Value::from).or(block.map(Value::from)).unwrap_or(*operand);
            }
        }
    }

    /// The latest copy of a block, or the block itself if it has none.
    pub fn latest(&self, block: Block) -> Block {
        self.block_map.get(block.index()).copied().flatten().unwrap_or(block)
    }

    pub fn permit(&mut self, block: Block, permit: Permit) {
        if self.scope.len() <= block.index() {
            self.scope.resize(block.index() + 1, Permit::empty());
        }
        self.scope[block.index()] |= permit;
    }

    /// Has a new block laid out next to an old one, behind those placed there before.
    pub fn place(&mut self, block: Block, anchor: Block, is_after: bool) {
        self.placements.push((anchor, is_after, block));
    }

    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn finish(&mut self, func: &mut Function, flow: &mut Flow, ssa: &mut Ssa, replacements: &mut Replacements) {
        self.lay_out(func);
        self.extend_phis(func);
        flow.invalidate();
        flow.tidy(func, |_, _| {});
        self.repair_uses(func, flow, ssa);
        ssa.place_phis(func, replacements, |_| {});
        replacements.apply(func);
    }

    fn lay_out(&mut self, func: &mut Function) {
        self.placements.order_by(|&(anchor, is_after, _)| (anchor, is_after));
        for block in std::mem::take(&mut func.layout) {
            let first = self.placements.partition_point(|placement| placement.0 < block);
            let near = self.placements[first..].iter().take_while(|placement| placement.0 == block);
            let side = |is_after| near.clone().filter(move |it| it.1 == is_after).map(|it| it.2);
            func.layout.extend(side(false).chain([block]).chain(side(true)));
        }
    }

    fn extend_phis(&mut self, func: &mut Function) {
        self.blocks.order_by(|&block| block);
        let mut added = Vec::new();
        for position in 0..func.layout.len() {
            let block = func.layout[position];
            for index in 0..func.phis(block).len() {
                let phi = func.insts(block)[index];
                for (value, from) in func.incoming(phi).filter(|&(_, from)| self.latest(from) != from) {
                    let copies = self.blocks[self.blocks.partition_point(|pair| pair.0 < from)..].iter();
                    added.extend(copies.take_while(|pair| pair.0 == from).map(|pair| (value, pair.1)));
                }
                added.drain(..).for_each(|(value, from)| func.push_incoming(phi, value, from));
            }
        }
    }

    fn repair_uses(&mut self, func: &mut Function, flow: &mut Flow, ssa: &mut Ssa) {
        ssa.clear();
        refill(&mut self.variables, self.inst_map.len(), None);
        for &block in flow.cfg.order() {
            for &user in func.insts(block) {
                for (index, used, at) in func.uses(block, user) {
                    let is_copied = self.inst_map.get(used.index()).is_some_and(Option::is_some);
                    if is_copied && func.block_of(used) != Some(at) {
                        let variable = *self.variables[used.index()].get_or_insert_with(|| {
                            let variable = ssa.declare(func[used].ty, used);
                            func.block_of(used).into_iter().for_each(|home| ssa.write(variable, home, used.into()));
                            variable
                        });
                        ssa.read(variable, at, func[user].opcode == Opcode::Phi);
                        self.reads.push((user, index));
                    }
                }
            }
        }
        for &(original, copy) in &self.insts {
            if let (Some(variable), Some(home)) = (self.variables[original.index()], func.block_of(copy)) {
                ssa.write(variable, home, copy.into());
            }
        }
        for ((user, index), &value) in std::iter::zip(self.reads.drain(..), ssa.solve(func, flow)) {
            func.operands_mut(user)[index] = value;
        }
    }
}
