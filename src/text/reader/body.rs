//! A function's body: its blocks, and the statements in them.

use super::locals::Local;
use super::outline::{Definition, Outline};
use super::parser::{Buffers, Context, Parser};
use super::{Undeclared, upgrade};
use crate::ir::{Block, Function, GlobalId, Type, Value};
use crate::report::{Diagnostic, Origin, Span};
use crate::text::cursor::{Cursor, Name, Parsed, fail};

/// What came of reading a body.
pub enum Body {
    Read,
    /// An error is among the diagnostics: the body's own, or the outline's if the function's header has one.
    Faulty,
    /// Pass these to [`Outline::declare`], and read the body again.
    Needs(Vec<Undeclared>),
}

/// Reads one body after another, and keeps its buffers between them.
#[derive(Default)]
pub struct BodyReader {
    /// Leaves out what only the printer and the bytecode writer need, such as debug records.
    pub for_code_only: bool,
    buffers: Buffers,
}

impl BodyReader {
    /// The body is not verified yet.
    pub fn read(
        &mut self,
        outline: &Outline,
        global: GlobalId,
        into: &mut Function,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Body {
        let Some(definition) = outline.bodies.get(&global) else { return Body::Faulty };
        let (module, scope) = (&outline.module, &outline.scope);
        let mut context =
            Context { module, scope, func: into, buffers: &mut self.buffers, for_code_only: self.for_code_only };
        let span = Span { start: definition.parameters, end: module.globals[global].span.end };
        let (result, found) = context.parse(span, |parser| parser.body(global, definition));
        // A missing type may be the cause of whatever went wrong after it.
        let has_errors = found.has_errors();
        if !found.undeclared.is_empty() && (result.is_ok() || has_errors) {
            return Body::Needs(found.undeclared);
        }
        let outcome = if has_errors || result.is_err() { Body::Faulty } else { Body::Read };
        diagnostics.extend(found.diagnostics);
        diagnostics.extend(result.err().filter(|_| !has_errors).map(|error| *error));
        outcome
    }
}

impl<'a> Parser<'a> {
    fn body(&mut self, global: GlobalId, definition: &Definition) -> Parsed {
        let (module, function) = (self.module, &self.module.globals[global]);
        let params = module.types.signature(function.value_type).map_or(&[][..], |signature| &signature.params);
        self.func.reset(global, params);
        self.buffers.locals.reset(function.span.range().len());
        self.buffers.block.clear();
        self.parameters(true)?;
        self.move_to(definition.blocks as usize);
        self.blocks(function.span.start as usize)?;
        self.resolve_forward_uses()?;
        self.find_taken_blocks(definition)?;
        if self.found.old_lifetime {
            upgrade::point_lifetimes_at_slots(self.func, module);
        }
        if self.found.removed_expression {
            upgrade::expand_removed_expressions(self.func, &module.types);
        }
        Ok(())
    }

    /// Origins count from `base`.
    #[cfg_attr(hot_paths, optimize(speed))]
    fn blocks(&mut self, base: usize) -> Parsed {
        let mut open = None;
        loop {
            let (gap, start) = (self.last, self.at);
            let origin = Origin((start - base) as u32);
            let result = match self.peek() {
                b'%' => {
                    let local = self.local()?;
                    self.expect(b'=')?;
                    Some(local)
                }
                b'#' => {
                    self.debug_record()?;
                    continue;
                }
                b'}' => break,
                _ if self.eat_word("uselistorder") => {
                    self.typed_value()?;
                    self.expect(b',')?;
                    self.skip_group()?;
                    continue;
                }
                _ => match self.label()? {
                    Some(label) => {
                        self.expect_closed(open)?;
                        open = Some(self.open_block(Some(label), start, origin)?);
                        continue;
                    }
                    None => None,
                },
            };
            let block = match open {
                Some(block) => block,
                None => {
                    *open.insert(self.open_block(label_in_comment(&self.cursor.text[gap..start]), start, origin)?)
                }
            };
            let Some(inst) = self.instruction(origin)? else { continue };
            match (result, self.func[inst].ty) {
                (None, Type::VOID) => {}
                (None, _) => self.buffers.locals.add_unnamed(inst.into()),
                (Some(_), Type::VOID) => {
                    return fail(Cursor::new(self.text, start).token(), "this instruction gives no value to name");
                }
                (Some(local), _) => self.define(&local, inst.into(), start)?,
            }
            if self.func[inst].opcode.is_terminator() {
                self.func.set_insts(block, &self.buffers.block);
                self.buffers.block.clear();
                open = None;
            }
        }
        self.expect_closed(open)?;
        if self.func.layout.is_empty() {
            return fail(self.token(), "a function needs at least one block; `declare` it if it has no body");
        }
        let count = self.func.inst_bound();
        self.func.debug_records.retain(|record| (record.before.as_u32() as usize) < count);
        self.bump();
        self.finish()
    }

    #[inline]
    fn label(&mut self) -> Parsed<Option<Local<'a>>> {
        let end = if self.peek() == b'"' { self.token().end as usize } else { self.name_end(self.at) };
        if self.byte(end) != b':' || end == self.at {
            return Ok(None);
        }
        // A label is a name with no sigil.
        self.at -= 1;
        let label = if self.text.as_bytes()[self.at + 1..end].iter().all(u8::is_ascii_digit) {
            self.local()?
        } else {
            self.name()?.into()
        };
        self.bump();
        Ok(Some(label))
    }

    fn open_block(&mut self, label: Option<Local>, start: usize, origin: Origin) -> Parsed<Block> {
        let block = self.func.create_block(origin);
        self.func.layout.push(block);
        match label {
            Some(label) => self.define(&label, block.into(), start)?,
            None => self.buffers.locals.add_unnamed(block.into()),
        }
        Ok(block)
    }

    fn expect_closed(&self, open: Option<Block>) -> Parsed {
        let Some(block) = open else { return Ok(()) };
        let last = self.buffers.block.last().map_or(Value::from(block), |&inst| inst.into());
        let offset = self.func.origin_of(last).within(self.module.globals[self.func.global].span);
        fail(Span::at(offset), "the block ends here without a terminator, such as `br` or `ret`")
    }

    fn find_taken_blocks(&mut self, definition: &Definition) -> Parsed {
        for &(id, span) in &definition.taken {
            let address = &self.module.block_addresses[id];
            let label = Name { text: address.label[..].into(), numbered: address.numbered };
            match self.find_local(&label.clone().into()).and_then(Value::as_block) {
                Some(block) => self.func.taken_blocks.push((id, block)),
                None => return fail(span, format!("no block has the label `%{label}` in that function")),
            }
        }
        Ok(())
    }
}

/// Up to LLVM 8, a numbered block had only the comment `; <label>:4` in the gap above it.
fn label_in_comment(gap: &str) -> Option<Local<'static>> {
    let digits = gap.lines().rev().find_map(|line| line.trim_start().strip_prefix("; <label>:"))?;
    digits.split(|next: char| !next.is_ascii_digit()).next()?.parse().ok().map(Local::Number)
}
