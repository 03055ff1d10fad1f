//! One walk over a function before selection: how each value is used, and what needs expanding or refusing.
//!
//! Unreachable blocks are ignored from here on, and their uses don't count.

use cranelift_entity::EntityRef;

use super::{Refusal, prepare, shape};
use crate::analysis::Cfg;
use crate::ir::{Block, Function, Inst, Intrinsic, Module, Opcode, TailKind, Type, Value, ValueKind};
use crate::limits::VALUE_PARTS;
use crate::report::Origin;

const NO_INPUT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// Saturates.
    pub uses: u8,
    /// It is used by a phi or in another block.
    pub is_exported: bool,
    /// An `alloca` with a fixed place in the frame.
    pub is_slot: bool,
}

/// What a block hands to one phi of a successor.
#[derive(Clone, Copy, Debug)]
pub struct PhiInput {
    pub phi: Inst,
    pub value: Value,
    next: u32,
}

#[derive(Default)]
pub struct Survey {
    pub cfg: Cfg,
    pub used_params: Vec<bool>,
    pub needs_expansion: bool,
    pub starts_varargs: bool,
    pub has_must_tail_call: bool,
    /// The static `alloca`s that ask for more alignment than the stack has.
    pub over_aligned: Vec<Inst>,
    usages: Vec<Usage>,
    first_inputs: Vec<u32>,
    inputs: Vec<PhiInput>,
}

impl Survey {
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn take(&mut self, module: &Module, func: &Function) -> Result<(), Refusal> {
        self.cfg.compute(func);
        (self.needs_expansion, self.starts_varargs, self.has_must_tail_call) = (false, false, false);
        self.over_aligned.clear();
        self.inputs.clear();
        refill(&mut self.usages, func.inst_bound(), Usage::default());
        refill(&mut self.used_params, func.params.len(), false);
        refill(&mut self.first_inputs, func.block_bound(), NO_INPUT);
        let mut last_checked = Type::VOID;
        let mut check = |ty: Type, origin| {
            if ty == Type::VOID || ty == last_checked || ty.scalar_bits().is_some_and(|bits| bits <= 64) {
                return Ok(());
            }
            last_checked = ty;
            shape::check(&module.types, ty).map_err(|message| Refusal { origin, message })
        };
        let signature = module.types.signature(module.globals[func.global].value_type);
        for &ty in func.params.iter().chain(signature.map(|signature| &signature.result)) {
            check(ty, Origin::HEADER)?;
        }
        for &block in &func.layout {
            if self.cfg.is_reachable(block) {
                for &inst in func.insts(block) {
                    check(func[inst].ty, func.origin(inst))?;
                    self.visit(module, func, block, inst);
                }
            }
        }
        // A constant past the limit is one that the passes have read from, and no operand.
        for (id, ty, _) in func.constants.iter().filter(|entry| module.types.extent(entry.1).parts <= VALUE_PARTS) {
            check(ty, Origin::HEADER).map_err(|refusal| {
                let user = func.all_insts().find(|&inst| func.operands(inst).contains(&id.into()));
                Refusal { origin: user.map_or(Origin::HEADER, |inst| func.origin(inst)), ..refusal }
            })?;
        }
        Ok(())
    }

    #[inline]
    fn visit(&mut self, module: &Module, func: &Function, block: Block, inst: Inst) {
        let data = &func[inst];
        match data.opcode {
            Opcode::Phi => return self.visit_phi(func, inst),
            Opcode::Alloca => {
                let count = func.operands(inst).first();
                if block == func.entry() && count.is_none_or(|&count| func.constants.unsigned(count).is_some()) {
                    if data.align() > super::frame::STACK_ALIGN {
                        self.over_aligned.push(inst);
                    } else {
                        self.usages[inst.index()].is_slot = true;
                    }
                }
            }
            Opcode::Call => {
                self.has_must_tail_call |= data.tail_kind() == TailKind::MustTail;
                if let Some(intrinsic) = func.intrinsic(module, inst) {
                    self.starts_varargs |= intrinsic == Intrinsic::VaStart;
                    self.needs_expansion |= prepare::expands(intrinsic);
                }
            }
            Opcode::AtomicRmw | Opcode::CmpXchg => self.needs_expansion = true,
            Opcode::Store => self.needs_expansion |= data.is_atomic(),
            _ => self.needs_expansion |= prepare::is_long_division(&module.types, data),
        }
        for &operand in func.operands(inst) {
            self.count_use(operand, |used| func.block_of(used) != Some(block));
        }
    }

    fn visit_phi(&mut self, func: &Function, phi: Inst) {
        let mut has_dead_edge = false;
        for (value, from) in func.incoming(phi) {
            let next = self.first_inputs[from.index()];
            let is_repeated = self.inputs.get(next as usize).is_some_and(|last| last.phi == phi);
            has_dead_edge |= !self.cfg.is_reachable(from);
            if self.cfg.is_reachable(from) && !is_repeated {
                self.count_use(value, |_| true);
                self.first_inputs[from.index()] = self.inputs.len() as u32;
                self.inputs.push(PhiInput { phi, value, next });
            }
        }
        self.needs_expansion |= has_dead_edge && self.sole_input(func, phi).is_some();
    }

    /// The one value that a phi is left with once unreachable blocks are gone, if it had an entry for any of those.
    pub fn sole_input(&self, func: &Function, phi: Inst) -> Option<Value> {
        let mut live = func.incoming(phi).filter(|&(_, from)| self.cfg.is_reachable(from)).map(|(value, _)| value);
        let (has_lost_some, first) = (live.clone().count() < func.incoming(phi).len(), live.next()?);
        (has_lost_some && live.all(|value| value == first)).then_some(first)
    }

    #[inline]
    fn count_use(&mut self, value: Value, is_elsewhere: impl FnOnce(Inst) -> bool) {
        match value.kind() {
            ValueKind::Inst(inst) => {
                let usage = &mut self.usages[inst.index()];
                usage.uses = usage.uses.saturating_add(1);
                usage.is_exported |= is_elsewhere(inst);
            }
            ValueKind::Param(index) => self.used_params[index as usize] = true,
            _ => {}
        }
    }

    #[inline]
    pub fn usage(&self, inst: Inst) -> Usage {
        self.usages[inst.index()]
    }

    pub fn has_phis(&self) -> bool {
        !self.inputs.is_empty()
    }

    /// The inputs of the phis that are used. Those of one successor come together.
    #[inline]
    pub fn phi_inputs(&self, from: Block) -> impl Iterator<Item = PhiInput> {
        let at = |index: u32| self.inputs.get(index as usize).copied();
        std::iter::successors(at(self.first_inputs[from.index()]), move |input| at(input.next))
            .filter(|input| self.usage(input.phi).uses > 0)
    }
}

pub fn refill<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}
