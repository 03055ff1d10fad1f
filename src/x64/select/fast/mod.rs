//! The fast path: one instruction at a time, with no graph and no legalization.
//!
//! It accepts what LLVM 22's FastISel accepts on x86-64, and so it turns down some things that it could easily do. A
//! failed attempt returns the reason, and the caller drops what it emitted.

mod arithmetic;
mod calls;
mod control;
mod memory;
mod operands;

use super::Selector;
use crate::ir::{FloatKind, Inst, Opcode, Type, Value};
use crate::x64::code::Maker;
use crate::x64::machine::{Part, Width};
use crate::x64::miss::{Reason, Site};

type Attempt<T = ()> = Result<T, Reason>;

/// The types that fit one register, as the fast path tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Bool,
    /// Also pointers.
    Int(Width),
    /// `float` or `double`.
    Float(Width),
    Half,
    X87,
    Quad,
    /// Of 128 bits, with elements of this type.
    Vector(Type),
    Other,
}

impl Kind {
    #[inline]
    fn part(self) -> Option<Part> {
        Some(match self {
            Self::Bool => Part::I8,
            Self::Int(width) => Part::int(width),
            Self::Float(width) => Part::sse(width),
            Self::Half => Part::F16,
            Self::X87 => Part::F80,
            Self::Quad | Self::Vector(_) => Part::V128,
            Self::Other => return None,
        })
    }

    #[inline]
    fn of_scalar(ty: Type) -> Self {
        match (ty.float_kind(), ty.scalar_bits()) {
            (None, Some(1)) => Self::Bool,
            (None, Some(bits @ (8 | 16 | 32 | 64))) => Self::Int(Width::holding(bits)),
            (Some(FloatKind::Float), _) => Self::Float(Width::W32),
            (Some(FloatKind::Double), _) => Self::Float(Width::W64),
            (Some(FloatKind::Half), _) => Self::Half,
            (Some(FloatKind::X86Fp80), _) => Self::X87,
            (Some(FloatKind::Fp128), _) => Self::Quad,
            _ => Self::Other,
        }
    }
}

impl Selector<'_> {
    /// Selects the last of `insts`, and returns how many that dealt with, counting those dropped or folded.
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub(super) fn select_fast(&mut self, insts: &[Inst]) -> Result<usize, (Site, Reason)> {
        let (&inst, above) = insts.split_last().expect("there is an instruction left");
        if self.is_dead_or_folded(inst) {
            return Ok(1);
        }
        (self.machine.origin, self.machine.maker) = (self.func.origin(inst), Maker::Fast);
        let (start, first_new_reg) = (self.machine.insts.len(), self.machine.regs.len());
        match self.func[inst].opcode {
            Opcode::Call => self.fast_call(inst).map_err(|reason| (Site::Call, reason))?,
            Opcode::AtomicRmw if self.prepared.compared_updates.contains(&inst) => {
                return Err((Site::Call, Reason::ComparedUpdate));
            }
            opcode if opcode.is_terminator() => self.fast_terminator(inst)?,
            _ => self.fast_instruction(inst).map_err(|reason| (Site::Other, reason))?,
        }
        self.machine.insts[start..].reverse();

        let skipped = above.iter().rev().take_while(|&&inst| self.is_dead_or_folded(inst)).count();
        let next = above.len().checked_sub(skipped + 1).map(|index| above[index]);
        let is_folded = next.is_some_and(|next| {
            self.func[next].opcode == Opcode::Load
                && (self.fold_load(next, start, first_new_reg) || self.load_callee(next, inst))
        });
        Ok(1 + skipped + usize::from(is_folded))
    }

    #[inline]
    fn is_dead_or_folded(&self, inst: Inst) -> bool {
        let opcode = self.func[inst].opcode;
        if self.is_needed(inst) {
            return opcode == Opcode::Alloca && self.survey.usage(inst).is_slot;
        }
        !opcode.is_terminator() && !opcode.is_exception_pad() && !self.func.may_write_memory(self.module, inst)
    }

    #[inline]
    fn fast_instruction(&mut self, inst: Inst) -> Attempt {
        match self.func[inst].opcode {
            Opcode::Load => self.fast_load(inst),
            Opcode::Store => self.fast_store(inst),
            Opcode::GetElementPtr => self.fast_element_address(inst),
            Opcode::Alloca if self.is_allocated(inst) => Ok(()),
            Opcode::Alloca => Err(Reason::DynamicAlloca),
            Opcode::ICmp | Opcode::FCmp => self.fast_compare(inst),
            Opcode::Select => self.fast_select(inst),
            Opcode::ExtractValue => self.fast_extract(inst),
            Opcode::Freeze => self.fast_freeze(inst),
            Opcode::FNeg => self.fast_negate(inst),
            opcode @ (Opcode::AddrSpaceCast | Opcode::FRem) => Err(Reason::Opcode(opcode)),
            opcode if opcode.is_integer_binary() => self.fast_integer(inst),
            opcode if opcode.is_float_binary() => self.fast_float(inst),
            opcode if opcode.is_cast() => self.fast_cast(inst),
            opcode => Err(Reason::Opcode(opcode)),
        }
    }

    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    fn kind(&self, ty: Type) -> Kind {
        match self.types.as_vector(ty) {
            None => Kind::of_scalar(ty),
            Some((element, len)) => match Kind::of_scalar(element) {
                Kind::Int(lane) | Kind::Float(lane) if 128 / lane.bits() == len => Kind::Vector(element),
                _ => Kind::Other,
            },
        }
    }

    /// The instruction behind a value, if it is in this block and so can be folded.
    #[inline]
    fn local(&self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.func.block_of(inst) == Some(self.block))
    }
}
