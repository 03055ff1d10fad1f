//! Finds an existing value, or a constant, that an operation is equal to. It never makes an instruction.
//!
//! `fold` and the unroll simulation share it. The simulation must fold what LLVM's instruction simplifier folds, so
//! these rules keep within that one's reach; those that go further are in `fold`.

use crate::analysis::Bounds;
use crate::analysis::evolution::constant_offset;
use crate::ir::evaluate::{self, word};
use crate::ir::{Constant, Flags, Function, InstData, Module, Opcode, Predicate, Type, Value};

use super::unroll::Rule;

/// How many `getelementptr`s are followed back. Unrolling a walk over an array leaves one for each iteration.
const LONGEST_CHAIN: usize = 64;

/// What the operation of `data` gives for these operands, which need not be those of any instruction.
#[inline]
#[cfg_attr(hot_paths, optimize(speed))]
pub fn simplify(module: &Module, func: &mut Function, data: &InstData, operands: &[Value]) -> Option<(Value, Rule)> {
    if operands.iter().all(|operand| operand.is_constant())
        && let Some(result) = evaluate::fold(&module.types, &mut func.constants, data, operands)
    {
        return Some((result, Rule::Constants));
    }
    let rules = Rules { module, func, data };
    let (outcome, rule) = match *operands {
        [left, right] if data.opcode == Opcode::ICmp => rules.compare(data.predicate(), left, right)?,
        [left, right] if data.opcode.is_integer_binary() || data.opcode.is_float_binary() => {
            let is_swapped = data.opcode.is_commutative() && left.is_constant();
            let (left, right) = if is_swapped { (right, left) } else { (left, right) };
            match rules.identity(left, right) {
                Some(outcome) => (outcome, Rule::Identity),
                None => (rules.known_bits(left, right)?, Rule::KnownBits),
            }
        }
        [value] if data.opcode.is_cast() => (Outcome::Same(rules.round_trip(value)?), Rule::Identity),
        _ => return None,
    };
    match outcome {
        Outcome::Same(value) => Some((value, rule)),
        // A vector constant would miss the fast path.
        Outcome::Int(value) => data.ty.is_int().then(|| (func.constants.int(data.ty, value), rule)),
    }
}

/// A pointer without the constant offsets that were added to it, and their sum.
pub(super) fn base_and_offset(module: &Module, func: &Function, address: Value) -> Option<(Value, i64)> {
    let step_back = |&(address, offset): &(Value, i64)| {
        let (operands, ty) = computed_by(func, Opcode::GetElementPtr, address)?;
        let ty = address.as_inst().map_or(ty, |inst| func[inst].element_type());
        Some((operands[0], offset.wrapping_add(constant_offset(&module.types, func, ty, &operands[1..])?)))
    };
    let start = (func.type_of(address) == Type::PTR).then_some((address, 0));
    std::iter::successors(start, step_back).take(LONGEST_CHAIN).last()
}

/// The operands of an instruction or a constant expression with this opcode, and the source type of the latter.
fn computed_by(func: &Function, opcode: Opcode, value: Value) -> Option<(&[Value], Type)> {
    match (value.as_inst(), func.constants.get(value)) {
        (Some(inst), _) if func[inst].opcode == opcode => Some((func.operands(inst), Type::VOID)),
        (_, Some(Constant::Expr(expr))) if expr.opcode == opcode => Some((&expr.operands[..], expr.source_type)),
        _ => None,
    }
}

#[derive(Clone, Copy)]
enum Outcome {
    Same(Value),
    Int(i64),
}

struct Rules<'a> {
    module: &'a Module,
    func: &'a Function,
    data: &'a InstData,
}

impl Rules<'_> {
    /// A constant of a commutative operation is on the right.
    fn identity(&self, left: Value, right: Value) -> Option<Outcome> {
        use Opcode::*;
        use Outcome::{Int, Same};
        let (opcode, number) = (self.data.opcode, |value| self.func.constants.signed(value));
        if opcode.is_float_binary() {
            return self.float_identity(left, right).map(Same);
        }
        Some(match (opcode, number(left), number(right)) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0)) | (Mul | UDiv | SDiv, _, Some(1)) => Same(left),
            (And, _, Some(-1)) => Same(left),
            (Mul | And, _, Some(0)) | (URem | SRem, _, Some(1)) | (SRem, _, Some(-1)) => Int(0),
            (Shl | LShr | AShr | UDiv | SDiv | URem | SRem, Some(0), None) => Int(0),
            (Or, _, Some(-1)) | (AShr, Some(-1), _) => Int(-1),
            (And | Or, ..) if left == right => Same(left),
            (Sub | Xor | URem | SRem | LShr | AShr, None, _) if left == right => Int(0),
            (UDiv | SDiv, None, _) if left == right => Int(1),
            _ => {
                let mirrored = || self.undoing(right, left).filter(|_| opcode.is_commutative());
                return self.undoing(left, right).or_else(mirrored);
            }
        })
    }

    /// The operation undoes or repeats the one that gave `made`.
    fn undoing(&self, made: Value, other: Value) -> Option<Outcome> {
        use Opcode::*;
        use Outcome::{Int, Same};
        let func = self.func;
        let number = |value| func.constants.signed(value);
        if self.data.opcode == Sub {
            if let Some(distance) = self.distance(made, other) {
                return Some(Int(distance));
            }
            // x - (x - y), and x - (x + c)
            if let Some([_, rest]) = func.made_by(Sub, other).filter(|[first, _]| *first == made) {
                return Some(Same(rest));
            }
            if let Some([_, added]) = func.made_by(Add, other).filter(|[first, _]| *first == made) {
                return Some(Int(number(added)?.checked_neg()?));
            }
        }
        let inst = made.as_inst()?;
        let (inner, &[first, second]) = (&func[inst], func.operands(inst)) else { return None };
        let rest = if second == other { Some(first) } else { (first == other).then_some(second) };
        let constants = number(second).zip(number(other));
        let has = |flags| inner.flags.contains(flags) && second == other;
        match (self.data.opcode, inner.opcode) {
            (Sub, Add) | (Xor, Xor) if rest.is_some() => rest.map(Same),
            (Add, Sub) if second == other => Some(Same(first)),
            (Add, Add) => constants.filter(|&(one, two)| one.checked_neg() == Some(two)).map(|_| Same(first)),
            (And, And) | (Or, Or) if rest.is_some() => Some(Same(made)),
            (And, Or) | (Or, And) if rest.is_some() => Some(Same(other)),
            (And, And) => constants.and_then(|(one, two)| match one & two {
                0 => Some(Int(0)),
                both => (both == one).then_some(Same(made)),
            }),
            (Or, Or) => constants.filter(|&(one, two)| one | two == one).map(|_| Same(made)),
            (And, Or) => constants.filter(|&(one, two)| one & two == two).map(|_| Same(other)),
            (And | Or | Xor | Add, Xor) if first == other && number(second) == Some(-1) => {
                Some(Int(if self.data.opcode == And { 0 } else { -1 }))
            }
            (URem, URem) | (SRem, SRem) if second == other => Some(Same(made)),
            (UDiv, URem) | (SDiv, SRem) if second == other => Some(Int(0)),
            (LShr, Shl) | (UDiv, Mul) if has(Flags::NUW) => Some(Same(first)),
            (AShr, Shl) | (SDiv, Mul) if has(Flags::NSW) => Some(Same(first)),
            (URem, Mul) if has(Flags::NUW) => Some(Int(0)),
            (SRem, Mul) if has(Flags::NSW) => Some(Int(0)),
            (Shl, LShr | AShr) | (Mul, UDiv | SDiv) if has(Flags::EXACT) => Some(Same(first)),
            _ => None,
        }
    }

    /// The difference of two addresses, as integers, that lie at constant offsets from one base.
    fn distance(&self, to: Value, from: Value) -> Option<i64> {
        let split = |integer| {
            let (operands, _) = computed_by(self.func, Opcode::PtrToInt, integer)?;
            base_and_offset(self.module, self.func, operands[0])
        };
        let (to, from) = (split(to)?, split(from)?);
        (to.0 == from.0 && self.data.ty == Type::I64).then(|| to.1.wrapping_sub(from.1))
    }

    fn float_identity(&self, left: Value, right: Value) -> Option<Value> {
        let &Constant::Float(pattern) = self.func.constants.get(right)? else { return None };
        let (one, sign) = match self.data.ty {
            Type::F32 => (1f32.to_bits().into(), 1 << 31),
            Type::F64 => (1f64.to_bits().into(), 1 << 63),
            _ => return None,
        };
        let is_any_zero = pattern & !sign == 0 && self.data.flags.contains(Flags::NSZ);
        match self.data.opcode {
            Opcode::FAdd if pattern == sign || is_any_zero => Some(left),
            Opcode::FSub if pattern == 0 || is_any_zero => Some(left),
            Opcode::FMul | Opcode::FDiv if pattern == one => Some(left),
            Opcode::FMul if is_any_zero && self.data.flags.contains(Flags::NNAN) => Some(right),
            _ => None,
        }
    }

    /// A mask that a shift has made redundant, or a dividend below its divisor.
    fn known_bits(&self, left: Value, right: Value) -> Option<Outcome> {
        use Opcode::*;
        let (func, opcode) = (self.func, self.data.opcode);
        if opcode != And && !opcode.is_division() {
            return None;
        }
        let bits = self.data.ty.int_bits().filter(|&bits| bits <= 64)?;
        if opcode == And {
            let (shift, mask) = (left.as_inst()?, func.constants.unsigned(right)?);
            let (LShr | Shl, &[_, by]) = (func[shift].opcode, func.operands(shift)) else { return None };
            let possible = word::binary(func[shift].opcode, bits, word::mask(bits), func.constants.unsigned(by)?);
            return (possible.ok()? & !mask == 0).then_some(Outcome::Same(left));
        }
        let signed = matches!(opcode, SDiv | SRem);
        let (dividend, divisor) = (self.bounds(left, signed)?, self.bounds(right, signed)?);
        let least = if divisor.high < 0 { -divisor.high } else { divisor.low };
        let is_below = dividend.high < least && -dividend.low < least;
        is_below.then_some(if matches!(opcode, UDiv | SDiv) { Outcome::Int(0) } else { Outcome::Same(left) })
    }

    fn bounds(&self, value: Value, signed: bool) -> Option<Bounds> {
        Bounds::of(self.module, self.func, value, signed, 1)
    }

    fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Option<(Outcome, Rule)> {
        let func = self.func;
        let truth = |holds: bool| Outcome::Int(-i64::from(holds));
        if left == right {
            return Some((truth(predicate.holds_for(Some(std::cmp::Ordering::Equal))), Rule::Identity));
        }
        let (predicate, left, right) =
            if left.is_constant() { (predicate.swapped(), right, left) } else { (predicate, left, right) };
        // C widens a truth value, and then asks whether that is zero.
        let flag = func.made_by(Opcode::ZExt, left).map_or(left, |[narrow]| narrow);
        let asks_if_set =
            matches!((predicate, func.constants.unsigned(right)), (Predicate::Ne, Some(0)) | (Predicate::Eq, Some(1)));
        if asks_if_set && func.type_of(flag) == Type::I1 {
            return Some((Outcome::Same(flag), Rule::Identity));
        }
        if let Some(holds) = self.offset_compare(predicate, left, right) {
            return Some((truth(holds), Rule::Identity));
        }
        let by_range = |signed| self.bounds(left, signed)?.compare(predicate, self.bounds(right, signed)?);
        let either_way =
            || by_range(predicate.is_signed()).or_else(|| predicate.is_equality().then(|| by_range(true))?);
        Some((truth(right.is_constant().then(either_way)??), Rule::KnownBits))
    }

    /// `x + a` against `x + b`, where wrapping can't change the answer.
    fn offset_compare(&self, predicate: Predicate, left: Value, right: Value) -> Option<bool> {
        let func = self.func;
        let split = |value: Value| {
            let sum = func.made_by(Opcode::Add, value).and_then(|[base, added]| {
                let is_exact = predicate.is_signed() && func[value.as_inst()?].flags.contains(Flags::NSW);
                (is_exact || predicate.is_equality()).then_some((base, func.constants.signed(added)?))
            });
            sum.unwrap_or((value, 0))
        };
        let ((left, first), (right, second)) = (split(left), split(right));
        (left == right).then(|| predicate.holds_for(Some(first.cmp(&second))))
    }

    /// A cast that restores what the cast before it was given.
    fn round_trip(&self, value: Value) -> Option<Value> {
        use Opcode::*;
        let (func, opcode) = (self.func, self.data.opcode);
        if opcode == BitCast && func.type_of(value) == self.data.ty {
            return Some(value);
        }
        let inner = value.as_inst()?;
        let is_lossless = match (opcode, func[inner].opcode) {
            (Trunc, ZExt | SExt) | (BitCast, BitCast) | (FpTrunc, FpExt) => true,
            (PtrToInt, IntToPtr) => [self.data.ty, func[inner].ty].map(|ty| ty.scalar_bits()) == [Some(64); 2],
            _ => false,
        };
        is_lossless.then(|| func.operands(inner)[0]).filter(|&original| func.type_of(original) == self.data.ty)
    }
}
