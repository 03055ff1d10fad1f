//! Instructions that compute, in the two-address forms that x86 has.

use super::Encoder;
use super::assembler::{Memory, Rm};
use crate::x64::allocate::Home;
use crate::x64::code::{RelocationKind, Target};
use crate::x64::machine::{
    Address, Alu, Base, Class, Cond, FS_PREFIX, MachineInst, Op, Operand, Part, R10, R11, RCX, RSP, Reg, Shift, Sse,
    Traits, VReg, Width,
};

/// The x87 rounding-control bits that mean "toward zero".
const TRUNCATE: i32 = 0xc00;

impl Encoder<'_> {
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub(super) fn operation(&mut self, inst: &MachineInst) {
        let &MachineInst { width, dst, reg, imm, .. } = inst;
        match inst.op {
            Op::Move => self.move_value(inst),
            Op::Store => self.store(inst),
            Op::Lea => self.with_rm(inst, |asm, dst, rm| asm.lea(width, dst, rm)),
            Op::ZeroExtend(from) => self.with_rm(inst, |asm, dst, rm| asm.zero_extend(from, dst, rm)),
            Op::SignExtend(from) => self.with_rm(inst, |asm, dst, rm| asm.sign_extend(from, width, dst, rm)),
            Op::Alu(op) => self.alu(op, inst),
            Op::AluInPlace(op) | Op::Locked(op) => {
                let (rm, value) = (self.rm(inst.rm), reg.exists().then(|| self.read(reg)));
                if inst.op == Op::Locked(op) {
                    self.asm.lock();
                }
                match value {
                    Some(reg) => self.asm.alu_in_place(op, width, rm, reg),
                    None => self.asm.alu_immediate(op, width, rm, imm),
                }
            }
            Op::Compare => self.compare(inst),
            Op::Test => {
                let rm = self.rm(inst.rm);
                match reg.exists().then(|| self.read(reg)) {
                    Some(reg) => self.asm.test(width, rm, reg),
                    None => self.asm.test_immediate(width, rm, imm),
                }
            }
            Op::Multiply if reg.exists() => self.two_address(inst, |asm, dst, rm| asm.multiply(width, dst, rm)),
            Op::Multiply => self.with_rm(inst, |asm, dst, rm| asm.multiply_immediate(width, dst, rm, imm)),
            Op::Shift(op) => self.shift(op, inst),
            Op::FunnelRight => {
                let Operand::Reg(high) = inst.rm else { unreachable!("both halves are registers") };
                let high = self.read_through(high, R11);
                self.in_place(inst, high.into(), |asm, low| asm.funnel_right(width, low, high, imm as u8));
            }
            Op::Unary(op) => self.in_place(inst, RSP.into(), |asm, reg| asm.unary(op, width, reg)),
            Op::ScanBits { reverse } => self.with_rm(inst, |asm, dst, rm| asm.scan_bits(reverse, width, dst, rm)),
            Op::Set(cond) => {
                let target = self.target(dst);
                self.asm.set(cond, target.into());
                self.write(dst, target);
            }
            Op::Select(cond) => self.select(cond, inst),
            Op::Exchange => self.two_address(inst, |asm, reg, rm| asm.exchange(width, rm, reg)),
            Op::ExchangeAdd => self.two_address(inst, |asm, reg, rm| asm.exchange_add(width, rm, reg)),
            Op::Touch(op) => {
                let memory = self.rm(inst.rm);
                self.asm.touch(op, memory);
            }
            Op::Plain(op) => self.asm.plain(op),
            Op::Sse(op) => self.sse(op, inst),
            Op::SseShift(op) => self.in_place(inst, RSP.into(), |asm, reg| asm.sse_shift(op, reg, imm)),
            Op::X87(op) => {
                self.x87_push(reg.into());
                if inst.rm != Operand::None {
                    self.x87_push(inst.rm);
                }
                self.asm.x87(op);
                self.x87_pop(dst.into());
            }
            Op::X87Push { integer } => {
                let memory = self.rm(inst.rm);
                self.asm.x87_transfer(false, integer, width, memory);
            }
            Op::X87Pop { integer: true } => self.x87_truncate(inst.rm),
            Op::X87Pop { integer: false } => {
                let memory = self.rm(if dst.exists() { dst.into() } else { inst.rm });
                self.asm.x87_transfer(true, false, width, memory);
            }
            Op::Allocate => self.allocate(inst),
            Op::ReadStackPointer => self.write(dst, RSP),
            Op::WriteStackPointer => self.asm.load(Width::W64, RSP, self.rm_of(self.home(reg))),
            Op::ThreadLocal { through_got } => self.thread_local(inst, through_got),
            Op::JumpIndirect => {
                let rm = self.rm(inst.rm);
                self.asm.call_indirect(rm, true);
            }
            Op::JumpTable => self.jump_table(inst),
            Op::Block | Op::Label | Op::Jump | Op::Branch(_) | Op::Fixed => unreachable!("control is encoded apart"),
        }
    }

    /// `dst = op rm`
    #[inline]
    fn with_rm(&mut self, inst: &MachineInst, emit: impl FnOnce(&mut super::Assembler, Reg, Rm)) {
        let rm = self.rm(inst.rm);
        let target = self.target(inst.dst);
        emit(&mut self.asm, target, rm);
        self.write(inst.dst, target);
    }

    /// `dst = op reg`, in a register that `keep` doesn't need.
    #[inline]
    fn in_place(&mut self, inst: &MachineInst, keep: Rm, emit: impl FnOnce(&mut super::Assembler, Reg)) {
        let (from, mut target) = (self.home(inst.reg), self.target(inst.dst));
        if from != Home::Reg(target) {
            if keep.mentions(target) {
                target = self.scratch(inst.dst);
            }
            let part = match self.machine.class(inst.dst) {
                Class::Int => Part::int(inst.width.at_least_32()),
                class => Part::whole(class),
            };
            self.copy_part(Home::Reg(target), from, part);
        }
        emit(&mut self.asm, target);
        self.write(inst.dst, target);
    }

    /// `dst = reg op rm`
    #[inline]
    fn two_address(&mut self, inst: &MachineInst, emit: impl FnOnce(&mut super::Assembler, Reg, Rm)) {
        let rm = self.rm(inst.rm);
        let (first, target) = (self.rm_of(self.home(inst.reg)), self.target(inst.dst));
        if rm.mentions(target) && first != Rm::Reg(target) && inst.is_commutative() {
            if rm != Rm::Reg(target) {
                self.asm.load(inst.width, target, rm);
            }
            emit(&mut self.asm, target, first);
        } else {
            self.in_place(inst, rm, |asm, reg| emit(asm, reg, rm));
        }
    }

    #[inline]
    fn move_value(&mut self, inst: &MachineInst) {
        let class = self.machine.class(inst.dst);
        match inst.rm {
            Operand::None => {}
            Operand::Reg(from) if self.machine.class(from) == class => {
                self.copy(self.home(inst.dst), self.home(from), class)
            }
            Operand::Imm(_) if class == Class::Int => self.load_constant(self.home(inst.dst), inst.rm),
            Operand::Imm(all_bits) => {
                let target = self.target(inst.dst);
                let op = if all_bits == 0 { Sse::Pxor } else { Sse::Pcmpeqd };
                self.asm.sse(op, Width::W128, target, target.into(), 0);
                self.write(inst.dst, target);
            }
            _ if class == Class::X87 => {
                self.x87_push(inst.rm);
                self.x87_pop(inst.dst.into());
            }
            _ => self.with_rm(inst, |asm, dst, rm| asm.load(inst.width, dst, rm)),
        }
    }

    #[inline]
    fn store(&mut self, inst: &MachineInst) {
        if inst.width == Width::W80 {
            self.x87_push(inst.reg.into());
            return self.x87_pop(inst.rm);
        }
        let memory = self.rm(inst.rm);
        if !inst.reg.exists() {
            return self.asm.store_immediate(inst.width, memory, inst.imm);
        }
        let mut reg = self.read(inst.reg);
        if inst.width == Width::W16 && reg.is_xmm() {
            self.asm.load(Width::W32, R10, reg.into());
            reg = R10;
        }
        self.asm.store(inst.width, memory, reg);
    }

    #[inline]
    fn alu(&mut self, op: Alu, inst: &MachineInst) {
        let (from, to, width) = (self.home(inst.reg), self.home(inst.dst), inst.width);
        if let (Home::Reg(base), Home::Reg(target), Alu::Add | Alu::Sub, 0) = (from, to, op, inst.imm)
            && base != target
            && width >= Width::W32
        {
            let sum = Memory { base: Some(base), index: None, scale_log2: 0, segment: 0, offset: 0 };
            match inst.rm {
                Operand::Imm(value) => {
                    if let Ok(offset) = i32::try_from(if op == Alu::Sub { -value } else { value }) {
                        return self.asm.lea(width, target, Rm::Mem(Memory { offset, ..sum }));
                    }
                }
                Operand::Reg(other) if op == Alu::Add => match self.home(other) {
                    Home::Reg(index) if index != target => {
                        return self.asm.lea(width, target, Rm::Mem(Memory { index: Some(index), ..sum }));
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        match inst.rm {
            // A narrower operation would leave the slot's upper half as it was, where a register's is cleared.
            Operand::Imm(value) if from == to && width == Width::W64 => {
                self.asm.alu_immediate(op, width, self.rm_of(to), value as i32);
            }
            Operand::Imm(value) => {
                self.in_place(inst, RSP.into(), |asm, reg| asm.alu_immediate(op, width, reg.into(), value as i32));
            }
            _ => self.two_address(inst, |asm, reg, rm| asm.alu(op, width, reg, rm)),
        }
    }

    #[inline]
    fn compare(&mut self, inst: &MachineInst) {
        if inst.width == Width::W80 {
            self.x87_push(inst.rm);
            self.x87_push(inst.reg.into());
            return self.asm.x87_compare();
        }
        let rm = self.rm(inst.rm);
        if !inst.reg.exists() {
            return match rm {
                Rm::Reg(reg) if inst.imm == 0 => self.asm.test(inst.width, rm, reg),
                _ => self.asm.alu_immediate(Alu::Cmp, inst.width, rm, inst.imm),
            };
        }
        match (self.rm_of(self.home(inst.reg)), rm) {
            (slot @ Rm::Mem(_), Rm::Reg(reg)) if !reg.is_xmm() => {
                self.asm.alu_in_place(Alu::Cmp, inst.width, slot, reg)
            }
            _ => match self.read(inst.reg) {
                reg if reg.is_xmm() => self.asm.compare_floats(inst.width, reg, rm),
                reg => self.asm.alu(Alu::Cmp, inst.width, reg, rm),
            },
        }
    }

    fn shift(&mut self, op: Shift, inst: &MachineInst) {
        let Operand::Reg(count) = inst.rm else {
            let Operand::Imm(count) = inst.rm else { unreachable!("a count is a register or an immediate") };
            if let (Home::Reg(from), Home::Reg(to), Shift::Shl, 1..=3) =
                (self.home(inst.reg), self.home(inst.dst), op, count)
                && from != to
            {
                let (base, scale_log2) = if count == 1 { (Some(from), 0) } else { (None, count as u8) };
                let scaled = Memory { base, index: Some(from), scale_log2, segment: 0, offset: 0 };
                return self.asm.lea(inst.width.at_least_32(), to, Rm::Mem(scaled));
            }
            return self
                .in_place(inst, RSP.into(), |asm, reg| asm.shift(op, inst.width, reg.into(), Some(count as u8)));
        };
        let target = Some(self.target(inst.dst)).filter(|&target| target != RCX).unwrap_or(R10);
        self.plan_move(Home::Reg(target), inst.reg.into());
        self.plan_move(Home::Reg(RCX), count.into());
        self.make_moves();
        self.asm.shift(op, inst.width, target.into(), None);
        self.write(inst.dst, target);
    }

    fn select(&mut self, cond: Cond, inst: &MachineInst) {
        let (class, home) = (self.machine.class(inst.dst), self.home(inst.dst));
        let (cond, inst) = match inst.rm {
            Operand::Reg(chosen) if self.home(chosen) == home => {
                (cond.inverse(), MachineInst { reg: chosen, rm: inst.reg.into(), ..*inst })
            }
            _ => (cond, *inst),
        };
        match inst.rm {
            Operand::Reg(chosen) if class != Class::Int => {
                let end = self.new_label();
                self.copy(home, self.home(inst.reg), class);
                self.asm.jump(Some(cond.inverse()), end);
                self.copy(home, self.home(chosen), class);
                self.bind(end);
            }
            _ => self.two_address(&inst, |asm, reg, rm| asm.move_if(cond, inst.width, reg, rm)),
        }
    }

    fn sse(&mut self, op: Sse, inst: &MachineInst) {
        let &MachineInst { width, imm, .. } = inst;
        match inst.rm {
            _ if op.is(Traits::BINARY) => self.two_address(inst, |asm, reg, rm| asm.sse(op, width, reg, rm, imm)),
            Operand::Reg(value) if op.is(Traits::REGISTER) => {
                let (from, target) = (self.read_through(value, Reg::xmm(14)), self.target(inst.dst));
                self.asm.sse(op, width, target, from.into(), imm);
                self.write(inst.dst, target);
            }
            _ => self.with_rm(inst, |asm, dst, rm| {
                if op.is(Traits::MERGES) && rm != Rm::Reg(dst) {
                    asm.sse(Sse::Pxor, Width::W128, dst, dst.into(), 0);
                }
                asm.sse(op, width, dst, rm, imm);
            }),
        }
    }

    fn x87_push(&mut self, operand: Operand) {
        let memory = self.rm(operand);
        self.asm.x87_transfer(false, false, Width::W80, memory);
    }

    fn x87_pop(&mut self, operand: Operand) {
        let memory = self.rm(operand);
        self.asm.x87_transfer(true, false, Width::W80, memory);
    }

    /// Before SSE3 the only store of an integer rounds as the control word says, so that changes for a moment.
    fn x87_truncate(&mut self, operand: Operand) {
        let result = self.rm(operand);
        let (old, new) = (result.plus(8), result.plus(10));
        self.asm.x87_control_word(true, old);
        self.asm.load(Width::W16, R10, old);
        self.asm.alu_immediate(Alu::Or, Width::W32, R10.into(), TRUNCATE);
        self.asm.store(Width::W16, new, R10);
        self.asm.x87_control_word(false, new);
        self.asm.x87_transfer(true, true, Width::W64, result);
        self.asm.x87_control_word(false, old);
    }

    fn thread_local(&mut self, inst: &MachineInst, through_got: bool) {
        let Operand::Mem(Address { base: Base::Symbol(global), .. }) = inst.rm else {
            unreachable!("it names a symbol")
        };
        let (symbol, target) = (Target::Global(global), self.target(inst.dst));
        let thread_pointer = Memory { base: None, index: None, scale_log2: 0, segment: FS_PREFIX, offset: 0 };
        self.asm.load(Width::W64, target, Rm::Mem(thread_pointer));
        if through_got {
            self.asm.alu(Alu::Add, Width::W64, target, Rm::Symbol(symbol, RelocationKind::GotTpOff, 0));
        } else {
            self.asm.add_thread_offset(target, symbol);
        }
        self.write(inst.dst, target);
    }

    fn jump_table(&mut self, inst: &MachineInst) {
        let (index, table): (VReg, u32) = (inst.reg, self.machine.tables[inst.imm as usize].0);
        let index = Some(self.read(index));
        self.asm.lea(Width::W64, R11, Rm::Symbol(Target::Data, RelocationKind::Pc32, table as i32));
        let entry = Memory { base: Some(R11), index, scale_log2: 2, segment: 0, offset: 0 };
        self.asm.sign_extend(Width::W32, Width::W64, R10, Rm::Mem(entry));
        self.asm.alu(Alu::Add, Width::W64, R10, R11.into());
        self.asm.call_indirect(R10.into(), true);
    }
}
