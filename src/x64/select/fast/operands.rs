//! Values as operands: registers, immediates and addresses.

use super::{Attempt, Kind};
use crate::ir::image::{self, Imager, Scalar, Symbol};
use crate::ir::{Constant, Inst, Opcode, Value, ValueKind};
use crate::x64::machine::{Address, Alu, Base, Class, Op, Operand, Part, Source, VReg, Width};
use crate::x64::miss::Reason;
use crate::x64::select::Selector;
use crate::x64::select::indices::{Step, is_scale, steps};
use crate::x64::select::operations::immediate;

/// How many `getelementptr`s in a row fold into one address.
const FOLDING_DEPTH: u32 = 4;

impl Selector<'_> {
    /// A value of a type that fits one register.
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub(super) fn source(&mut self, value: Value) -> Attempt<Source> {
        match value.kind() {
            ValueKind::Inst(inst) if self.survey.usage(inst).is_slot => Ok(Address::new(self.slot(inst), 0).into()),
            ValueKind::Inst(inst) => Ok(self.request(inst).into()),
            ValueKind::Param(index) => Ok(self.tables.params[index as usize].into()),
            ValueKind::SmallInt(ty, number) => {
                Ok(Operand::Imm((number as u64 & u64::MAX >> (64 - ty.int_bits().unwrap_or(64))) as i64))
            }
            ValueKind::Global(id) => Ok(Address::new(self.global_base(id).ok_or(Reason::ThreadLocal)?, 0).into()),
            ValueKind::Constant(_) | ValueKind::Block(_) => self.pooled_source(value),
        }
    }

    fn pooled_source(&mut self, value: Value) -> Attempt<Source> {
        let (constants, ty) = (&self.func.constants, self.func.type_of(value));
        let (kind, unfit) = (self.kind(ty), Reason::Constant(ty));
        match (kind, constants.get(value)) {
            (Kind::Other, _) => return Err(unfit),
            (Kind::Bool, _) => {}
            (_, Some(Constant::Undef | Constant::Poison)) => return Ok(Operand::None),
            (Kind::Half, Some(Constant::Float(0))) | (Kind::Int(_) | Kind::Float(_), _) => {}
            _ => return Err(unfit),
        }
        match (Imager { types: self.types, constants }.scalar(value), kind.part()) {
            (Ok(Scalar::Number(bits)), Some(part)) if part.class == Class::Sse => Ok(self.load_bits(bits, part).into()),
            (Ok(Scalar::Number(number)), _) => Ok(Operand::Imm(number as i64)),
            (Ok(Scalar::Address { address: image::Address { symbol, minus: None, addend }, bits }), Some(part))
                if part.class == Class::Int && kind != Kind::Bool && bits >= part.width.bits() =>
            {
                let Symbol::Global(id) = symbol else { return Err(Reason::BlockAddress) };
                let start = Address::new(self.global_base(id).ok_or(Reason::ThreadLocal)?, 0);
                if addend == 0 {
                    return Ok(start.into());
                }
                let start = self.pointed_to(start.into());
                Ok(match self.add_offset(start, addend) {
                    address if address.base.is_rip_relative() => address.into(),
                    address => self.machine.compute(Op::Lea, Part::I64, address).into(),
                })
            }
            _ => Err(unfit),
        }
    }

    #[inline]
    pub(super) fn reg(&mut self, value: Value) -> Attempt<VReg> {
        match self.source(value)? {
            Operand::Reg(reg) => Ok(reg),
            source => {
                let part = self.kind(self.func.type_of(value)).part().unwrap_or(Part::I64);
                Ok(self.materialize(source, part.class))
            }
        }
    }

    /// An integer as an immediate of this width, or else in a register.
    #[inline]
    pub(super) fn reg_or_immediate(&mut self, value: Value, width: Width) -> Attempt<Operand> {
        let source = self.source(value)?;
        let fitting = if let Operand::Imm(number) = source { immediate(number, width) } else { None };
        Ok(fitting.unwrap_or_else(|| self.materialize(source, Class::Int).into()))
    }

    /// The memory that a pointer points to.
    #[inline]
    pub(super) fn address(&mut self, pointer: Value) -> Attempt<Address> {
        self.address_within(pointer, FOLDING_DEPTH)
    }

    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    fn address_within(&mut self, pointer: Value, depth: u32) -> Attempt<Address> {
        match self.local(pointer).filter(|&inst| self.func[inst].opcode == Opcode::GetElementPtr) {
            Some(element) if depth > 0 && self.is_worth_folding(element) => self.indexed(element, depth - 1),
            _ => {
                let source = self.source(pointer)?;
                Ok(self.pointed_to(source))
            }
        }
    }

    #[inline]
    fn pointed_to(&mut self, pointer: Source) -> Address {
        match pointer {
            Operand::Mem(address) if !matches!(address.base, Base::Got(_)) => address,
            _ => Address::at(self.materialize(pointer, Class::Int)),
        }
    }

    /// Folding repeats the work at each use, so it must be free or have one use.
    fn is_worth_folding(&self, element: Inst) -> bool {
        let (func, indices) = (self.func, &self.func.operands(element)[1..]);
        let is_only_use = self.survey.usage(element).uses == 1;
        let mut free_indices = usize::from(!self.is_needed(element));
        indices.iter().all(|&index| {
            matches!(self.kind(func.type_of(index)), Kind::Int(_)) || func.constants.signed(index).is_some()
        }) && (is_only_use
            || steps(self.types, &func.constants, func[element].element_type(), indices).all(|step| match step {
                Step::Offset(_) => true,
                Step::Scaled(index, factor) => {
                    std::mem::take(&mut free_indices) == 1
                        && is_scale(factor)
                        && func.type_of(index).int_bits() == Some(64)
                }
            }))
    }

    /// The address that a `getelementptr` computes.
    #[cfg_attr(hot_paths, optimize(speed))]
    pub(super) fn indexed(&mut self, element: Inst, depth: u32) -> Attempt<Address> {
        let (func, operands) = (self.func, self.func.operands(element));
        let mut address = self.address_within(operands[0], depth)?;
        for step in steps(self.types, &func.constants, func[element].element_type(), &operands[1..]) {
            address = match step {
                Step::Offset(offset) => self.add_offset(address, offset),
                Step::Scaled(index, factor) => self.add_index(address, index, factor)?,
            };
        }
        Ok(address)
    }

    #[inline]
    fn add_offset(&mut self, address: Address, offset: i64) -> Address {
        if let Some(offset) = Address::displacement(offset.wrapping_add(address.offset.into())) {
            return Address { offset, ..address };
        }
        let (start, offset) = (self.address_in_reg(address), self.materialize(Operand::Imm(offset), Class::Int));
        Address::at(self.machine.combine(Op::Alu(Alu::Add), Width::W64, start, offset))
    }

    fn add_index(&mut self, mut address: Address, index: Value, factor: u64) -> Attempt<Address> {
        let ty = self.func.type_of(index);
        let Kind::Int(width) = self.kind(ty) else { return Err(Reason::Index(ty)) };
        let mut index = self.reg(index)?;
        if width != Width::W64 {
            index = self.machine.compute(Op::SignExtend(width), Part::I64, index);
        }
        // Such as 24: `lea` does the 3, and the address the 8.
        let scale_log2 = factor.trailing_zeros().min(3);
        let (rest, scaled) = ((factor >> scale_log2) as i64, index);
        if rest != 1 {
            index = self.machine.new_reg(Class::Int);
            if i32::try_from(rest).is_ok() {
                self.multiply_by_constant(index, Width::W64, scaled, rest);
            } else {
                let rest = self.materialize(Operand::Imm(rest), Class::Int);
                self.machine.binary(Op::Multiply, Width::W64, index, rest, scaled);
            }
        }
        if address.index.exists() || address.base.is_rip_relative() {
            address = Address::at(self.address_in_reg(address));
        }
        Ok(Address { index, scale_log2: scale_log2 as u8, ..address })
    }

    pub(super) fn address_in_reg(&mut self, address: Address) -> VReg {
        match address.base {
            Base::Reg(base) if address == Address::at(base) => base,
            _ => self.machine.compute(Op::Lea, Part::I64, address),
        }
    }
}
