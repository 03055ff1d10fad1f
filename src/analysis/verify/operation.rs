//! The types of the operations that instructions and constant expressions share.

use super::Checked;
use super::values::check_sized;
use crate::ir::{Constant, Constants, InstData, Opcode, Type, TypeData, Types, Value};

pub struct Operation<'a> {
    pub table: &'a Types,
    pub constants: &'a Constants,
    pub data: &'a InstData,
    pub operands: &'a [Value],
    /// One for each operand.
    pub types: &'a [Type],
}

/// Whether both are scalars, or vectors of one length.
#[inline]
pub fn has_same_shape(table: &Types, left: Type, right: Type) -> bool {
    let shape = |ty| match table.data(ty) {
        Some(&TypeData::Vector { len, scalable, .. }) => Some((len, scalable)),
        _ => None,
    };
    shape(left) == shape(right)
}

pub fn wrong_count<T>(opcode: Opcode) -> Checked<T> {
    Err(super::fault(format_args!("this `{}` has the wrong number of operands", opcode.name())))
}

impl Operation<'_> {
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn check(&self) -> Checked {
        use Opcode::*;
        let (opcode, table) = (self.data.opcode, self.table);
        let result = match (opcode, self.types) {
            (GetElementPtr, &[base, ..]) => self.address(base)?,
            (ICmp | FCmp, &[left, right]) => self.compare(left, right)?,
            (_, &[left, right]) if opcode.is_integer_binary() || opcode.is_float_binary() => {
                self.arithmetic(self.same(left, right)?)?
            }
            (_, &[from]) if opcode.is_cast() => return self.cast(from, self.data.ty),
            (FNeg, &[ty]) => self.arithmetic(ty)?,
            (Freeze, &[ty]) => ty,
            (Select, &[condition, left, right]) => self.select(condition, self.same(left, right)?)?,
            (ExtractElement, &[vector, index]) => self.element(vector, index)?,
            (InsertElement, &[vector, element, index]) => {
                self.same(self.element(vector, index)?, element).map(|_| vector)?
            }
            (ShuffleVector, &[left, right, mask]) => self.shuffle(self.same(left, right)?, mask)?,
            (ExtractValue, &[aggregate, _, ..]) => self.member(aggregate, 1)?,
            (InsertValue, &[aggregate, member, _, ..]) => {
                self.same(self.member(aggregate, 2)?, member).map(|_| aggregate)?
            }
            _ => return wrong_count(opcode),
        };
        let ty = self.data.ty;
        require!(result == ty, "this gives `{}`, not `{}`", table.display(result), table.display(ty));
        Ok(())
    }

    fn name(&self) -> &'static str {
        self.data.opcode.name()
    }

    #[inline]
    fn same(&self, wanted: Type, found: Type) -> Checked<Type> {
        let show = |ty| self.table.display(ty);
        require!(wanted == found, "this `{}` needs `{}` where it has `{}`", self.name(), show(wanted), show(found));
        Ok(wanted)
    }

    #[inline]
    fn arithmetic(&self, ty: Type) -> Checked<Type> {
        use Opcode::*;
        let (opcode, scalar) = (self.data.opcode, self.table.scalar(ty));
        if if opcode.is_integer_binary() { scalar.is_int() } else { scalar.is_float() } {
            return Ok(ty);
        }
        let pairs = [(Add, FAdd), (Sub, FSub), (Mul, FMul), (SDiv, FDiv), (UDiv, FDiv), (SRem, FRem), (URem, FRem)];
        let other = pairs.iter().find_map(|&(integer, float)| match opcode {
            _ if opcode == integer && scalar.is_float() => Some(float),
            _ if opcode == float && scalar.is_int() => Some(integer),
            _ if opcode == integer && scalar.is_pointer() && opcode == Add => Some(GetElementPtr),
            _ => None,
        });
        let hint = other.map(|other| format!("; use `{}`", other.name())).unwrap_or_default();
        let kind = if opcode.is_integer_binary() { "integers" } else { "floats" };
        Err(format!("`{}` works on {kind}, not on `{}`{hint}", self.name(), self.table.display(ty)).into())
    }

    #[inline]
    fn compare(&self, left: Type, right: Type) -> Checked<Type> {
        let (scalar, shown) = (self.table.scalar(self.same(left, right)?), self.table.display(left));
        let is_float = self.data.opcode == Opcode::FCmp;
        if is_float {
            require!(scalar.is_float(), "`fcmp` compares floats, not `{shown}`; use `icmp`");
        } else {
            require!(!scalar.is_float(), "`icmp` compares integers and pointers, not `{shown}`; use `fcmp`");
            require!(scalar.is_int() || scalar.is_pointer(), "`icmp` compares integers and pointers, not `{shown}`");
        }
        let predicate = self.data.predicate();
        let is_known = predicate as u8 == self.data.detail && predicate.is_float() == is_float;
        require!(is_known, "`{}` has no such condition", self.name());
        Ok(self.table.with_scalar(left, Type::I1))
    }

    fn select(&self, condition: Type, ty: Type) -> Checked<Type> {
        let fits = condition == Type::I1 || condition == self.table.with_scalar(ty, Type::I1);
        require!(
            fits,
            "the condition of a `select` is `i1`, or one for each element, not `{}`",
            self.table.display(condition)
        );
        require!(ty != Type::TOKEN, "a token can't be chosen by a `select`");
        Ok(ty)
    }

    fn cast(&self, from: Type, to: Type) -> Checked {
        use Opcode::*;
        let (opcode, table) = (self.data.opcode, self.table);
        let (source, target) = (table.scalar(from), table.scalar(to));
        let order = source.scalar_bits().cmp(&target.scalar_bits());
        let (ints, floats) = (source.is_int() && target.is_int(), source.is_float() && target.is_float());
        let (fits, rule) = match opcode {
            Trunc => (ints && order.is_gt(), "makes an integer narrower"),
            ZExt | SExt => (ints && order.is_lt(), "makes an integer wider"),
            FpTrunc => (floats && order.is_gt(), "makes a float narrower"),
            FpExt => (floats && order.is_lt(), "makes a float wider"),
            FpToUi | FpToSi => (source.is_float() && target.is_int(), "turns a float into an integer"),
            UiToFp | SiToFp => (source.is_int() && target.is_float(), "turns an integer into a float"),
            PtrToInt | PtrToAddr => (source.is_pointer() && target.is_int(), "turns a pointer into an integer"),
            IntToPtr => (source.is_int() && target.is_pointer(), "turns an integer into a pointer"),
            AddrSpaceCast => {
                (source.is_pointer() && target.is_pointer() && source != target, "changes a pointer's address space")
            }
            _ if source.is_pointer() || target.is_pointer() => {
                (source == target, "leaves a pointer a pointer of its address space")
            }
            _ => (
                self.width(from).is_some() && self.width(from) == self.width(to),
                "keeps a scalar's or a vector's size",
            ),
        };
        let keeps_length = has_same_shape(table, from, to) || (opcode == BitCast && self.width(from) == self.width(to));
        let (name, from, to) = (self.name(), table.display(from), table.display(to));
        require!(fits, "`{name}` {rule}, so it can't turn `{from}` into `{to}`");
        require!(keeps_length, "`{name}` keeps the number of elements, so it can't turn `{from}` into `{to}`");
        Ok(())
    }

    /// In bits, and whether that is only the least width.
    fn width(&self, ty: Type) -> Option<(u64, bool)> {
        match self.table.data(ty) {
            Some(&TypeData::Vector { element, len, scalable }) => {
                Some((u64::from(element.scalar_bits()?) * u64::from(len), scalable))
            }
            _ if ty == Type::X86_AMX => Some((8192, false)),
            _ => Some((ty.scalar_bits()?.into(), false)),
        }
    }

    #[inline]
    fn address(&self, base: Type) -> Checked<Type> {
        let (table, mut result, mut ty) = (self.table, base, self.data.element_type());
        require!(
            table.scalar(base).is_pointer(),
            "`getelementptr` starts from a pointer, not `{}`",
            table.display(base)
        );
        check_sized(table, ty)?;
        for (position, (&index_type, &index)) in self.types.iter().zip(self.operands).enumerate().skip(1) {
            if !index_type.is_int() {
                require!(
                    table.scalar(index_type).is_int(),
                    "an index is an integer, not `{}`",
                    table.display(index_type)
                );
                result = table.indexed_pointer(result, index_type);
                require!(
                    has_same_shape(table, result, index_type),
                    "the vectors of this `getelementptr` differ in length"
                );
            }
            ty = match table.data(ty) {
                _ if position == 1 => ty,
                Some(&(TypeData::Array { element, .. } | TypeData::Vector { element, .. })) => element,
                Some(TypeData::Struct(record)) => self.field(ty, &record.fields, index)?,
                _ => {
                    let hint = if ty.is_pointer() { "; load the pointer first" } else { "" };
                    return Err(
                        format!("there is an index too many: `{}` has no members{hint}", table.display(ty)).into()
                    );
                }
            };
        }
        Ok(result)
    }

    #[inline]
    fn field(&self, record: Type, fields: &[Type], index: Value) -> Checked<Type> {
        let number = match self.constants.get(index) {
            Some(&Constant::Splat(element)) => self.constants.unsigned(element),
            Some(Constant::Null) => Some(0),
            _ => self.constants.unsigned(index),
        };
        let shown = self.table.display(record);
        let is_i32 = self.table.scalar(self.constants.type_of(index)) == Type::I32;
        let Some(number) = number.filter(|_| is_i32) else {
            return Err(format!("a field of `{shown}` is chosen by a constant of type `i32`").into());
        };
        require!(number < fields.len() as u64, "`{shown}` has {} fields, so it has no field {number}", fields.len());
        Ok(fields[number as usize])
    }

    fn vector(&self, ty: Type) -> Checked<(Type, u32)> {
        let refusal = || format!("`{}` works on a vector, not on `{}`", self.name(), self.table.display(ty)).into();
        self.table.as_vector(ty).ok_or_else(refusal)
    }

    fn element(&self, vector: Type, index: Type) -> Checked<Type> {
        require!(index.is_int(), "an index is an integer, not `{}`", self.table.display(index));
        Ok(self.vector(vector)?.0)
    }

    fn shuffle(&self, vector: Type, mask: Type) -> Checked<Type> {
        let ((element, len), constants) = (self.vector(vector)?, self.constants);
        let is_mask = self.table.as_vector(mask).is_some_and(|(lane, _)| lane == Type::I32);
        let lanes = match constants.get(self.operands[2]).filter(|_| is_mask) {
            None | Some(Constant::Expr(_)) => {
                return Err("the mask of a `shufflevector` is a constant vector of `i32`".into());
            }
            Some(constant) => constant.parts(),
        };
        let bound = 2 * u64::from(len);
        let is_lane =
            |&lane: &Value| constants.is_undefined(lane) || constants.unsigned(lane).is_some_and(|n| n < bound);
        require!(lanes.iter().all(is_lane), "each element of this mask must be `poison`, or a number below {bound}");
        let is_scalable = |ty| self.table.layout(ty).is_none();
        let fits = if is_scalable(vector) { is_scalable(mask) && lanes.is_empty() } else { !is_scalable(mask) };
        require!(fits, "a scalable vector can only be shuffled by a scalable mask of zeros");
        Ok(self.table.with_scalar(mask, element))
    }

    /// The indices are the operands from `first` on.
    fn member(&self, aggregate: Type, first: usize) -> Checked<Type> {
        let indices = self.operands[first..].iter().map(|&index| self.constants.unsigned(index));
        let refusal = || format!("`{}` has no such member", self.table.display(aggregate)).into();
        self.table.member_at(aggregate, indices).ok_or_else(refusal)
    }
}
