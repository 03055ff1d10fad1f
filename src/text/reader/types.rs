//! Types, typed pointers included: `T*` is `ptr`, and `T` is remembered for the syntax that relies on it.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;

use super::parser::{Parser, too_deep};
use crate::ir::{Align, FloatKind, Signature, StructType, Type, TypeData};
use crate::limits;
use crate::report::Diagnostic;
use crate::text::cursor::{Cursor, Name, Parsed, fail};

/// Recent derived types by their hash, so that threads rarely meet at the interner's lock.
pub struct TypeCache(Box<[Type; 1024]>);

impl Default for TypeCache {
    fn default() -> Self {
        Self(Box::new([Type::VOID; 1024]))
    }
}

/// Whether a type begins with this word.
pub fn is_type_word(word: &str) -> bool {
    match word.as_bytes() {
        [b'i', b'0'..=b'9', ..] => true,
        _ => simple_type(word).is_some() || matches!(word, "ptr" | "target" | "x86_mmx"),
    }
}

fn simple_type(word: &str) -> Option<Type> {
    match word {
        "void" => Some(Type::VOID),
        "label" => Some(Type::LABEL),
        "metadata" => Some(Type::METADATA),
        "token" => Some(Type::TOKEN),
        "x86_amx" => Some(Type::X86_AMX),
        _ => word.parse::<FloatKind>().ok().map(Type::float),
    }
}

impl Cursor<'_> {
    /// Where flags, a convention or attributes may come first, this shows at a glance that none does.
    #[inline(always)]
    pub fn sees_common_type(&self) -> bool {
        matches!(self.ahead::<4>(), [b'i', b'0'..=b'9', ..] | b"ptr " | b"ptr," | b"void" | [b'%' | b'[', ..])
    }
}

impl Parser<'_> {
    #[inline]
    pub fn ty(&mut self) -> Parsed<Type> {
        self.common_type().map_or_else(|| self.any_type(), Ok)
    }

    /// Nine types in ten are one of a few, with nothing after them that could be a suffix.
    #[inline(always)]
    fn common_type(&mut self) -> Option<Type> {
        let (ty, len, after) = match *self.ahead::<5>() {
            [b'p', b't', b'r', ref after @ ..] => (Type::PTR, 3, *after),
            [b'i', b'3', b'2', ref after @ ..] => (Type::I32, 3, *after),
            [b'i', b'6', b'4', ref after @ ..] => (Type::I64, 3, *after),
            [b'i', b'8', first, second, _] => (Type::I8, 2, [first, second]),
            [b'i', b'1', first, second, _] => (Type::I1, 2, [first, second]),
            _ => return None,
        };
        match after {
            [b',', _] => self.advance(len, 0),
            [b' ', b'%' | b'@' | b'0'..=b'9' | b'n'] => self.advance(len, 1),
            _ => return None,
        }
        self.pointee = None;
        Some(ty)
    }

    #[inline(never)]
    fn any_type(&mut self) -> Parsed<Type> {
        let ty = self.partial_type()?;
        if !self.missing_types.is_empty() {
            self.ask_for_missing_types();
        }
        Ok(ty)
    }

    /// A type that a value can have.
    #[inline(always)]
    pub fn value_type(&mut self) -> Parsed<Type> {
        self.common_type().map_or_else(|| self.any_value_type(), Ok)
    }

    #[inline(never)]
    fn any_value_type(&mut self) -> Parsed<Type> {
        let start = self.at;
        match self.any_type()? {
            Type::VOID => fail(self.since(start), "no value has the type `void`"),
            ty => Ok(ty),
        }
    }

    /// A type in which each name without a definition is an opaque struct, and is listed in `missing_types`.
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn partial_type(&mut self) -> Parsed<Type> {
        let known = self.missing_types.len();
        let ty = match self.peek() {
            b'i' if self.byte(self.at + 1).is_ascii_digit() => self.integer_type()?,
            b'p' if self.eat_word("ptr") => Type::pointer(self.address_space()?.unwrap_or(0)),
            _ => self.other_type()?,
        };
        self.pointee = None;
        if matches!(self.ahead(), [b'*' | b'(', _] | b"ad" | [0, 0]) { self.type_suffixes(ty, known) } else { Ok(ty) }
    }

    #[inline]
    fn integer_type(&mut self) -> Parsed<Type> {
        let (bits, end) = self.digits(self.at + 1);
        if bits == 0 || bits > u64::from(Type::MAX_INT_BITS) || end - self.at > 9 {
            return fail(self.token(), format!("an integer has from 1 to {} bits", Type::MAX_INT_BITS));
        }
        self.move_to(end);
        Ok(Type::int(bits as u32))
    }

    #[inline(never)]
    fn other_type(&mut self) -> Parsed<Type> {
        let start = self.at;
        let ty = match self.peek() {
            b'%' => return self.named_type(),
            b'[' => self.nested(Self::array_type)?,
            b'{' | b'<' if self.sees_struct() => self.nested(|parser| parser.struct_type(None))?,
            b'<' => self.nested(Self::vector_type)?,
            _ => {
                let word = self.word();
                if let Some(ty) = simple_type(word) {
                    self.skip(word);
                    return Ok(ty);
                } else if self.eat_word("x86_mmx") {
                    return Ok(self.module.types.vector(Type::I64, 1));
                } else if !self.eat_word("target") {
                    return self.expected("a type");
                }
                self.nested(Self::target_type)?
            }
        };
        self.within_depth(ty, start)
    }

    pub fn within_depth(&self, ty: Type, start: usize) -> Parsed<Type> {
        if self.module.types.depth(ty) > limits::NESTING { too_deep(self.since(start)) } else { Ok(ty) }
    }

    #[inline(never)]
    fn type_suffixes(&mut self, mut ty: Type, known: usize) -> Parsed<Type> {
        loop {
            let start = self.at;
            if self.eat(b'(') {
                ty = self.nested(|parser| parser.function_type(ty))?;
                self.within_depth(ty, start)?;
                self.pointee = None;
            } else if self.peek() == b'*' || (self.sees("addrspace") && self.is_typed_pointer_space()) {
                let space = self.address_space()?.unwrap_or(0);
                self.bump();
                // What a pointer points to needs no definition.
                self.missing_types.truncate(known);
                (self.pointee, ty) = (Some(ty), Type::pointer(space));
            } else {
                return Ok(ty);
            }
        }
    }

    fn is_typed_pointer_space(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.skip("addrspace");
        ahead.skip_group().is_ok() && ahead.peek() == b'*'
    }

    fn named_type(&mut self) -> Parsed<Type> {
        let start = self.at;
        let name = self.name()?;
        if let Some(&Ok(ty)) = self.scope.types.get(&name) {
            return Ok(ty);
        }
        self.missing_types.push(start);
        Ok(self.opaque_type(name))
    }

    pub fn opaque_type(&self, name: Name) -> Type {
        let (numbered, name) = (name.numbered, Some(name.text.into_owned().into()));
        let record = StructType { name, numbered, fields: [].into(), packed: false, opaque: true };
        self.module.types.intern(TypeData::Struct(record))
    }

    #[cold]
    fn ask_for_missing_types(&mut self) {
        for start in std::mem::take(&mut self.missing_types) {
            let mut cursor = Cursor::new(self.text, start);
            let Ok(name) = cursor.name() else { continue };
            let message = match self.scope.types.get(&name) {
                Some(Err(reason)) => reason.clone(),
                _ => missing_type_message(&name),
            };
            self.report(Diagnostic::error(cursor.since(start), message));
        }
    }

    fn member_type(&mut self) -> Parsed<Type> {
        let start = self.at;
        let ty = self.partial_type()?;
        if matches!(ty, Type::VOID | Type::LABEL | Type::METADATA) || self.module.types.signature(ty).is_some() {
            return fail(self.since(start), format!("`{}` can't be part of another type", self.show(ty)));
        }
        Ok(ty)
    }

    fn array_type(&mut self) -> Parsed<Type> {
        self.bump();
        let len = self.number()?;
        self.expect(b'x')?;
        let element = self.member_type()?;
        self.expect(b']')?;
        Ok(self.cached_leaf(TypeData::Array { element, len }))
    }

    fn vector_type(&mut self) -> Parsed<Type> {
        let start = self.at;
        self.bump();
        let scalable = self.eat_word("vscale") && self.eat(b'x');
        let len = self.number()?;
        self.expect(b'x')?;
        let element = self.member_type()?;
        self.expect(b'>')?;
        let is_target = matches!(self.module.types.data(element), Some(TypeData::Target { .. }));
        if len == 0 || (element.scalar_bits().is_none() && !is_target) {
            return fail(self.since(start), "a vector holds one or more integers, floats or pointers");
        }
        Ok(self.cached_leaf(TypeData::Vector { element, len, scalable }))
    }

    /// Whether `{` or `<{` is next.
    pub fn sees_struct(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.eat(b'<');
        ahead.peek() == b'{'
    }

    pub fn struct_type(&mut self, name: Option<Name>) -> Parsed<Type> {
        let packed = self.eat(b'<');
        self.bump();
        let base = self.buffers.types.len();
        self.list(b'}', |parser| parser.member_type().map(|field| parser.buffers.types.push(field)))?;
        if packed {
            self.expect(b'>')?;
        }
        let numbered = name.as_ref().is_some_and(|name| name.numbered);
        let name = name.map(|name| name.text.into_owned().into());
        let is_literal = name.is_none();
        let is_same = |known: &TypeData, fields: &[Type]| {
            is_literal
                && matches!(known, TypeData::Struct(known)
                    if known.name.is_none() && known.packed == packed && *known.fields == *fields)
        };
        let make = |fields| TypeData::Struct(StructType { name, numbered, fields, packed, opaque: false });
        Ok(self.cached(base, packed, is_same, make))
    }

    fn function_type(&mut self, result: Type) -> Parsed<Type> {
        let (base, mut variadic) = (self.buffers.types.len(), false);
        self.list(b')', |parser| {
            if variadic {
                return parser.expected("`)` after `...`");
            }
            variadic = parser.eat_ellipsis();
            if !variadic {
                let param = parser.partial_type()?;
                parser.buffers.types.push(param);
            }
            Ok(())
        })?;
        Ok(self.signature(result, base, variadic))
    }

    /// The function type whose parameters are on the stack of types from `base` up, which it takes off.
    pub fn signature(&mut self, result: Type, base: usize, variadic: bool) -> Type {
        let is_same = |known: &TypeData, params: &[Type]| {
            matches!(known, TypeData::Function(known)
                if known.result == result && known.variadic == variadic && *known.params == *params)
        };
        self.cached(base, (result, variadic), is_same, |params| {
            TypeData::Function(Signature { result, params, variadic })
        })
    }

    fn target_type(&mut self) -> Parsed<Type> {
        self.expect(b'(')?;
        let name = self.string()?.into_owned().into();
        let (mut types, mut integers) = (Vec::new(), Vec::new());
        while self.eat(b',') {
            if self.peek().is_ascii_digit() {
                integers.push(self.number()?);
            } else {
                types.push(self.partial_type()?);
            }
        }
        self.expect(b')')?;
        Ok(self.module.types.intern(TypeData::Target { name, types: types.into(), integers: integers.into() }))
    }

    fn cached_leaf(&mut self, data: TypeData) -> Type {
        self.cached(self.buffers.types.len(), &data, |known, _| *known == data, |_| data.clone())
    }

    /// Interns a type made of the parts on the stack from `base` up, and of whatever `key` stands for.
    fn cached(
        &mut self,
        base: usize,
        key: impl Hash,
        is_same: impl Fn(&TypeData, &[Type]) -> bool,
        make: impl FnOnce(Box<[Type]>) -> TypeData,
    ) -> Type {
        let (parts, cache) = (&self.buffers.types[base..], &mut *self.buffers.type_cache.0);
        let slot = &mut cache[FixedState::default().hash_one((key, parts)) as usize % 1024];
        if !self.module.types.data(*slot).is_some_and(|known| is_same(known, parts)) {
            *slot = self.module.types.intern(make(parts.into()));
        }
        self.buffers.types.truncate(base);
        *slot
    }

    #[inline(always)]
    pub fn address_space(&mut self) -> Parsed<Option<u32>> {
        if self.eat_word("addrspace") { self.address_space_number().map(Some) } else { Ok(None) }
    }

    #[inline(never)]
    fn address_space_number(&mut self) -> Parsed<u32> {
        self.expect(b'(')?;
        let start = self.at;
        let space = if self.peek() == b'"' {
            let letter = self.string()?;
            [b"A", b"G", b"P"].iter().position(|known| *letter == **known).map(|at| self.scope.address_spaces[at])
        } else {
            Some(self.number()?)
        };
        let Some(space) = space.filter(|&space| space < 1 << 24) else {
            return fail(self.since(start), "an address space is a 24-bit number, or \"A\", \"G\" or \"P\"");
        };
        self.expect(b')')?;
        Ok(space)
    }

    /// The number after `align`.
    #[inline(always)]
    pub fn alignment(&mut self) -> Parsed<Option<Align>> {
        let [digit @ (b'1' | b'2' | b'4' | b'8'), ..b'0'] = *self.ahead() else { return self.any_alignment() };
        self.bump();
        Ok(Some(Align { log2: (digit - b'0').trailing_zeros() as u8 }))
    }

    #[inline(never)]
    fn any_alignment(&mut self) -> Parsed<Option<Align>> {
        let start = self.at;
        match self.number::<u64>()? {
            // Before LLVM 11, this asked for the type's own.
            0 => Ok(None),
            bytes if bytes.is_power_of_two() && bytes <= 1 << 32 => Ok(Some(Align::at_least(bytes))),
            _ => fail(self.since(start), "an alignment is a power of two, up to 4294967296"),
        }
    }
}

pub fn missing_type_message(name: &Name) -> String {
    format!("the type `%{name}` is not defined, and its layout can't be guessed; add its `%{name} = type {{ … }}` line")
}
