//! Rewrites that several passes need.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use super::{Atom, AttrFlags, Block, Function, Inst, InstData, Module, Opcode, Type, Value};

/// Values that stand in for instructions. With no use lists, a pass notes them here and rewrites all operands once.
#[derive(Debug, Default)]
pub struct Replacements {
    by_inst: Vec<PackedOption<Value>>,
}

impl Replacements {
    pub fn clear(&mut self) {
        self.by_inst.clear();
    }

    /// Does nothing, and says so, if the value comes back to the instruction itself, as it can in dead code.
    #[inline]
    pub fn set(&mut self, inst: Inst, value: Value) -> bool {
        let value = self.resolve(value);
        if self.by_inst.len() <= inst.index() {
            self.by_inst.resize(inst.index() + 64, None.into());
        }
        self.by_inst[inst.index()] = Some(value).filter(|&value| value != inst.into()).into();
        value != inst.into()
    }

    #[inline]
    pub fn get(&self, value: Value) -> Option<Value> {
        self.by_inst.get(value.as_inst()?.index())?.expand()
    }

    /// The end of the chain of replacements, which is shortened on the way.
    #[inline]
    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let (Some(inst), Some(next)) = (value.as_inst(), self.get(value)) {
            let Some(after) = self.get(next) else { return next };
            self.by_inst[inst.index()] = after.into();
            value = after;
        }
        value
    }

    #[inline]
    pub fn apply_to(&mut self, func: &mut Function, inst: Inst) {
        func.operands_mut(inst).iter_mut().for_each(|operand| *operand = self.resolve(*operand));
    }

    /// Rewrites every operand in the function, and forgets the replacements.
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn apply(&mut self, func: &mut Function) {
        if !self.by_inst.is_empty() {
            func.edit_each(|func, _, inst| self.apply_to(func, inst));
        }
        self.clear();
    }
}

impl Function {
    /// Visits each instruction in the order of the layout. `edit` must not add, move or remove any.
    #[inline]
    pub fn edit_each(&mut self, mut edit: impl FnMut(&mut Self, Block, Inst)) {
        for position in 0..self.layout.len() {
            let block = self.layout[position];
            for index in 0..self.insts(block).len() {
                edit(self, block, self.insts(block)[index]);
            }
        }
    }

    /// Removes a block's instructions that `keep` turns down.
    #[inline]
    pub fn retain_insts(&mut self, block: Block, mut keep: impl FnMut(&Self, Inst) -> bool) {
        let kept: SmallVec<_, 64> = self.insts(block).iter().copied().filter(|&inst| keep(self, inst)).collect();
        if kept.len() < self.insts(block).len() {
            self.set_insts(block, &kept);
        }
    }

    /// Removes a phi's entries that `keep` turns down.
    pub fn retain_incoming(&mut self, phi: Inst, mut keep: impl FnMut(Value, Block) -> bool) {
        let kept = self.incoming(phi).filter(|&(value, from)| keep(value, from));
        let operands: SmallVec<_, 16> = kept.flat_map(|(value, from)| [value, from.into()]).collect();
        if operands.len() < self.operands(phi).len() {
            self.set_operands(phi, &operands);
        }
    }

    pub fn push_incoming(&mut self, phi: Inst, value: Value, from: Block) {
        self.push_operand(phi, value);
        self.push_operand(phi, from.into());
    }

    /// Replaces each block among an instruction's operands: a terminator's targets, or a phi's predecessors.
    #[inline]
    pub fn map_blocks(&mut self, inst: Inst, mut map: impl FnMut(Block) -> Block) {
        for operand in self.operands_mut(inst) {
            *operand = operand.as_block().map_or(*operand, |block| map(block).into());
        }
    }

    /// The target of a block that ends in an unconditional `br`.
    #[inline]
    pub fn jump_target(&self, block: Block) -> Option<Block> {
        let branch = self.terminator(block);
        self.operands(branch).first()?.as_block().filter(|_| self[branch].opcode == Opcode::Br)
    }

    /// Turns a block's terminator into an unconditional `br`. The phis of its old targets are left as they are.
    pub fn jump_to(&mut self, block: Block, target: Block) {
        let branch = self.terminator(block);
        self.rewrite(branch, InstData::new(Opcode::Br, Type::VOID), &[target.into()]);
        self.retain_attachments(branch, |kind| kind == Atom::DBG || kind == Atom::LOOP);
    }

    /// A block, not yet in the layout, that holds one terminator with the origin of `like`.
    pub fn create_stub(&mut self, like: Block, opcode: Opcode, operands: &[Value]) -> Block {
        let block = self.create_block(self.block_origin(like));
        let terminator = self.create(InstData::new(opcode, Type::VOID), operands, self.origin(self.terminator(like)));
        self.append(block, terminator);
        block
    }

    pub fn retain_attachments(&mut self, inst: Inst, keep: impl Fn(Atom) -> bool) {
        let kept: SmallVec<_, 4> = self.attachments(inst).iter().copied().filter(|it| keep(it.kind)).collect();
        if kept.len() < self.attachments(inst).len() {
            self.set_attachments(inst, &kept);
        }
    }

    /// Each operand of an instruction in `block`, by its index, with the block in which it is needed: for a phi, the
    /// predecessor.
    #[inline]
    pub fn uses(&self, block: Block, user: Inst) -> impl Iterator<Item = (usize, Inst, Block)> {
        let (operands, is_phi) = (self.operands(user), self[user].opcode == Opcode::Phi);
        operands.iter().enumerate().filter_map(move |(index, operand)| {
            Some((index, operand.as_inst()?, if is_phi { operands[index + 1].as_block()? } else { block }))
        })
    }

    /// The operands of a value's instruction, if it has this opcode.
    #[inline]
    pub fn made_by<const COUNT: usize>(&self, opcode: Opcode, value: Value) -> Option<[Value; COUNT]> {
        self.operands(value.as_inst().filter(|&inst| self[inst].opcode == opcode)?).try_into().ok()
    }

    /// Whether a copy of the instruction may run in its place on some paths.
    pub fn is_duplicable(&self, module: &Module, inst: Inst) -> bool {
        let is_pinned = || self.call_flags(module, inst).contains(AttrFlags::NODUPLICATE);
        self[inst].ty != Type::TOKEN && !(self[inst].opcode.is_call() && is_pinned())
    }
}
