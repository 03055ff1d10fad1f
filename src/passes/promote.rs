//! Moves local variables from stack slots into SSA values.
//!
//! A slot qualifies if it is only loaded and stored whole, as one type, with no volatile or atomic access.

use cranelift_entity::EntityRef;

use super::flow::{Level, refill};
use super::ssa::{Ssa, Variable};
use super::{Context, Tools};
use crate::ir::{AttrFlags, Block, Function, Inst, Intrinsic, Module, Opcode, Replacements, Type, Value};
use crate::report::Counter;

pub static SLOTS: Counter = Counter::new("promote.slots", "Stack slots that became SSA values.");
pub static KEPT: Counter =
    Counter::new("promote.kept", "Stack slots that stay, as they are not just loaded and stored.");
pub static ACCESSES: Counter = Counter::new("promote.accesses", "Loads and stores of promoted slots that are gone.");
pub static PHIS: Counter = Counter::new("promote.phis", "Phis placed where a promoted variable's values meet.");
pub static COUNTERS: &[&Counter] = &[&SLOTS, &KEPT, &ACCESSES, &PHIS];

/// Promoting a pointer to a slot can free that slot in turn. This many levels are followed.
const ROUNDS: usize = 3;

#[derive(Default)]
pub struct Promoter {
    /// For each `alloca` of the entry block, its index in `slots`.
    numbers: Vec<u32>,
    slots: Vec<Slot>,
    /// The slots that the current block stores to.
    written: Vec<usize>,
    /// The loads whose value comes from another block.
    loads: Vec<Inst>,
    kept: Vec<Inst>,
}

struct Slot {
    alloca: Inst,
    ty: Option<Type>,
    escapes: bool,
    /// Its address is stored into this other slot.
    held_by: Option<usize>,
    stores: u32,
    variable: Variable,
    /// What it is known to hold at the current point of a block.
    content: Option<(Block, Value)>,
    last_written: Option<Block>,
}

impl Promoter {
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn run(&mut self, func: &mut Function, cx: &mut Context, tools: &mut Tools) -> bool {
        let Tools { flow, ssa, replacements, .. } = tools;
        let mut changed = false;
        for _ in 0..ROUNDS {
            self.find_slots(func, cx.module);
            if self.slots.iter().all(|slot| slot.escapes) {
                break;
            }
            changed = true;
            ssa.clear();
            for slot in self.slots.iter_mut().filter(|slot| !slot.escapes) {
                slot.variable = ssa.declare(slot.ty.unwrap_or_default(), slot.alloca);
                cx.tally.count(&SLOTS, func.origin(slot.alloca));
            }
            flow.require(func, Level::Cfg);
            for position in 0..func.layout.len() {
                let block = func.layout[position];
                self.remove_accesses(func, cx, block, flow.cfg.is_reachable(block), ssa, replacements);
            }
            for (load, &value) in std::iter::zip(self.loads.drain(..), ssa.solve(func, flow)) {
                replacements.set(load, value);
            }
            self.kept.clear();
            ssa.place_phis(func, replacements, |phi| self.kept.push(phi));
            self.kept.iter().for_each(|&phi| cx.tally.count(&PHIS, func.origin(phi)));
            replacements.apply(func);
            if !self.slots.iter().any(|slot| slot.held_by.is_some_and(|holder| !self.slots[holder].escapes)) {
                break;
            }
        }
        for slot in self.slots.iter().filter(|slot| slot.escapes) {
            cx.tally.count(&KEPT, func.origin(slot.alloca));
        }
        changed
    }

    #[inline]
    fn slot_of(&self, value: Value) -> Option<usize> {
        Some(*self.numbers.get(value.as_inst()?.index())? as usize).filter(|&number| number < self.slots.len())
    }

    fn find_slots(&mut self, func: &Function, module: &Module) {
        self.slots.clear();
        let is_single = |alloca| func.operands(alloca).iter().all(|&count| func.constants.unsigned(count) == Some(1));
        let allocas = || func.insts(func.entry()).iter().filter(|&&inst| func[inst].opcode == Opcode::Alloca);
        let Some(last) = allocas().max() else { return };
        refill(&mut self.numbers, last.index() + 1, u32::MAX);
        for &alloca in allocas() {
            self.numbers[alloca.index()] = self.slots.len() as u32;
            let (escapes, content, last_written) = (!is_single(alloca), None, None);
            self.slots.push(Slot {
                alloca,
                ty: None,
                escapes,
                held_by: None,
                stores: 0,
                variable: 0,
                content,
                last_written,
            });
        }
        let mut returns_twice = false;
        for &block in &func.layout {
            for &inst in func.insts(block) {
                self.note_uses(func, module, inst);
                returns_twice |=
                    func[inst].opcode.is_call() && func.call_flags(module, inst).contains(AttrFlags::RETURNS_TWICE);
            }
        }
        for slot in &mut self.slots {
            let (types, allocated) = (&module.types, func[slot.alloca].element_type());
            let fits =
                |ty| ty == allocated || types.layout(ty).is_some_and(|it| it.store_size <= types.size(allocated));
            // After `longjmp`, a slot holds what was last stored, on a path that the graph does not show.
            slot.escapes |= !slot.ty.is_none_or(fits) || (returns_twice && slot.stores > 1);
        }
    }

    #[inline]
    fn note_uses(&mut self, func: &Function, module: &Module, inst: Inst) {
        let (data, operands) = (&func[inst], func.operands(inst));
        for (index, &operand) in operands.iter().enumerate() {
            let Some(number) = self.slot_of(operand) else { continue };
            let ty = match (data.opcode, index) {
                (Opcode::Load, 0) if data.is_simple() => data.ty,
                (Opcode::Store, 1) if data.is_simple() => func.type_of(operands[0]),
                (Opcode::Call, _) if is_lifetime_marker(func, module, inst) => continue,
                (opcode, _) => {
                    self.slots[number].escapes = true;
                    self.slots[number].held_by = (opcode == Opcode::Store).then(|| self.slot_of(operands[1])).flatten();
                    continue;
                }
            };
            let slot = &mut self.slots[number];
            slot.escapes |= *slot.ty.get_or_insert(ty) != ty;
            slot.stores += index as u32;
        }
    }

    /// Forwards values within the block, and leaves what crosses its borders to `ssa`.
    fn remove_accesses(
        &mut self,
        func: &mut Function,
        cx: &mut Context,
        block: Block,
        is_reachable: bool,
        ssa: &mut Ssa,
        replacements: &mut Replacements,
    ) {
        self.kept.clear();
        let mut accesses = 0;
        for index in 0..func.insts(block).len() {
            let inst = func.insts(block)[index];
            let (opcode, operands) = (func[inst].opcode, func.operands(inst));
            let address = match opcode {
                Opcode::Alloca => Some(inst.into()),
                Opcode::Load | Opcode::Store | Opcode::Call => operands.last().copied(),
                _ => None,
            };
            let Some(number) = address.and_then(|it| self.slot_of(it)).filter(|&it| !self.slots[it].escapes) else {
                self.kept.push(inst);
                continue;
            };
            let slot = &mut self.slots[number];
            match (opcode, slot.content) {
                (Opcode::Alloca | Opcode::Call, _) => continue,
                (Opcode::Load, _) if !is_reachable => {
                    replacements.set(inst, func.constants.undef(func[inst].ty));
                }
                (Opcode::Load, Some((known_in, value))) if known_in == block => {
                    replacements.set(inst, value);
                }
                (Opcode::Load, _) => {
                    slot.content = Some((block, inst.into()));
                    ssa.read(slot.variable, block, false);
                    self.loads.push(inst);
                }
                _ => {
                    slot.content = Some((block, operands[0]));
                    if is_reachable && slot.last_written.replace(block) != Some(block) {
                        self.written.push(number);
                    }
                }
            }
            accesses += 1;
            cx.tally.site(&ACCESSES, func.origin(inst));
        }
        for slot in self.written.drain(..).map(|number| &self.slots[number]) {
            slot.content.into_iter().for_each(|(_, value)| ssa.write(slot.variable, block, value));
        }
        if self.kept.len() < func.insts(block).len() {
            cx.tally.add(&ACCESSES, accesses);
            func.set_insts(block, &self.kept);
        }
    }
}

fn is_lifetime_marker(func: &Function, module: &Module, call: Inst) -> bool {
    let is_marker = matches!(func.intrinsic(module, call), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd));
    is_marker && func.call_site(call).bundles.is_empty()
}
