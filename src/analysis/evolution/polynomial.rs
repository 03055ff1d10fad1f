//! A value as a polynomial in the iteration number k, with unknown values in its coefficients.
//!
//! A term of degree d is a multiple of the binomial coefficient C(k, d). In that basis, summing a step over the
//! iterations only raises each degree by one, and nothing is ever divided, so all arithmetic can wrap.

use smallvec::SmallVec;

use crate::ir::Value;
use crate::ir::evaluate::word;

const MOST_TERMS: usize = 8;
const HIGHEST_DEGREE: u8 = 3;

/// A value that the analysis does not look into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub value: Value,
    /// Whether it is extended as signed, where it is narrower than the polynomial. A wider one is truncated.
    pub extension: Option<bool>,
    /// It may change from one iteration to the next.
    pub varies: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub symbol: Option<Symbol>,
    pub degree: u8,
    /// Never zero.
    pub factor: u64,
}

/// The readings, unsigned and signed, in which a polynomial gives its value with no wrapping at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exact {
    pub unsigned: bool,
    pub signed: bool,
}

impl Exact {
    pub const BOTH: Self = Self { unsigned: true, signed: true };
    pub const NEITHER: Self = Self { unsigned: false, signed: false };

    pub fn only(signed: bool) -> Self {
        Self { unsigned: !signed, signed }
    }

    pub fn when(self, signed: bool) -> bool {
        if signed { self.signed } else { self.unsigned }
    }

    fn and(self, other: Self) -> Self {
        Self { unsigned: self.unsigned && other.unsigned, signed: self.signed && other.signed }
    }
}

/// The sum of its terms, modulo two to the power of `bits`.
#[derive(Clone, Debug)]
pub struct Evolution {
    pub bits: u32,
    pub terms: SmallVec<Term, 3>,
    pub exact: Exact,
}

/// The number that the low `bits` of a word stand for.
pub fn reading(bits: u32, value: u64, signed: bool) -> i128 {
    if signed { word::signed(bits, value).into() } else { (value & word::mask(bits)).into() }
}

impl Evolution {
    pub fn constant(bits: u32, value: u64) -> Self {
        Self::linear(bits, value, 0)
    }

    /// `start + step * k`
    pub fn linear(bits: u32, start: u64, step: u64) -> Self {
        let term = |(degree, factor): (u8, u64)| Term { symbol: None, degree, factor: factor & word::mask(bits) };
        let terms = [(0, start), (1, step)].into_iter().map(term).filter(|term| term.factor != 0).collect();
        Self { bits, terms, exact: if step == 0 { Exact::BOTH } else { Exact::NEITHER } }
    }

    pub fn symbol(bits: u32, symbol: Symbol, exact: Exact) -> Self {
        Self { bits, terms: [Term { symbol: Some(symbol), degree: 0, factor: 1 }].into(), exact }
    }

    /// The factor of the term of this degree that has no symbol.
    pub fn factor(&self, degree: u8) -> u64 {
        self.terms.iter().find(|term| term.symbol.is_none() && term.degree == degree).map_or(0, |term| term.factor)
    }

    pub fn as_constant(&self) -> Option<u64> {
        self.as_linear().filter(|&(_, step)| step == 0).map(|(start, _)| start)
    }

    /// The start and the step, if both are constant.
    pub fn as_linear(&self) -> Option<(u64, u64)> {
        Some((self.factor(0), self.step().filter(|_| self.has_no_symbols())?))
    }

    /// What each iteration adds, if that is constant.
    pub fn step(&self) -> Option<u64> {
        let is_fixed = |term: &Term| term.degree == 0 || (term.degree == 1 && term.symbol.is_none());
        (self.terms.iter().all(is_fixed) && self.irregular_part().is_none()).then(|| self.factor(1))
    }

    /// The symbol and the offset, if it is one unknown value plus a constant.
    pub fn as_offset(&self) -> Option<(Symbol, u64)> {
        let mut others = self.terms.iter().filter(|term| term.symbol.is_some() || term.degree > 0);
        let base = others.next().filter(|term| (term.degree, term.factor) == (0, 1) && others.next().is_none())?;
        Some((base.symbol?, self.factor(0)))
    }

    pub fn has_no_symbols(&self) -> bool {
        self.terms.iter().all(|term| term.symbol.is_none())
    }

    /// A value in it that changes in a way that the analysis can't follow.
    pub fn irregular_part(&self) -> Option<Value> {
        self.terms.iter().filter_map(|term| term.symbol).find(|symbol| symbol.varies).map(|symbol| symbol.value)
    }

    pub fn is_invariant(&self) -> bool {
        self.step() == Some(0)
    }

    pub fn is_recurrence(&self) -> bool {
        self.irregular_part().is_none() && self.degree() > 0
    }

    fn degree(&self) -> u8 {
        self.terms.iter().map(|term| term.degree).max().unwrap_or(0)
    }

    /// Its value in one iteration.
    pub fn at(&self, iteration: u32) -> Self {
        let mut sum = Self { bits: self.bits, terms: SmallVec::new(), exact: self.exact };
        for term in &self.terms {
            let steps = 0..u128::from(term.degree);
            let binomial =
                steps.fold(1, |so_far, step| so_far * u128::from(iteration).saturating_sub(step) / (step + 1));
            sum.add_term(Term { degree: 0, ..*term }, binomial as i128);
        }
        sum
    }

    /// `self + factor * other`, which is exact at most in the given readings.
    pub fn plus(&self, factor: i128, other: &Self, exact: Exact) -> Option<Self> {
        let mut sum = Self { exact: exact.and(self.exact).and(other.exact), ..self.clone() };
        other.terms.iter().for_each(|&term| sum.add_term(term, factor));
        if sum.as_constant().is_some() {
            sum.exact = Exact::BOTH;
        }
        (sum.terms.len() <= MOST_TERMS).then_some(sum)
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(-1, other, Exact::NEITHER)
    }

    pub fn scaled(&self, factor: i128, exact: Exact) -> Option<Self> {
        Self::constant(self.bits, 0).plus(factor, self, exact)
    }

    /// The product of two polynomials with no symbols, from its values in the first few iterations.
    pub fn times(&self, other: &Self) -> Option<Self> {
        let degree = Some(self.degree() + other.degree()).filter(|&degree| degree <= HIGHEST_DEGREE)?;
        let product = |k: u8| Some(self.at(k.into()).as_constant()?.wrapping_mul(other.at(k.into()).as_constant()?));
        let mut differences: SmallVec<u64, 4> = (0..=degree).map(product).collect::<Option<_>>()?;
        let mut result = Self { bits: self.bits, terms: SmallVec::new(), exact: Exact::NEITHER };
        for degree in 0..=degree {
            result.add_term(Term { symbol: None, degree, factor: differences[0] }, 1);
            differences = differences.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
        }
        Some(result)
    }

    /// The sum of its values in all earlier iterations.
    pub fn summed(mut self) -> Option<Self> {
        self.terms.iter_mut().for_each(|term| term.degree += 1);
        (self.degree() <= HIGHEST_DEGREE).then_some(self)
    }

    fn add_term(&mut self, term: Term, times: i128) {
        let bits = self.bits;
        let position = self.terms.iter().position(|known| (known.symbol, known.degree) == (term.symbol, term.degree));
        let old = position.map_or(0, |position| self.terms.remove(position).factor);
        let factor = old.wrapping_add(term.factor.wrapping_mul(times as u64)) & word::mask(bits);
        let is_whole = |signed| {
            let added = reading(bits, term.factor, signed).checked_mul(times);
            added.is_some_and(|added| added == reading(bits, factor, signed) - reading(bits, old, signed))
        };
        let Exact { unsigned, signed } = self.exact;
        self.exact = Exact { unsigned: unsigned && is_whole(false), signed: signed && is_whole(true) };
        if factor != 0 {
            self.terms.push(Term { factor, ..term });
        }
    }
}
