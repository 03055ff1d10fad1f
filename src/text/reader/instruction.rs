//! Instructions, but for calls. Only what decides the result's type is checked here; the verifier does the rest.

use smallvec::SmallVec;
use strum::IntoEnumIterator;

use super::infer::Usage;
use super::parser::Parser;
use super::types::is_type_word;
use crate::ir::{
    Align, Atom, Atomic, Flags, Inst, InstData, Opcode, Ordering, Predicate, TailKind, Type, TypeData, Value,
};
use crate::report::Origin;
use crate::text::cursor::{Cursor, Parsed, fail};

impl Parser<'_> {
    /// Adds an instruction to the open block. `None` for a call that only holds debug information.
    pub fn instruction(&mut self, origin: Origin) -> Parsed<Option<Inst>> {
        self.buffers.operands.clear();
        let start = self.at;
        let opcode = match self.common_opcode() {
            Some(opcode) => opcode,
            None => match self.word() {
                word @ "tail" => return self.tail_call(word, TailKind::Tail, origin),
                word @ "musttail" => return self.tail_call(word, TailKind::MustTail, origin),
                word @ "notail" => return self.tail_call(word, TailKind::NoTail, origin),
                word => self.opcode(word)?,
            },
        };
        self.operation(opcode, start, origin)
    }

    fn opcode(&mut self, word: &str) -> Parsed<Opcode> {
        match word.parse() {
            Ok(Opcode::UMulHi | Opcode::SMulHi) | Err(_) => self.unknown_instruction(word),
            Ok(opcode) => {
                self.skip(word);
                Ok(opcode)
            }
        }
    }

    #[inline(always)]
    fn common_opcode(&mut self) -> Option<Opcode> {
        let (opcode, len) = match self.ahead::<14>() {
            [b'l', b'o', b'a', b'd', b' ', ..] => (Opcode::Load, 4),
            [b's', b't', b'o', b'r', b'e', b' ', ..] => (Opcode::Store, 5),
            [b'b', b'r', b' ', ..] => (Opcode::Br, 2),
            [b'c', b'a', b'l', b'l', b' ', ..] => (Opcode::Call, 4),
            b"getelementptr " => (Opcode::GetElementPtr, 13),
            _ => return None,
        };
        self.cursor.move_to(self.cursor.at + len);
        Some(opcode)
    }

    /// What follows the opcode, which is at `start`.
    #[inline(always)]
    fn operation(&mut self, opcode: Opcode, start: usize, origin: Origin) -> Parsed<Option<Inst>> {
        if opcode.is_call() {
            return self.call(opcode, TailKind::None, origin);
        }
        let flags = self.flags(opcode);
        let data = self.operands(opcode, start)?;
        let inst = self.func.create(data.with_flags(data.flags | flags), &self.buffers.operands, origin);
        self.place(inst)?;
        if opcode == Opcode::CmpXchg && data.atomic().failure == Ordering::NotAtomic {
            return Ok(Some(self.upgrade_compare_exchange(inst)));
        }
        Ok(Some(inst))
    }

    fn tail_call(&mut self, word: &str, kind: TailKind, origin: Origin) -> Parsed<Option<Inst>> {
        self.skip(word);
        self.expect_word("call")?;
        self.call(Opcode::Call, kind, origin)
    }

    #[cold]
    fn unknown_instruction<T>(&self, word: &str) -> Parsed<T> {
        if word.is_empty() || !self.peek().is_ascii_alphabetic() {
            return self.unexpected("an instruction");
        }
        let is_candidate = |opcode: &Opcode| {
            !matches!(opcode, Opcode::UMulHi | Opcode::SMulHi) && opcode.name().len().abs_diff(word.len()) <= 2
        };
        let typos = |opcode: &Opcode| strsim::osa_distance(word, opcode.name());
        let nearest = Opcode::iter().filter(is_candidate).min_by_key(typos);
        let nearest = nearest.filter(|opcode| typos(opcode) <= (word.len() / 3).min(2));
        let hint = nearest.map(|opcode| format!("; did you mean `{}`?", opcode.name())).unwrap_or_default();
        fail(self.token(), format!("`{}` is not an instruction{hint}", self.excerpt(self.token())))
    }

    /// Reads the attachments of a new instruction, and puts it in the open block.
    #[inline(always)]
    pub fn place(&mut self, inst: Inst) -> Parsed {
        self.buffers.locals.watch(inst);
        self.buffers.block.push(inst);
        if matches!(self.peek(), b',' | b'!') {
            self.attachments()?;
            if !self.buffers.attachments.is_empty() {
                self.func.set_attachments(inst, &self.buffers.attachments);
            }
        }
        Ok(())
    }

    #[inline]
    fn flags(&mut self, opcode: Opcode) -> Flags {
        let mut flags = Flags::empty();
        while !opcode.is_terminator() && !self.sees_common_type() {
            match self.known_flag(opcode) {
                Some(flag) => flags |= flag,
                None if self.other_flag(opcode) => {}
                None => break,
            }
        }
        flags
    }

    #[inline]
    pub fn known_flags(&mut self, opcode: Opcode) -> Flags {
        if self.sees_common_type() {
            return Flags::empty();
        }
        std::iter::from_fn(|| self.known_flag(opcode)).collect()
    }

    #[cfg_attr(hot_paths, optimize(speed))]
    fn known_flag(&mut self, opcode: Opcode) -> Option<Flags> {
        let word = self.word();
        Flags::from_word(word).filter(|&flag| opcode.allowed_flags().contains(flag)).inspect(|_| self.skip(word))
    }

    /// Keeps a word that stands where a flag would.
    #[inline(never)]
    fn other_flag(&mut self, opcode: Opcode) -> bool {
        use Opcode::*;
        let takes_none = matches!(opcode, Fence | CmpXchg | AtomicRmw | CatchPad | CleanupPad);
        if takes_none || !self.peek().is_ascii_lowercase() {
            return false;
        }
        let (word, mut ahead) = (self.word(), self.cursor);
        if is_type_word(word) || word == "atomic" {
            return false;
        }
        ahead.skip(word);
        // LLVM 23 lets these have fast-math flags. LLVM 22 would refuse them, and they only permit.
        if matches!(opcode, UiToFp | SiToFp) && Flags::from_word(word).is_some_and(|flag| Flags::FAST.contains(flag)) {
            self.cursor = ahead;
            return true;
        }
        let precedes = |ahead: &Cursor| match opcode {
            ICmp | FCmp => ahead.peek().is_ascii_lowercase() && !is_type_word(ahead.word()),
            // `add int %a, %b` has a wrong type, not a new flag.
            _ => ahead.peek().is_ascii_lowercase() || matches!(ahead.peek(), b'<' | b'[' | b'{'),
        };
        let is_known = opcode == Alloca && matches!(word, "inalloca" | "swifterror");
        if !is_known && !precedes(&ahead) {
            return false;
        }
        if !is_known {
            let message =
                format!("`{word}` is no flag of `{}` in LLVM 22; it is kept, and has no effect", opcode.name());
            self.note(self.token(), message);
        }
        let inst = Inst::from_u32(self.func.inst_bound() as u32);
        self.func.other_flags.push((inst, self.module.atoms.intern(word.as_bytes())));
        self.cursor = ahead;
        true
    }

    #[inline(always)]
    fn operand(&mut self, ty: Type) -> Parsed {
        let value = self.value(ty)?;
        self.buffers.operands.push(value);
        Ok(())
    }

    #[inline(never)]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn typed_operand(&mut self) -> Parsed<Type> {
        let ty = self.value_type()?;
        self.operand(ty)?;
        Ok(ty)
    }

    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn target(&mut self) -> Parsed {
        self.expect_word("label")?;
        self.operand(Type::LABEL)
    }

    pub fn target_list(&mut self) -> Parsed {
        self.expect(b'[')?;
        self.list(b']', Self::target)
    }

    /// An address, which tells what an undeclared global holds.
    #[inline(always)]
    fn address(&mut self, pointer: Type, accessed: Type) -> Parsed {
        let start = self.at;
        self.operand(pointer)?;
        self.explain_undeclared(start, Usage::Data(accessed));
        Ok(())
    }

    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    fn operands(&mut self, opcode: Opcode, start: usize) -> Parsed<InstData> {
        use Opcode::*;
        let mut data = InstData::new(opcode, Type::VOID);
        match opcode {
            Load | Store | CmpXchg | AtomicRmw | Fence => return self.memory_access(data),
            Alloca => return self.alloca(),
            GetElementPtr => {
                let (source, pointer) = self.accessed_and_pointer_types()?;
                self.address(pointer, source)?;
                data.ty = pointer;
                while self.has_more() {
                    let index = self.typed_operand()?;
                    data.ty = self.module.types.indexed_pointer(data.ty, index);
                }
                data = data.with_element_type(source);
            }
            Phi => {
                data.ty = self.value_type()?;
                while self.eat(b'[') {
                    self.operand(data.ty)?;
                    self.expect(b',')?;
                    self.operand(Type::LABEL)?;
                    self.expect(b']')?;
                    if !self.has_more() {
                        break;
                    }
                }
            }
            ICmp | FCmp => {
                data = data.with_predicate(self.predicate(opcode)?);
                data.ty = self.module.types.with_scalar(self.operand_pair()?, Type::I1);
            }
            VaArg => {
                self.typed_operand()?;
                self.expect(b',')?;
                data.ty = self.value_type()?;
            }
            LandingPad | CatchPad | CleanupPad | CatchSwitch | CatchRet | CleanupRet => return self.exception(data),
            _ if opcode.is_terminator() => self.terminator(opcode)?,
            _ if opcode.is_integer_binary() || opcode.is_float_binary() => data.ty = self.operand_pair()?,
            _ if opcode.is_cast() => {
                self.typed_operand()?;
                self.expect_word("to")?;
                data.ty = self.value_type()?;
            }
            _ => {
                let mut types = SmallVec::<Type, 4>::new();
                types.push(self.typed_operand()?);
                while self.has_more() {
                    if self.peek().is_ascii_digit() && matches!(opcode, ExtractValue | InsertValue) {
                        let index = self.member_index()?;
                        self.buffers.operands.push(index);
                    } else {
                        types.push(self.typed_operand()?);
                    }
                }
                data.ty = self.result_type(opcode, &types, &self.buffers.operands, start)?;
            }
        }
        Ok(data)
    }

    #[inline]
    fn operand_pair(&mut self) -> Parsed<Type> {
        let ty = self.typed_operand()?;
        self.expect(b',')?;
        self.operand(ty)?;
        Ok(ty)
    }

    pub fn predicate(&mut self, opcode: Opcode) -> Parsed<Predicate> {
        let word = self.word();
        let is_it =
            |predicate: &Predicate| predicate.is_float() == (opcode == Opcode::FCmp) && predicate.name() == word;
        match Predicate::iter().find(is_it) {
            Some(predicate) => {
                self.skip(word);
                Ok(predicate)
            }
            None if opcode == Opcode::FCmp => self.expected("a condition such as `oeq`, `olt` or `une`"),
            None => self.expected("a condition such as `eq`, `slt` or `ult`"),
        }
    }

    /// The type of an operation that does not spell it out. `types` are those of the leading operands.
    pub fn result_type(&self, opcode: Opcode, types: &[Type], operands: &[Value], start: usize) -> Parsed<Type> {
        let table = &self.module.types;
        let ty = match (opcode, types) {
            (Opcode::ICmp | Opcode::FCmp, &[left, ..]) => Some(table.with_scalar(left, Type::I1)),
            (Opcode::Select, &[_, ty, ..]) => Some(ty),
            (Opcode::ExtractElement, &[vector, ..]) => Some(table.scalar(vector)),
            (Opcode::ShuffleVector, &[vector, _, mask]) => Some(table.with_scalar(mask, table.scalar(vector))),
            (Opcode::ExtractValue, &[aggregate, ..]) => {
                table.member_at(aggregate, operands[1..].iter().map(|&index| self.func.constants.unsigned(index)))
            }
            (Opcode::GetElementPtr, _) => types.iter().copied().reduce(|ty, index| table.indexed_pointer(ty, index)),
            _ => types.first().copied(),
        };
        ty.map_or_else(|| fail(self.since(start), format!("`{}` has no such member", self.show(types[0]))), Ok)
    }

    /// `T, ptr`, or `T*` as it was before LLVM 3.7.
    #[inline(always)]
    pub fn accessed_and_pointer_types(&mut self) -> Parsed<(Type, Type)> {
        let first = self.value_type()?;
        if self.ahead() == b", ptr %" {
            self.advance(5, 1);
            self.pointee = None;
            return Ok((first, Type::PTR));
        }
        if self.eat(b',') {
            return Ok((first, self.value_type()?));
        }
        self.found.old_syntax = true;
        match self.pointee {
            Some(pointee) => Ok((pointee, first)),
            None => self.expected("`,` and an address: the type that is accessed comes first, as in `i32, ptr %p`"),
        }
    }

    fn terminator(&mut self, opcode: Opcode) -> Parsed {
        match opcode {
            Opcode::Br if self.sees("label") => self.target(),
            Opcode::Br => {
                self.typed_operand()?;
                (0..2).try_for_each(|_| self.expect(b',').and_then(|()| self.target()))
            }
            Opcode::Ret => match self.ty()? {
                Type::VOID => Ok(()),
                ty => self.operand(ty),
            },
            Opcode::Switch => {
                self.typed_operand()?;
                self.expect(b',')?;
                self.target()?;
                self.expect(b'[')?;
                while !self.eat(b']') {
                    self.typed_operand()?;
                    self.expect(b',')?;
                    self.target()?;
                }
                Ok(())
            }
            Opcode::IndirectBr => {
                self.typed_operand()?;
                self.expect(b',')?;
                self.target_list()
            }
            Opcode::Resume => self.typed_operand().map(drop),
            _ => Ok(()),
        }
    }

    fn alloca(&mut self) -> Parsed<InstData> {
        let (allocated, mut align, mut space) = (self.value_type()?, None, 0);
        while self.has_more() {
            if self.eat_word("align") {
                align = self.alignment()?;
            } else if let Some(given) = self.address_space()? {
                space = given;
            } else {
                let (_, count) = self.typed_value()?;
                if count != self.func.constants.int(Type::I32, 1) {
                    self.buffers.operands.push(count);
                }
            }
        }
        let align = align.unwrap_or_else(|| self.preferred_alignment(allocated));
        Ok(InstData::new(Opcode::Alloca, Type::pointer(space)).with_element_type(allocated).with_align(align))
    }

    /// LLVM prefers at least 8 bytes for a struct.
    fn preferred_alignment(&self, mut ty: Type) -> Align {
        while let Some(&TypeData::Array { element, .. }) = self.module.types.data(ty) {
            ty = element;
        }
        let least = Align::at_least(if self.module.types.as_struct(ty).is_some() { 8 } else { 1 });
        self.module.types.layout(ty).map_or(least, |layout| layout.align.max(least))
    }

    #[inline]
    fn memory_access(&mut self, mut data: InstData) -> Parsed<InstData> {
        let opcode = data.opcode;
        let mut atomic = Atomic::default();
        let is_atomic = !matches!(opcode, Opcode::Load | Opcode::Store) || self.eat_word("atomic");
        if is_atomic {
            atomic.weak = opcode == Opcode::CmpXchg && self.eat_word("weak");
            data.flags = self.known_flags(opcode);
        }
        let accessed = match opcode {
            Opcode::Load => {
                let (loaded, pointer) = self.accessed_and_pointer_types()?;
                self.address(pointer, loaded)?;
                data.ty = loaded;
                loaded
            }
            Opcode::Store => {
                let stored = self.typed_operand()?;
                self.expect(b',')?;
                let pointer = self.value_type()?;
                self.address(pointer, stored)?;
                stored
            }
            Opcode::Fence => Type::VOID,
            _ => self.atomic_update(&mut data, &mut atomic)?,
        };
        if is_atomic {
            self.synchronization(opcode, &mut atomic)?;
            data = data.with_atomic(atomic);
        }
        let mut align = None;
        if let [start @ .., b'0'..=b'9'] = self.ahead::<9>()
            && start == b", align "
        {
            self.advance(7, 1);
            align = self.alignment()?;
        } else if self.has_more() {
            self.expect_word("align")?;
            align = self.alignment()?;
        }
        Ok(data.with_align(align.unwrap_or_else(|| {
            let layout = self.module.types.layout(accessed).unwrap_or_default();
            if is_atomic { Align::at_least(layout.store_size) } else { layout.align }
        })))
    }

    /// The operands of `cmpxchg` or `atomicrmw`, and the type in memory.
    #[inline(never)]
    fn atomic_update(&mut self, data: &mut InstData, atomic: &mut Atomic) -> Parsed<Type> {
        if data.opcode == Opcode::AtomicRmw {
            let Some(op) = self.keyword() else { return self.expected("an operation such as `add` or `xchg`") };
            atomic.op = op;
        }
        self.typed_operand()?;
        self.expect(b',')?;
        let ty = self.typed_operand()?;
        data.ty = ty;
        if data.opcode == Opcode::CmpXchg {
            self.expect(b',')?;
            self.typed_operand()?;
            data.ty = self.module.types.literal_struct(&[ty, Type::I1], false);
        }
        Ok(ty)
    }

    #[inline(never)]
    fn synchronization(&mut self, opcode: Opcode, atomic: &mut Atomic) -> Parsed {
        let start = self.at;
        if self.eat_word("syncscope") {
            self.expect(b'(')?;
            atomic.scope = self.module.atoms.intern(&self.string()?);
            self.expect(b')')?;
        } else if self.eat_word("singlethread") {
            atomic.scope = self.module.atoms.intern(b"singlethread");
        }
        if atomic.scope != Atom::EMPTY && InstData::new(opcode, Type::VOID).with_atomic(*atomic).atomic() != *atomic {
            return fail(self.since(start), "this module has too many distinct scopes and metadata kinds");
        }
        let Some(ordering) = self.keyword() else { return self.expected("an ordering such as `seq_cst`") };
        atomic.ordering = ordering;
        if opcode == Opcode::CmpXchg {
            atomic.failure = self.keyword().unwrap_or_default();
        }
        Ok(())
    }

    #[inline(never)]
    fn exception(&mut self, mut data: InstData) -> Parsed<InstData> {
        if data.opcode == Opcode::LandingPad {
            data.ty = self.value_type()?;
            if self.eat_word("personality") {
                self.personality_of_pad()?;
            }
            data.detail = self.eat_word("cleanup").into();
            while self.eat_word("catch") || self.eat_word("filter") {
                let clause = self.typed_constant()?;
                self.buffers.operands.push(clause);
            }
            return Ok(data);
        }
        let is_return = matches!(data.opcode, Opcode::CatchRet | Opcode::CleanupRet);
        self.expect_word(if is_return { "from" } else { "within" })?;
        self.operand(Type::TOKEN)?;
        data.ty = if is_return { Type::VOID } else { Type::TOKEN };
        match data.opcode {
            Opcode::CatchRet => self.expect_word("to").and_then(|()| self.target())?,
            Opcode::CleanupRet => drop(self.unwind_target()?),
            Opcode::CatchSwitch => {
                self.target_list()?;
                data.detail = self.unwind_target()?.into();
            }
            _ => {
                self.expect(b'[')?;
                self.list(b']', |parser| {
                    let ty = parser.value_type()?;
                    let value = if ty == Type::METADATA { parser.metadata_argument()? } else { parser.value(ty)? };
                    parser.buffers.operands.push(value);
                    Ok(())
                })?;
            }
        }
        Ok(data)
    }

    /// Says whether there is a block.
    fn unwind_target(&mut self) -> Parsed<bool> {
        self.expect_word("unwind")?;
        if self.eat_word("to") { self.expect_word("caller").map(|()| false) } else { self.target().map(|()| true) }
    }
}
