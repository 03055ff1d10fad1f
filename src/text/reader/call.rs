//! `call`, `invoke` and `callbr`.

use super::attributes::Position;
use super::infer::Usage;
use super::parser::Parser;
use super::upgrade::Change;
use crate::ir::{AttrSet, Bundle, CallSite, Inst, InstData, Intrinsic, Opcode, TailKind, Type, Value};
use crate::report::Origin;
use crate::text::cursor::{Cursor, Parsed, fail};

impl Parser<'_> {
    /// What follows the opcode.
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn call(&mut self, opcode: Opcode, tail: TailKind, origin: Origin) -> Parsed<Option<Inst>> {
        let flags = self.known_flags(opcode);
        let convention = self.convention()?;
        let result_attributes = self.attributes(Position::Result)?;
        let space = self.address_space()?.unwrap_or(self.scope.address_spaces[2]);
        let (written, pointee) = (self.ty()?, self.pointee);
        if self.rest().starts_with(b"@llvm.dbg.") {
            let name = &self.cursor.text[self.token().range()];
            self.skip(name);
            return self.debug_call(&name["@llvm.dbg.".len()..]).map(|()| None);
        }
        let (callee_at, known) = (self.at, self.found.undeclared.len());
        let callee = match self.peek() {
            b'@' => self.global_address(Type::pointer(space), true)?,
            _ if self.eat_word("asm") => self.inline_asm()?,
            _ => self.value(Type::pointer(space))?,
        };
        self.buffers.operands.push(callee);
        let base = self.buffers.types.len();
        self.arguments()?;

        let is_undeclared = self.found.undeclared.get(known).is_some_and(|first| first.is_at(callee_at));
        let intrinsic = match is_undeclared {
            true => Intrinsic::from_name(&Cursor::new(self.text, callee_at).name()?.text),
            false => self.module.intrinsic(callee),
        };
        let change = intrinsic.and_then(|known| Change::of(known, &self.buffers.types[base..]));
        let result = match change {
            Some(change) => {
                self.upgrade_arguments(change, base);
                self.module.types.signature(written).map_or(written, |signature| signature.result)
            }
            None => pointee.filter(|&pointee| self.is_callee_type(pointee, callee, base)).unwrap_or(written),
        };
        let (signature, ty) = match self.module.types.signature(result) {
            Some(signature) => (result, signature.result),
            None => (self.signature(result, base, false), result),
        };
        if is_undeclared {
            self.found.undeclared[known].usage = Usage::Call(signature, convention);
        }
        if intrinsic == Some(Intrinsic::ThreadLocalAddress) {
            let arguments = self.found.undeclared.iter_mut().skip(known + usize::from(is_undeclared));
            arguments.for_each(|variable| variable.usage = Usage::ThreadLocal);
        }
        self.buffers.types.truncate(base);

        let mut site = CallSite::new(signature, convention, self.attributes(Position::Function)?, result_attributes);
        if self.eat(b'[') {
            site.bundles = self.bundles()?;
        }
        self.call_targets(opcode)?;
        let data = InstData::new(opcode, ty).with_flags(flags).with_tail_kind(tail);
        let (attributes, operands) = (&self.buffers.argument_attributes, &self.buffers.operands);
        let inst = self.func.create_call(data, site, attributes, operands, origin);
        self.place(inst)?;
        Ok(Some(inst))
    }

    /// Pushes each argument's value, type and attributes on their buffers.
    fn arguments(&mut self) -> Parsed {
        self.buffers.argument_attributes.clear();
        self.expect(b'(')?;
        self.list(b')', |parser| {
            // A `musttail` call passes on its caller's variable arguments.
            if parser.eat_ellipsis() {
                return Ok(());
            }
            let (start, ty) = (parser.at, parser.value_type()?);
            let (attributes, value) = match ty {
                Type::METADATA => (AttrSet::EMPTY, parser.metadata_argument()?),
                Type::LABEL => return fail(parser.since(start), "a block can't be an argument"),
                _ => (parser.attributes(Position::Argument)?, parser.value(ty)?),
            };
            parser.buffers.types.push(ty);
            parser.buffers.argument_attributes.push(attributes);
            parser.buffers.operands.push(value);
            Ok(())
        })
    }

    /// In `call T* @f(…)` with a function type `T`, LLVM up to 3.6 meant the callee's type, and later the result's.
    fn is_callee_type(&self, pointee: Type, callee: Value, base: usize) -> bool {
        let Some(signature) = self.module.types.signature(pointee) else { return false };
        let arguments = &self.buffers.types[base..];
        let fits =
            if signature.variadic { arguments.starts_with(&signature.params) } else { *arguments == *signature.params };
        match callee.as_global().map(|global| self.module.globals[global].value_type) {
            Some(declared) if declared == pointee => fits,
            Some(declared) if self.module.types.signature(declared).is_some_and(|known| known.result.is_pointer()) => {
                false
            }
            _ => fits && (signature.variadic || self.found.old_syntax),
        }
    }

    fn bundles(&mut self) -> Parsed<Box<[Bundle]>> {
        let mut bundles = Vec::new();
        self.list(b']', |parser| {
            let (tag, before) = (parser.module.atoms.intern(&parser.string()?), parser.buffers.operands.len());
            parser.expect(b'(')?;
            parser.list(b')', |parser| {
                if !parser.eat_word("metadata") {
                    return parser.typed_operand().map(drop);
                }
                parser.metadata_argument().map(|value| parser.buffers.operands.push(value))
            })?;
            bundles.push(Bundle { tag, len: (parser.buffers.operands.len() - before) as u32 });
            Ok(())
        })?;
        Ok(bundles.into())
    }

    fn call_targets(&mut self, opcode: Opcode) -> Parsed {
        if opcode == Opcode::Call {
            return Ok(());
        }
        self.expect_word("to")?;
        self.target()?;
        if opcode == Opcode::CallBr {
            return self.target_list();
        }
        self.expect_word("unwind")?;
        self.target()
    }
}
