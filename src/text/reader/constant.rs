//! Constants, and the expressions over them that any release of LLVM had.

use num_bigint::BigInt;
use smallvec::SmallVec;

use super::infer::Usage;
use super::parser::Parser;
use super::upgrade;
use crate::ir::{Constant, ConstantExpr, InlineAsm, Opcode, SymbolForm, Type, TypeData, Value};
use crate::limits;
use crate::report::Span;
use crate::text::cursor::{Parsed, fail};
use crate::text::float;

/// Whether a constant begins with this word, apart from the opcodes.
pub fn is_constant_word(word: &str) -> bool {
    matches!(word, "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" | "c" | "splat" | "asm")
        || matches!(word, "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth")
        || word.get(1..3) == Some("0x")
}

impl<'a> Parser<'a> {
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn constant(&mut self, ty: Type) -> Parsed<Value> {
        match self.peek() {
            b'0'..=b'9' | b'-' if ty.is_int() => self.integer(ty),
            b'@' => self.global_address(ty, false),
            _ => self.other_constant(ty),
        }
    }

    pub fn typed_constant(&mut self) -> Parsed<Value> {
        let ty = self.value_type()?;
        self.constant(ty)
    }

    fn other_constant(&mut self, ty: Type) -> Parsed<Value> {
        let word = self.word();
        let is_data = !matches!(ty, Type::LABEL | Type::METADATA) && self.module.types.signature(ty).is_none();
        let simple = match word {
            "true" | "false" if ty == Type::I1 => Some(Value::bool(word == "true")),
            "null" if ty.is_pointer() => Some(self.func.constants.zero(ty)),
            "none" if ty == Type::TOKEN => Some(self.func.constants.zero(ty)),
            "zeroinitializer" if is_data => Some(self.func.constants.zero(ty)),
            "undef" if is_data => Some(self.func.constants.undef(ty)),
            "poison" if is_data => Some(self.func.constants.poison(ty)),
            _ => None,
        };
        if let Some(value) = simple {
            self.skip(word);
            return Ok(value);
        }
        let is_number = matches!(self.peek(), b'0'..=b'9' | b'-' | b'+') || word.get(1..3) == Some("0x");
        match word {
            _ if is_number && ty.is_float() => self.float(ty),
            _ if is_number && ty.is_int() => self.long_integer(ty),
            "" if matches!(self.peek(), b'[' | b'{' | b'<') => self.nested(|parser| parser.aggregate(ty)),
            "c" => self.bytes(ty),
            "splat" => self.nested(|parser| parser.splat(ty)),
            "blockaddress" if ty.is_pointer() => self.block_address(ty),
            "dso_local_equivalent" if ty.is_pointer() => self.symbol_form(ty, word, SymbolForm::DsoLocalEquivalent),
            "no_cfi" if ty.is_pointer() => self.symbol_form(ty, word, SymbolForm::NoCfi),
            "ptrauth" => fail(self.token(), "`ptrauth` signs a pointer on AArch64, and has no meaning on x86-64"),
            _ => match word.parse() {
                Ok(opcode) if !self.is_on_new_line() || self.is_followed_by_parenthesis() => {
                    self.nested(|parser| parser.expression(opcode, ty))
                }
                _ if self.peek() == b'%' => fail(self.token(), "a constant can't use a local value"),
                _ => self.expected(format_args!("a value of type `{}`", self.show(ty))),
            },
        }
    }

    /// Tells an expression on a line of its own from the next instruction.
    fn is_followed_by_parenthesis(&self) -> bool {
        let mut ahead = self.cursor;
        while !ahead.word().is_empty() {
            ahead.skip(ahead.word());
        }
        ahead.peek() == b'('
    }

    #[inline]
    fn integer(&mut self, ty: Type) -> Parsed<Value> {
        let start = self.at + usize::from(self.peek() == b'-');
        let (magnitude, end) = self.digits(start);
        // Nineteen digits can't wrap, but may leave no bit for the sign.
        if !(1..=19).contains(&(end - start)) || magnitude > i64::MAX as u64 || matches!(self.byte(end), b'.' | b'x') {
            return self.long_integer(ty);
        }
        let value = if start > self.at { -(magnitude as i64) } else { magnitude as i64 };
        self.move_to(end);
        Ok(self.func.constants.int(ty, value))
    }

    /// Converting a number takes time by the square of its length.
    fn number_text(&self, span: Span) -> Parsed<&'a str> {
        if span.range().len() > limits::INTEGER_BITS as usize {
            return fail(span, format!("this number is past the limit of {} digits", limits::INTEGER_BITS));
        }
        Ok(&self.cursor.text[span.range()])
    }

    fn long_integer(&mut self, ty: Type) -> Parsed<Value> {
        let literal = self.number_text(self.token())?;
        let number = match literal.split_at_checked(3) {
            Some(("u0x", digits)) => BigInt::parse_bytes(digits.as_bytes(), 16),
            // The highest bit that is set is the sign.
            Some(("s0x", digits)) => BigInt::parse_bytes(digits.as_bytes(), 16)
                .map(|number| if number.bits() == 0 { number } else { &number - (BigInt::from(1) << number.bits()) }),
            _ => literal.parse().ok(),
        };
        let Some(number) = number else { return self.expected(format_args!("a value of type `{}`", self.show(ty))) };
        let mut bytes = number.to_signed_bytes_le();
        bytes.resize(bytes.len().next_multiple_of(8), if number < BigInt::ZERO { 0xFF } else { 0 });
        let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        self.skip(literal);
        Ok(self.func.constants.wide_int(ty, &words))
    }

    fn float(&mut self, ty: Type) -> Parsed<Value> {
        let (start, rest) = (self.at, self.rest());
        let run = |from: usize| {
            from + rest[from..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count()
        };
        let mut len = run(0);
        if rest[..len].ends_with(b"nan") && rest.get(len) == Some(&b'(') {
            len = run(len + 1);
            len += usize::from(rest.get(len) == Some(&b')'));
        }
        let literal = self.number_text(Span::new(start, start + len))?;
        self.skip(literal);
        let Some((bits, is_lost)) = ty.float_kind().and_then(|kind| float::parse(literal, kind)) else {
            let literal = self.excerpt(self.since(start));
            let hint = if literal.parse::<i64>().is_ok() { format!("; write `{literal}.0`") } else { String::new() };
            return fail(self.since(start), format!("`{literal}` is not a value of type `{}`{hint}", self.show(ty)));
        };
        if is_lost {
            self.note(self.since(start), format!("`{literal}` is rounded to the nearest `{}`", self.show(ty)));
        }
        Ok(self.func.constants.intern(ty, Constant::Float(bits)))
    }

    fn bytes(&mut self, ty: Type) -> Parsed<Value> {
        let start = self.at;
        self.bump();
        let bytes = self.string()?;
        let len = bytes.len() as u64;
        if self.module.types.data(ty) != Some(&TypeData::Array { element: Type::I8, len }) {
            return fail(
                self.since(start),
                format!("this string has the type `[{len} x i8]`, not `{}`", self.show(ty)),
            );
        }
        Ok(self.func.constants.bytes(ty, bytes.into()))
    }

    fn aggregate(&mut self, ty: Type) -> Parsed<Value> {
        let (start, types) = (self.at, &self.module.types);
        let (close, packed) = match types.data(ty) {
            Some(TypeData::Array { .. }) if self.peek() == b'[' => (b']', false),
            Some(TypeData::Vector { scalable: false, .. }) if self.peek() == b'<' => (b'>', false),
            Some(TypeData::Struct(record)) if self.sees_struct() && record.packed == (self.peek() == b'<') => {
                (b'}', record.packed && self.eat(b'<'))
            }
            _ => return self.expected(format_args!("a value of type `{}`", self.show(ty))),
        };
        self.bump();
        let mut members = Vec::new();
        self.list(close, |parser| {
            let (start, member) = (parser.at, parser.value_type()?);
            if let Some((wanted, _)) = types.member(ty, members.len() as u64).filter(|found| found.0 != member) {
                let (member, wanted) = (parser.show(member), parser.show(wanted));
                return fail(parser.since(start), format!("this member has the type `{member}`, not `{wanted}`"));
            }
            members.push(parser.constant(member)?);
            Ok(())
        })?;
        if packed {
            self.expect(b'>')?;
        }
        match types.member_count(ty).unwrap_or(0) {
            count if count == members.len() as u64 => Ok(self.func.constants.aggregate(types, ty, members)),
            count => fail(
                self.since(start),
                format!("`{}` has {count} members, but this has {}", self.show(ty), members.len()),
            ),
        }
    }

    fn splat(&mut self, ty: Type) -> Parsed<Value> {
        let start = self.at;
        self.skip("splat");
        self.expect(b'(')?;
        let element = self.typed_constant()?;
        self.expect(b')')?;
        if self.module.types.as_vector(ty).map(|(wanted, _)| wanted) != Some(self.func.constants.type_of(element)) {
            return fail(self.since(start), format!("this is not a value of type `{}`", self.show(ty)));
        }
        Ok(self.func.constants.splat(ty, element))
    }

    /// A symbol that the module lacks is recorded, and stands as poison until it is declared.
    pub fn global_address(&mut self, ty: Type, called: bool) -> Parsed<Value> {
        let start = self.at;
        let name = self.symbol(called)?;
        let Some(space) = ty.address_space() else {
            return fail(self.since(start), format!("`@{name}` is an address, of type `ptr`, not `{}`", self.show(ty)));
        };
        let Some(global) = self.module.find_global(&name.text, name.numbered) else {
            self.add_undeclared(name, self.since(start), space);
            return Ok(self.func.constants.poison(ty));
        };
        let space = if called { self.module.globals[global].address_space } else { space };
        Ok(match space {
            0 => global.into(),
            _ => self.func.constants.intern(Type::pointer(space), Constant::Symbol(global, SymbolForm::Plain)),
        })
    }

    fn symbol_form(&mut self, ty: Type, word: &str, form: SymbolForm) -> Parsed<Value> {
        self.skip(word);
        if self.peek() != b'@' {
            return self.expected("a function's name");
        }
        let start = self.at;
        let address = self.global_address(Type::PTR, false)?;
        self.explain_undeclared(start, Usage::Code);
        Ok(match address.as_global() {
            Some(global) => self.func.constants.intern(ty, Constant::Symbol(global, form)),
            None => self.func.constants.poison(ty),
        })
    }

    fn block_address(&mut self, ty: Type) -> Parsed<Value> {
        let start = self.at;
        let (function, label) = self.cursor.block_address()?;
        let global = self.module.find_global(&function.text, function.numbered);
        match global.and_then(|global| self.scope.block_addresses.get(&(global, label))) {
            Some(&address) => Ok(self.func.constants.intern(ty, Constant::BlockAddress(address))),
            None => fail(self.since(start), format!("this is a block of `@{function}`, whose body is missing")),
        }
    }

    pub fn inline_asm(&mut self) -> Parsed<Value> {
        let [side_effect, align_stack, intel_dialect, unwind] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.eat_word(word));
        let template = self.string()?.into_owned().into();
        self.expect(b',')?;
        let constraints = self.string()?.into_owned().into();
        let assembly = InlineAsm { template, constraints, side_effect, align_stack, intel_dialect, unwind };
        Ok(self.func.constants.intern(Type::PTR, Constant::InlineAsm(Box::new(assembly))))
    }

    /// An expression that must be of type `wanted`; void leaves that open.
    pub fn expression(&mut self, opcode: Opcode, wanted: Type) -> Parsed<Value> {
        let start = self.at;
        if !opcode.is_pure() {
            return self.expected("a constant");
        }
        self.skip(opcode.name());
        let flags = self.known_flags(opcode);
        let detail = if matches!(opcode, Opcode::ICmp | Opcode::FCmp) { self.predicate(opcode)? as u8 } else { 0 };
        let in_range = if self.eat_word("inrange") { Some(self.in_range()?) } else { None };
        self.expect(b'(')?;
        let (source_type, first_type) = match opcode {
            Opcode::GetElementPtr => self.accessed_and_pointer_types()?,
            _ => (Type::VOID, self.value_type()?),
        };
        let pointee = self.pointee;
        let mut operands = SmallVec::<Value, 4>::new();
        let first = self.at;
        operands.push(self.constant(first_type)?);
        self.explain_undeclared(first, Usage::Data(source_type));
        while self.eat(b',') {
            // Up to LLVM 18 this marked an index, and it only informs optimizations.
            self.eat_word("inrange");
            operands.push(if self.peek().is_ascii_digit() { self.member_index()? } else { self.typed_constant()? });
        }
        let ty = if opcode.is_cast() {
            self.expect_word("to")?;
            self.value_type()?
        } else {
            let types: SmallVec<Type, 4> = operands.iter().map(|&part| self.func.constants.type_of(part)).collect();
            self.result_type(opcode, &types, &operands, start)?
        };
        self.expect(b')')?;
        self.pointee = self.pointee.or(pointee);
        if ty != wanted && wanted != Type::VOID {
            let (ty, wanted) = (self.show(ty), self.show(wanted));
            return fail(self.since(start), format!("this expression has the type `{ty}`, not `{wanted}`"));
        }
        if opcode == Opcode::BitCast && ty == first_type && operands.len() == 1 {
            return Ok(operands[0]);
        }
        let expression = ConstantExpr { opcode, detail, flags, source_type, in_range, operands: operands[..].into() };
        if upgrade::is_removed(opcode) {
            if let Some(folded) = upgrade::fold(&self.module.types, &mut self.func.constants, ty, &expression) {
                return Ok(folded);
            }
            self.found.removed_expression = true;
        }
        Ok(self.func.constants.intern(ty, Constant::Expr(Box::new(expression))))
    }

    fn in_range(&mut self) -> Parsed<(i64, i64)> {
        let mut bound = |before| {
            self.expect(before)?;
            let sign = if self.eat(b'-') { -1 } else { 1 };
            self.number::<i64>().map(|magnitude| sign * magnitude)
        };
        let range = (bound(b'(')?, bound(b',')?);
        self.expect(b')')?;
        Ok(range)
    }

    /// An index of `extractvalue` or `insertvalue`.
    pub fn member_index(&mut self) -> Parsed<Value> {
        let index: u32 = self.number()?;
        Ok(self.func.constants.int(Type::I32, index.into()))
    }
}
