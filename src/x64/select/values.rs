//! Where IR values are: in registers, in the frame, or at an address that the linker knows.

use cranelift_entity::EntityRef;

use super::Selector;
use crate::ir::{Align, GlobalId, Inst, Linkage, TlsModel, Type, Value};
use crate::x64::frame::STACK_ALIGN;
use crate::x64::machine::{Action, Address, Alu, Base, Class, Op, Operand, Part, RAX, RegSet, Source, VReg, Width};
use crate::x64::shape::{self, Shape};

/// Enough for any value that SSE2 code moves through memory often.
pub const SCRATCH_BYTES: u64 = 64;

impl Selector<'_> {
    /// Consecutive registers for a value. Returns the first.
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub(super) fn new_regs(&mut self, ty: Type) -> VReg {
        if let Shape::Scalar(part) = Shape::of(self.types, ty) {
            return self.machine.new_reg_for(part);
        }
        let first = VReg(self.machine.regs.len() as u32);
        for piece in shape::pieces(self.types, ty) {
            self.machine.new_reg_for(piece.part);
        }
        first
    }

    /// The first register of an instruction's result. Asking for it makes the instruction needed.
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub(super) fn request(&mut self, inst: Inst) -> VReg {
        if !self.tables.regs[inst.index()].exists() {
            self.tables.regs[inst.index()] = self.new_regs(self.func[inst].ty);
        }
        self.tables.regs[inst.index()]
    }

    /// Whether something that is already selected, or lies in another block, reads its result.
    #[inline]
    pub(super) fn is_needed(&self, inst: Inst) -> bool {
        self.tables.regs[inst.index()].exists() || self.survey.usage(inst).is_exported
    }

    /// As in LLVM, a call that falls back needs all its operands, even those that its code then leaves unread.
    pub(super) fn request_operands(&mut self, call: Inst) {
        for operand in self.func.operands(call).iter().filter_map(|operand| operand.as_inst()) {
            if !self.survey.usage(operand).is_slot {
                self.request(operand);
            }
        }
    }

    /// The first register of a parameter or an instruction other than a static `alloca`.
    #[inline]
    pub(super) fn held(&mut self, value: Value) -> Option<VReg> {
        match value.as_inst() {
            Some(inst) => (!self.survey.usage(inst).is_slot).then(|| self.request(inst)),
            None => Some(self.tables.params[value.as_param()? as usize]),
        }
    }

    /// Where among an aggregate's registers a member starts.
    pub(super) fn member_start(&self, aggregate: Type, indices: &[Value]) -> usize {
        shape::member_start(
            self.types,
            aggregate,
            indices.iter().filter_map(|&index| self.func.constants.unsigned(index)),
        )
    }

    /// The place of a static `alloca`. One that nothing asks for takes no room.
    #[inline]
    pub(super) fn slot(&mut self, alloca: Inst) -> Base {
        if !self.tables.regs[alloca.index()].exists() {
            self.tables.regs[alloca.index()] = VReg(self.machine.frame.slots.len() as u32);
            self.machine.new_slot(self.static_size(alloca), self.func[alloca].align());
            if self.prepared.guard == Some(alloca) {
                self.machine.frame.guard = Some(self.tables.regs[alloca.index()].0);
            }
        }
        Base::Slot(self.tables.regs[alloca.index()].0)
    }

    /// At least a byte, so that each has an address of its own.
    pub(super) fn static_size(&self, alloca: Inst) -> u64 {
        let count = self.func.operands(alloca).first().and_then(|&count| self.func.constants.unsigned(count));
        self.types.size(self.func[alloca].element_type()).saturating_mul(count.unwrap_or(1)).max(1)
    }

    /// Memory whose contents last only while one instruction is compiled.
    pub(super) fn scratch(&mut self, bytes: u64) -> Address {
        let base = match self.scratch_slot {
            _ if bytes > SCRATCH_BYTES => self.machine.new_slot(bytes, STACK_ALIGN),
            Some(slot) => slot,
            None => *self.scratch_slot.insert(self.machine.new_slot(SCRATCH_BYTES, STACK_ALIGN)),
        };
        Address::new(base, 0)
    }

    /// A new slot with more alignment than the frame has, in `dst`.
    pub(super) fn align_slot(&mut self, dst: VReg, size: u64, align: Align) {
        let Some(slack) = Address::displacement((align.bytes() - STACK_ALIGN.bytes()) as i64) else {
            return self.refuse(format!("an alignment of {} bytes is more than a stack frame can have", align.bytes()));
        };
        let slot = self.machine.new_slot(size.saturating_add(slack as u64), STACK_ALIGN);
        let end_of_slack = self.machine.compute(Op::Lea, Part::I64, Address::new(slot, slack));
        let mask = Operand::Imm(-(align.bytes() as i64));
        self.machine.binary(Op::Alu(Alu::And), Width::W64, dst, end_of_slack, mask);
    }

    /// How to reach a global. `None` for a thread-local.
    #[inline]
    pub(super) fn global_base(&self, id: GlobalId) -> Option<Base> {
        let global = &self.module.globals[id];
        // A weak symbol may be absent, and no offset from `rip` is sure to reach address 0.
        let is_near = global.is_dso_local() && global.linkage != Linkage::ExternWeak;
        global.thread_local.is_none().then_some(if is_near { Base::Symbol(id) } else { Base::Got(id) })
    }

    pub(super) fn find_thread_local(&mut self, dst: VReg, id: GlobalId) {
        let global = &self.module.globals[id];
        let in_executable = self.module.has_flag("PIE Level");
        let through_got = match global.thread_local {
            Some(TlsModel::LocalExec) => false,
            _ if in_executable => !global.is_dso_local(),
            Some(TlsModel::InitialExec) => true,
            _ => {
                let first_input = self.machine.inputs.len();
                let action = Action::FindThreadLocal(id);
                let call = self.machine.new_fixed(action, first_input, &[(dst, RAX)], RegSet::CALLER_SAVED);
                self.machine.frame.calls = true;
                return self.machine.control(Op::Fixed, call);
            }
        };
        self.machine.unary(Op::ThreadLocal { through_got }, Width::W64, dst, Address::new(Base::Symbol(id), 0));
    }

    /// Puts an integer, an address or an undefined value into a register, unless it is in one.
    #[inline]
    pub(super) fn materialize(&mut self, source: Source, class: Class) -> VReg {
        let op = match source {
            Operand::Reg(reg) => return reg,
            Operand::Mem(address) if !matches!(address.base, Base::Got(_)) => Op::Lea,
            _ => Op::Move,
        };
        self.machine.compute(op, Part { class, width: Width::W64 }, source)
    }

    /// A float or a vector.
    pub(super) fn load_bits(&mut self, bits: u128, part: Part) -> VReg {
        let source = match (part.class, bits) {
            (Class::Sse, 0) => Operand::Imm(0),
            (Class::Sse, u128::MAX) => Operand::Imm(-1),
            _ => self.machine.constant(bits, part.width).into(),
        };
        self.machine.compute(Op::Move, part, source)
    }
}
