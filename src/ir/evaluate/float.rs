//! Floats of every kind but `ppc_fp128`, correctly rounded.
//!
//! The host's own `f32` and `f64` are used only where IEEE 754 fixes every bit of the result. Quad precision holds
//! each other kind exactly, so whatever needs no rounding of its own is written once, for quads.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::ToPrimitive;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Category, Float as _, FloatConvert, Round, Status};

use super::Int;
use crate::ir::{FloatKind, Opcode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    kind: FloatKind,
    bits: u128,
}

/// Evaluates `$body` with `$format` as the soft-float type of a kind.
macro_rules! with_format {
    ($kind:expr, $format:ident => $body:expr) => {
        with_format!($kind, $format => $body; Half Half, BFloat BFloat, Float Single, Double Double,
            X86Fp80 X87DoubleExtended, Fp128 | PpcFp128 Quad)
    };
    ($kind:expr, $format:ident => $body:expr; $($($variant:ident)|+ $soft:ident),*) => {
        match $kind {
            $($(FloatKind::$variant)|+ => {
                type $format = $soft;
                $body
            })*
        }
    };
}

impl Float {
    /// `None` for `ppc_fp128`, which x86-64 doesn't have.
    #[inline]
    pub fn new(kind: FloatKind, bits: u128) -> Option<Self> {
        (kind != FloatKind::PpcFp128).then_some(Self { kind, bits })
    }

    /// The nearest value to a number as C spells it: in decimal or hexadecimal, or as `inf` or `nan`.
    pub fn parse(kind: FloatKind, text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let magnitude = match text.strip_prefix(['+', '-']).unwrap_or(&text) {
            "inf" | "infinity" => "inf".into(),
            digits if digits.starts_with(['+', '-']) => return None,
            digits if digits.ends_with('e') && !digits.starts_with("0x") => return None,
            digits if digits.starts_with("0x") && !digits.contains('p') => format!("{digits}p0"),
            digits => digits.into(),
        };
        let is_quad = kind == FloatKind::Fp128;
        let read =
            Quad::from_str_r(&magnitude, if is_quad { Round::NearestTiesToEven } else { Round::TowardZero }).ok()?;
        // Setting the last bit of what was cut short keeps it off the ties of the second rounding.
        let is_cut = !is_quad && read.status.contains(Status::INEXACT);
        let Self { bits, .. } = Self::from_quad(kind, Quad::from_bits(read.value.to_bits() | u128::from(is_cut)));
        Some(Self::new(kind, bits)?.with_sign(text.starts_with('-')))
    }

    pub fn kind(self) -> FloatKind {
        self.kind
    }

    #[inline]
    pub fn bits(self) -> u128 {
        self.bits
    }

    #[inline]
    fn host(self) -> Option<f64> {
        match self.kind {
            FloatKind::Float => Some(f32::from_bits(self.bits as u32).into()),
            FloatKind::Double => Some(f64::from_bits(self.bits as u64)),
            _ => None,
        }
    }

    /// Hosts differ in a NaN's sign and payload, so a NaN is left to the soft floats.
    #[inline]
    fn from_host(kind: FloatKind, value: f64) -> Option<Self> {
        match kind {
            _ if value.is_nan() => None,
            FloatKind::Float => Self::new(kind, (value as f32).to_bits().into()),
            FloatKind::Double => Self::new(kind, value.to_bits().into()),
            _ => None,
        }
    }

    fn quad(self) -> Quad {
        with_format!(self.kind, F => F::from_bits(self.bits).convert(&mut false).value)
    }

    fn from_quad(kind: FloatKind, value: Quad) -> Self {
        Self { kind, bits: with_format!(kind, F => FloatConvert::<F>::convert(value, &mut false).value.to_bits()) }
    }

    /// Rounds to the nearest value of another kind.
    #[inline]
    pub fn convert(self, kind: FloatKind) -> Self {
        self.host().and_then(|value| Self::from_host(kind, value)).unwrap_or_else(|| Self::from_quad(kind, self.quad()))
    }

    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.convert(FloatKind::Double).bits as u64)
    }

    /// `None` unless the opcode is one of `fadd` to `frem`.
    #[inline]
    pub fn binary(self, opcode: Opcode, other: Self) -> Option<Self> {
        // A double has over twice a float's digits, so rounding twice gives what rounding once would.
        let quick = self.host().zip(other.host()).and_then(|(left, right)| match opcode {
            Opcode::FAdd => Self::from_host(self.kind, left + right),
            Opcode::FSub => Self::from_host(self.kind, left - right),
            Opcode::FMul => Self::from_host(self.kind, left * right),
            Opcode::FDiv => Self::from_host(self.kind, left / right),
            _ => None,
        });
        quick.or_else(|| self.soft_binary(opcode, other))
    }

    fn soft_binary(self, opcode: Opcode, other: Self) -> Option<Self> {
        fn apply<F: rustc_apfloat::Float>(opcode: Opcode, left: F, right: F) -> Option<F> {
            match opcode {
                Opcode::FAdd => Some((left + right).value),
                Opcode::FSub => Some((left - right).value),
                Opcode::FMul => Some((left * right).value),
                Opcode::FDiv => Some((left / right).value),
                Opcode::FRem => Some(left.c_fmod(right).value),
                _ => None,
            }
        }
        // Only x87's 64 digits are too many to be rounded a second time from a quad's 113.
        if self.kind == FloatKind::X86Fp80 {
            let [left, right] = [self.bits, other.bits].map(X87DoubleExtended::from_bits);
            return Self::new(self.kind, apply(opcode, left, right)?.to_bits());
        }
        Some(Self::from_quad(self.kind, apply(opcode, self.quad(), other.quad())?))
    }

    /// `self * factor + addend`, rounded once.
    pub fn fused_multiply_add(self, factor: Self, addend: Self) -> Self {
        let bits = with_format!(self.kind, F => {
            F::from_bits(self.bits).mul_add(F::from_bits(factor.bits), F::from_bits(addend.bits)).value.to_bits()
        });
        Self { bits, ..self }
    }

    pub fn sqrt(self) -> Self {
        if let Some(root) = self.host().and_then(|value| Self::from_host(self.kind, value.sqrt())) {
            return root;
        }
        match self.parts() {
            Some((digits, exponent)) if !self.is_negative() => {
                // Enough digits for a quad and a rounding bit, and a last bit that says whether any were lost.
                let extra = 120 + (exponent & 1);
                let square = digits << extra;
                let root = square.sqrt();
                let inexact = &root * &root != square;
                Self::from_parts(self.kind, (root << 1) + u8::from(inexact), (exponent - extra) / 2 - 1)
            }
            _ if self.is_negative() && !self.is_zero() && !self.is_nan() => Self::from_quad(self.kind, Quad::NAN),
            _ => self.convert(self.kind),
        }
    }

    /// `None` is unordered.
    #[inline]
    pub fn order(self, other: Self) -> Option<Ordering> {
        match self.host().zip(other.host()) {
            Some((left, right)) => left.partial_cmp(&right),
            None => self.quad().partial_cmp(&other.quad()),
        }
    }

    pub fn is_nan(self) -> bool {
        self.order(self).is_none()
    }

    pub fn is_zero(self) -> bool {
        self.with_sign(false).bits == 0
    }

    pub fn is_infinite(self) -> bool {
        self.quad().is_infinite()
    }

    /// Whether the sign bit is set.
    pub fn is_negative(self) -> bool {
        self.bits >> (self.kind.bits() - 1) & 1 != 0
    }

    pub fn with_sign(self, negative: bool) -> Self {
        let at = self.kind.bits() - 1;
        Self { bits: self.bits & !(1 << at) | u128::from(negative) << at, ..self }
    }

    /// Its bit in the mask of `llvm.is.fpclass`.
    pub fn class(self) -> u32 {
        let (category, signaling, denormal) = with_format!(self.kind, F => {
            let value = F::from_bits(self.bits);
            (value.category(), value.is_signaling(), value.is_denormal())
        });
        let size = match category {
            Category::NaN => return u32::from(!signaling),
            Category::Zero => 0,
            Category::Normal if denormal => 1,
            Category::Normal => 2,
            Category::Infinity => 3,
        };
        if self.is_negative() { 5 - size } else { 6 + size }
    }

    pub fn round_to_integral(self, round: Round) -> Self {
        Self::from_quad(self.kind, self.quad().round_to_integral(round).value)
    }

    /// `self * 2^exponent`.
    pub fn scaled(self, exponent: i32) -> Self {
        Self { bits: with_format!(self.kind, F => F::from_bits(self.bits).scalbn(exponent).to_bits()), ..self }
    }

    /// A fraction of at least a half and less than 1, and the power of two that it lacks, as C's `frexp` gives them.
    pub fn fraction_and_exponent(self) -> (Self, i32) {
        let exponent = self.parts().map_or(0, |(digits, exponent)| exponent + digits.bits() as i32);
        (self.scaled(-exponent), exponent)
    }

    /// The magnitude as `digits * 2^exponent`, with 113 digits. `None` for zero, infinity and NaN.
    pub fn parts(self) -> Option<(BigUint, i32)> {
        let value = Some(self.quad().abs()).filter(|value| value.is_finite_non_zero())?;
        let exponent = value.ilogb() - (Quad::PRECISION as i32 - 1);
        Some((value.scalbn(-exponent).to_u128(128).value.into(), exponent))
    }

    /// Rounds `digits * 2^exponent`, which must not be subnormal.
    fn from_parts(kind: FloatKind, digits: BigUint, exponent: i32) -> Self {
        let excess = digits.bits().saturating_sub(128);
        let inexact = digits.trailing_zeros().is_some_and(|zeros| zeros < excess);
        let top = (digits >> excess).to_u128().unwrap_or(0) | u128::from(inexact);
        let exponent = exponent.saturating_add(excess as i32);
        if kind == FloatKind::Fp128 {
            return Self::from_quad(kind, Quad::from_u128(top).value.scalbn(exponent));
        }
        // Cut to a quad's digits with the last one set if any were lost, so that only the conversion rounds.
        let cut = (128 - top.leading_zeros()).saturating_sub(Quad::PRECISION as u32);
        let odd = top >> cut | u128::from(top.trailing_zeros() < cut);
        Self::from_quad(kind, Quad::from_u128(odd).value.scalbn(exponent.saturating_add(cut as i32)))
    }

    pub fn from_int(kind: FloatKind, value: &Int, signed: bool) -> Self {
        if value.bits() <= 64 {
            let whole = value.resize(64, signed).low();
            let whole = if signed { i128::from(whole as i64) } else { i128::from(whole) };
            if let Some(exact) = Self::from_host(kind, whole as f64).filter(|_| whole.unsigned_abs() >> 53 == 0) {
                return exact;
            }
        }
        let (sign, magnitude) = value.to_big(signed).into_parts();
        Self::from_parts(kind, magnitude, 0).with_sign(sign == Sign::Minus)
    }

    /// Rounds toward zero. If that is out of range, the error is the nearest integer, or 0 for a NaN.
    pub fn to_int(self, bits: u32, signed: bool) -> Result<Int, Int> {
        if let Some(whole) = self.host().filter(|value| value.abs() < 9e18).map(|value| value as i64)
            && (signed || whole >= 0)
            && matches!(whole >> (bits - u32::from(signed)).min(63), 0 | -1)
        {
            return Ok(Int::from_signed(bits, whole));
        }
        let magnitude = match self.parts() {
            Some((digits, exponent)) if exponent < 0 => digits >> -exponent,
            Some((digits, exponent)) => digits << exponent,
            None if self.is_nan() => return Err(Int::new(bits, 0)),
            None => BigUint::from(u8::from(self.is_infinite())) << bits,
        };
        let whole = BigInt::from_biguint(if self.is_negative() { Sign::Minus } else { Sign::Plus }, magnitude);
        let (least, greatest) = Int::bounds(bits, signed);
        let nearest = (&whole).clamp(&least, &greatest);
        if *nearest == whole { Ok(Int::wrapping(bits, nearest)) } else { Err(Int::wrapping(bits, nearest)) }
    }
}

impl From<f64> for Float {
    fn from(value: f64) -> Self {
        Self { kind: FloatKind::Double, bits: value.to_bits().into() }
    }
}

#[test]
fn a_number_is_rounded_as_if_straight_to_its_kind() {
    use FloatKind as K;
    let kinds = [K::Half, K::BFloat, K::Float, K::Double, K::X86Fp80, K::Fp128];
    let mut texts = Vec::from(["0", "inf", "nan", "0.1", "1e5000", "1e-5000", "65519.999", "65520"].map(String::from));
    // Each is a tie for some kind, or just beside one by less than a quad can tell.
    for zeros in 0..30 {
        for digit in [1, 2, 4, 8] {
            for exponent in [0, -14, -126, -1022, -16382, -16440, 16383] {
                let tails = ["", "0000000000000000000000000000001", "fffffffffffffffffffffffffffffff"];
                texts.extend(tails.map(|tail| format!("0x1.{}{digit}{tail}p{exponent}", "0".repeat(zeros))));
            }
        }
    }
    texts.push(format!("16777217.{}1", "0".repeat(40)));
    texts.push(format!("9007199254740993.{}1", "0".repeat(40)));
    for (text, kind) in texts.iter().flat_map(|text| kinds.map(|kind| (text, kind))) {
        let straight = with_format!(kind, F => text.parse::<F>().unwrap().to_bits());
        assert_eq!(Float::parse(kind, text).unwrap().bits, straight, "{text} as {kind:?}");
    }
}
