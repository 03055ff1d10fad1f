//! A constant as the bytes and symbol references that it has in memory.
//!
//! Images are sparse: zeroed and undefined parts are never visited, so a huge one costs neither time nor memory.

use std::iter::repeat_n;
use std::ops::Range;

use smallvec::SmallVec;

use super::{
    BlockAddressId, Constant, ConstantExpr, Constants, GlobalId, Module, Opcode, Type, TypeData, Types, Value,
};

/// Something whose address only the linker knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Global(GlobalId),
    Block(BlockAddressId),
}

/// `symbol - minus + addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub symbol: Symbol,
    pub minus: Option<Symbol>,
    pub addend: i64,
}

/// A field that holds an address, truncated to its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub offset: u64,
    /// 1, 2, 4 or 8 bytes.
    pub size: u8,
    pub address: Address,
}

/// What a scalar constant comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// Its bits, zero-extended.
    Number(u128),
    /// Only the low `bits` of the address are kept, and any above them are zero.
    Address { address: Address, bits: u32 },
}

/// Why a constant has no image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unrepresentable {
    #[error("a constant `{}` that does not come to a symbol plus a number, or to a difference of symbols", .0.name())]
    Expression(Opcode),
    #[error("an address in a field of {0} bits")]
    Width(u32),
    #[error("a constant that has no form in memory")]
    Kind,
}

/// Takes the parts of an image, in ascending order and without overlap. All other bytes are zero.
pub trait Sink {
    fn bytes(&mut self, offset: u64, bytes: &[u8]);
    fn reference(&mut self, reference: Reference);
}

/// Lays out the constants of one pool.
#[derive(Clone, Copy)]
pub struct Imager<'a> {
    pub types: &'a Types,
    pub constants: &'a Constants,
}

impl Module {
    /// For initializers and aliasees.
    pub fn imager(&self) -> Imager<'_> {
        Imager { types: &self.types, constants: &self.constants }
    }
}

impl Imager<'_> {
    /// Hands the image of `value` to `sink`.
    pub fn write(self, value: Value, sink: &mut impl Sink) -> Result<(), Unrepresentable> {
        self.walk(value, 0, &(0..u64::MAX), sink)
    }

    /// Fills `bytes` with the image from `offset` on. `None` if an address is among them.
    pub fn read(self, value: Value, offset: u64, bytes: &mut [u8]) -> Option<()> {
        bytes.fill(0);
        let range = offset..offset.checked_add(bytes.len() as u64)?;
        let mut window = Window { range: range.clone(), bytes, has_address: false };
        self.walk(value, 0, &range, &mut window).ok()?;
        (!window.has_address).then_some(())
    }

    /// What a load of `ty` at `offset` in `value` gives, as a constant of `into`. `None` if it is out of bounds, or
    /// takes an address apart.
    pub fn load(self, value: Value, offset: u64, ty: Type, into: &mut Constants) -> Option<Value> {
        let size = self.types.layout(ty)?.store_size;
        if offset.checked_add(size)? > self.types.size(self.constants.type_of(value)) {
            return None;
        }
        if let Some(member) = self.member_at(value, offset, ty) {
            return Some(into.import(self.constants, member));
        }
        ty.scalar_bits()?;
        let mut bytes: SmallVec<u8, 16> = repeat_n(0, size.next_multiple_of(16) as usize).collect();
        self.read(value, offset, &mut bytes[..size as usize])?;
        let words: SmallVec<u64, 2> = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        if ty.is_int() {
            Some(into.wide_int(ty, &words))
        } else if ty.is_float() {
            Some(into.intern(ty, Constant::Float(u128::from(words[1]) << 64 | u128::from(words[0]))))
        } else {
            (words[0] == 0).then(|| into.zero(ty))
        }
    }

    /// Reduces an integer of up to 128 bits, a float or a pointer. What is undefined comes to zero.
    pub fn scalar(self, value: Value) -> Result<Scalar, Unrepresentable> {
        self.lane(value, 0)
    }

    /// The member of type `ty` that starts at `offset`, at any depth.
    fn member_at(self, mut value: Value, mut offset: u64, ty: Type) -> Option<Value> {
        loop {
            let outer = self.constants.type_of(value);
            if outer == ty && offset == 0 {
                return Some(value);
            }
            let Constant::Aggregate(members) = self.constants.get(value)? else { return None };
            if !self.types.is_aggregate(outer) {
                return None;
            }
            let index = self.index_at(outer, offset);
            offset -= self.types.member(outer, index)?.1;
            value = *members.get(usize::try_from(index).ok()?)?;
        }
    }

    /// The last member of a struct or an array that starts at or before `offset`.
    fn index_at(self, ty: Type, offset: u64) -> u64 {
        if let Some(&TypeData::Array { element, .. }) = self.types.data(ty) {
            return offset.checked_div(self.types.size(element)).unwrap_or(0);
        }
        let (mut low, mut high) = (0, self.types.member_count(ty).unwrap_or(0));
        while high - low > 1 {
            let middle = low.midpoint(high);
            let is_before = self.types.member(ty, middle).is_some_and(|(_, start)| start <= offset);
            *(if is_before { &mut low } else { &mut high }) = middle;
        }
        low
    }

    /// Writes at least the parts of `value`, which starts at `at`, that lie within `wanted`.
    fn walk(self, value: Value, at: u64, wanted: &Range<u64>, sink: &mut impl Sink) -> Result<(), Unrepresentable> {
        let ty = self.constants.type_of(value);
        match self.constants.get(value) {
            Some(Constant::Null | Constant::Undef | Constant::Poison) => {}
            Some(Constant::Bytes(bytes)) => sink.bytes(at, bytes),
            Some(Constant::Aggregate(members)) if self.types.is_aggregate(ty) => {
                let first = if wanted.start > at { self.index_at(ty, wanted.start - at) } else { 0 };
                if let Some(&TypeData::Array { element, .. }) = self.types.data(ty) {
                    return self.walk_array(members, element, first, at, wanted, sink);
                }
                for index in first..members.len() as u64 {
                    let start = at.saturating_add(self.types.member(ty, index).ok_or(Unrepresentable::Kind)?.1);
                    if start >= wanted.end {
                        break;
                    }
                    self.walk(members[index as usize], start, wanted, sink)?;
                }
            }
            Some(Constant::Expr(expr)) if expr.opcode == Opcode::BitCast => {
                self.walk(operand(expr, 0)?, at, wanted, sink)?;
            }
            _ if ty.is_derived() => self.walk_vector(value, at, wanted, sink)?,
            _ => self.walk_lane(value, 0, ty.scalar_bits().ok_or(Unrepresentable::Kind)?, at, sink)?,
        }
        Ok(())
    }

    /// Tables of plain integers are most of what modules hold, so their elements take no call.
    fn walk_array(
        self,
        members: &[Value],
        element: Type,
        first: u64,
        at: u64,
        wanted: &Range<u64>,
        sink: &mut impl Sink,
    ) -> Result<(), Unrepresentable> {
        let (size, is_plain) = (self.types.size(element), matches!(element.int_bits(), Some(8 | 16 | 32 | 64)));
        for index in first..members.len() as u64 {
            let (member, start) = (members[index as usize], at.saturating_add(size.wrapping_mul(index)));
            if start >= wanted.end {
                break;
            }
            match is_plain.then(|| self.constants.word(member, 0)).flatten() {
                Some(0) => {}
                Some(number) => sink.bytes(start, &number.to_le_bytes()[..size as usize]),
                None => self.walk(member, start, wanted, sink)?,
            }
        }
        Ok(())
    }

    /// A vector's elements follow each other with no padding, even within a byte.
    fn walk_vector(
        self,
        value: Value,
        at: u64,
        wanted: &Range<u64>,
        sink: &mut impl Sink,
    ) -> Result<(), Unrepresentable> {
        let (element, len) = self.types.as_vector(self.constants.type_of(value)).ok_or(Unrepresentable::Kind)?;
        let bits = element.scalar_bits().ok_or(Unrepresentable::Kind)?;
        if matches!(self.constants.get(value), Some(Constant::Splat(_))) && self.scalar(value) == Ok(Scalar::Number(0))
        {
            return Ok(());
        }
        // Eight elements fill a whole number of bytes: as many as one has bits.
        let group_size = u64::from(bits);
        let end = u64::from(len.div_ceil(8)).min((wanted.end - at).div_ceil(group_size));
        for group in wanted.start.saturating_sub(at) / group_size..end {
            let (start, first) = (at.saturating_add(group * group_size), group as u32 * 8);
            let lanes = 0..(len - first).min(8);
            if bits % 8 == 0 {
                for lane in lanes {
                    self.walk_lane(value, first + lane, bits, start.saturating_add((lane * bits / 8).into()), sink)?;
                }
                continue;
            }
            let mut packed: SmallVec<u8, 64> = repeat_n(0, (lanes.end * bits).div_ceil(8) as usize).collect();
            for lane in lanes {
                let mut one: SmallVec<u8, 16> = repeat_n(0, bits.div_ceil(8) as usize).collect();
                let mut window = Window { range: 0..one.len() as u64, bytes: &mut one, has_address: false };
                self.walk_lane(value, first + lane, bits, 0, &mut window)?;
                if window.has_address {
                    return Err(Unrepresentable::Width(bits));
                }
                for bit in 0..bits as usize {
                    let to = (lane * bits) as usize + bit;
                    packed[to / 8] |= (one[bit / 8] >> (bit % 8) & 1) << (to % 8);
                }
            }
            sink.bytes(start, &packed);
        }
        Ok(())
    }

    /// Writes a scalar of `bits` bits, or one element of a vector of them.
    fn walk_lane(
        self,
        value: Value,
        lane: u32,
        bits: u32,
        at: u64,
        sink: &mut impl Sink,
    ) -> Result<(), Unrepresentable> {
        let (value, size) = (self.element(value, lane), bits.div_ceil(8) as usize);
        if bits > 128 && self.constants.word(value, 0).is_some() {
            let words = (0..size.div_ceil(8)).filter_map(|index| self.constants.word(value, index));
            let mut bytes: Vec<u8> = words.flat_map(u64::to_le_bytes).take(size).collect();
            bytes[size - 1] &= 0xff >> (bits.wrapping_neg() % 8);
            sink.bytes(at, &bytes);
            return Ok(());
        }
        match self.lane(value, lane)? {
            Scalar::Number(0) => {}
            Scalar::Number(number) => sink.bytes(at, &number.to_le_bytes()[..size.min(16)]),
            Scalar::Address { address, bits: bits @ (8 | 16 | 32 | 64) } => {
                sink.reference(Reference { offset: at, size: (bits / 8) as u8, address });
            }
            Scalar::Address { bits, .. } => return Err(Unrepresentable::Width(bits)),
        }
        Ok(())
    }

    /// An element of a vector that lists them; anything else stays as it is.
    fn element(self, value: Value, lane: u32) -> Value {
        match self.constants.get(value) {
            Some(Constant::Aggregate(members)) => members.get(lane as usize).copied().unwrap_or(value),
            Some(&Constant::Splat(element)) => element,
            _ => value,
        }
    }

    /// Reduces one element of a vector. A scalar is the same in every lane.
    fn lane(self, value: Value, lane: u32) -> Result<Scalar, Unrepresentable> {
        let value = self.element(value, lane);
        let of = |symbol| Scalar::Address { address: Address { symbol, minus: None, addend: 0 }, bits: 64 };
        if let Some(global) = value.as_global() {
            return Ok(of(Symbol::Global(global)));
        }
        let bits = self.width(value)?;
        let scalar = match self.constants.get(value) {
            Some(Constant::Null | Constant::Undef | Constant::Poison) => Scalar::Number(0),
            Some(&Constant::Float(number)) => Scalar::Number(number),
            Some(&Constant::Symbol(global, _)) => of(Symbol::Global(global)),
            Some(&Constant::BlockAddress(block)) => of(Symbol::Block(block)),
            Some(Constant::Expr(expr)) => self.expression(expr, bits, lane)?,
            _ => {
                let word = |index| self.constants.word(value, index).filter(|_| bits <= 128).map(u128::from);
                let (low, high) = word(0).zip(word(1)).ok_or(Unrepresentable::Kind)?;
                Scalar::Number(high << 64 | low)
            }
        };
        Ok(match scalar {
            Scalar::Number(number) => Scalar::Number(number & u128::MAX >> 128_u32.saturating_sub(bits)),
            Scalar::Address { address, bits: kept } => Scalar::Address { address, bits: kept.min(bits) },
        })
    }

    fn width(self, value: Value) -> Result<u32, Unrepresentable> {
        self.types.scalar(self.constants.type_of(value)).scalar_bits().ok_or(Unrepresentable::Kind)
    }

    /// The result may have bits to spare above the `bits` of its type.
    fn expression(self, expr: &ConstantExpr, bits: u32, lane: u32) -> Result<Scalar, Unrepresentable> {
        use Opcode::*;
        let refusal = Unrepresentable::Expression(expr.opcode);
        let part = |index, lane| self.lane(operand(expr, index)?, lane);
        let signed = |index| match part(index, lane)? {
            Scalar::Number(number) => {
                let unused = 128_u32.saturating_sub(self.width(operand(expr, index)?)?);
                Ok((number as i128) << unused >> unused)
            }
            Scalar::Address { .. } => Err(refusal),
        };
        let source = operand(expr, 0)?;
        match expr.opcode {
            Trunc | ZExt | PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => part(0, lane),
            BitCast if self.width(source)? == bits => part(0, lane),
            BitCast if bits.is_multiple_of(8) && bits <= 128 => {
                let (mut bytes, size) = ([0; 16], bits as usize / 8);
                self.read(source, u64::from(lane) * size as u64, &mut bytes[..size]).ok_or(refusal)?;
                Ok(Scalar::Number(u128::from_le_bytes(bytes)))
            }
            ExtractElement => part(0, signed(1)? as u32),
            InsertElement => part(usize::from(signed(2)? as u32 == lane), lane),
            ShuffleVector => {
                let (_, len) = self.types.as_vector(self.constants.type_of(source)).ok_or(refusal)?;
                let chosen = signed(2)? as u32;
                if chosen < len { part(0, chosen) } else { part(1, chosen - len) }
            }
            GetElementPtr => {
                let (mut ty, mut offset) = (expr.source_type, 0_u64);
                for position in 1..expr.operands.len() {
                    let (index, step) = (signed(position)? as u64, self.types.size(ty));
                    let member =
                        if position == 1 { Some((ty, step.wrapping_mul(index))) } else { self.types.member(ty, index) };
                    let (inner, start) = member.ok_or(refusal)?;
                    (ty, offset) = (inner, offset.wrapping_add(start));
                }
                sum(part(0, lane)?, Scalar::Number(offset.into()), false, bits).ok_or(refusal)
            }
            _ if bits > 128 => Err(refusal),
            Add | Sub => sum(part(0, lane)?, part(1, lane)?, expr.opcode == Sub, bits).ok_or(refusal),
            Xor => Ok(Scalar::Number((signed(0)? ^ signed(1)?) as u128)),
            Mul => Ok(Scalar::Number(signed(0)?.wrapping_mul(signed(1)?) as u128)),
            _ => Err(refusal),
        }
    }
}

fn operand(expr: &ConstantExpr, index: usize) -> Result<Value, Unrepresentable> {
    expr.operands.get(index).copied().ok_or(Unrepresentable::Expression(expr.opcode))
}

/// `left + right` or `left - right` at a width of `bits`, if a linker could compute it.
fn sum(left: Scalar, right: Scalar, subtract: bool, bits: u32) -> Option<Scalar> {
    let terms = |scalar| match scalar {
        Scalar::Number(number) => Some((None, None, number)),
        // An address that was cut short and widened again is no longer a sum.
        Scalar::Address { address, bits: kept } => {
            (kept >= bits).then_some((Some(address.symbol), address.minus, address.addend as u128))
        }
    };
    let (left, (plus, minus, number)) = (terms(left)?, terms(right)?);
    let right = if subtract { (minus, plus, number.wrapping_neg()) } else { (plus, minus, number) };
    let (mut added, mut taken) = ([left.0, right.0], [left.1, right.1]);
    for symbol in &mut added {
        if let Some(same) = taken.iter_mut().find(|other| *other == symbol) {
            (*symbol, *same) = (None, None);
        }
    }
    let only = |[first, second]: [Option<Symbol>; 2]| first.and(second).is_none().then_some(first.or(second));
    let number = left.2.wrapping_add(right.2);
    let unused = 64_u32.saturating_sub(bits);
    match (only(added)?, only(taken)?) {
        (None, None) => Some(Scalar::Number(number)),
        (symbol, minus) => {
            let address = Address { symbol: symbol?, minus, addend: (number as i64) << unused >> unused };
            Some(Scalar::Address { address, bits })
        }
    }
}

/// Collects the bytes of one range of an image.
struct Window<'a> {
    range: Range<u64>,
    bytes: &'a mut [u8],
    has_address: bool,
}

impl Window<'_> {
    fn overlap(&self, offset: u64, len: usize) -> Range<u64> {
        offset.max(self.range.start)..offset.saturating_add(len as u64).min(self.range.end)
    }
}

impl Sink for Window<'_> {
    fn bytes(&mut self, offset: u64, bytes: &[u8]) {
        let shared = self.overlap(offset, bytes.len());
        if !shared.is_empty() {
            let from = |start: u64| (shared.start - start) as usize..(shared.end - start) as usize;
            self.bytes[from(self.range.start)].copy_from_slice(&bytes[from(offset)]);
        }
    }

    fn reference(&mut self, reference: Reference) {
        self.has_address |= !self.overlap(reference.offset, reference.size.into()).is_empty();
    }
}
