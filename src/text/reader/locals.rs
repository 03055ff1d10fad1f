//! The names of a body's values and blocks.
//!
//! Numbers are only names, so they may have gaps and come in any order. A value with no name takes the number after
//! the last one, unless something else defines that. A use before its definition stands as a parameter past the real
//! ones until the body's end.

use std::borrow::Cow;
use std::hash::BuildHasher;

use cranelift_entity::packed_option::PackedOption;
use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashTable};

use super::parser::Parser;
use crate::ir::{Inst, LocalName, Type, Value};
use crate::report::Span;
use crate::text::cursor::{Cursor, Name, Parsed, fail};

pub enum Local<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl<'a> From<Name<'a>> for Local<'a> {
    fn from(name: Name<'a>) -> Self {
        let number = name.numbered.then(|| str::from_utf8(&name.text).ok()?.parse().ok()).flatten();
        number.map_or(Self::Text(name.text), Self::Number)
    }
}

#[derive(Default)]
pub struct Locals {
    dense: Vec<PackedOption<Value>>,
    /// Numbers from here on are too far apart for the dense table.
    dense_bound: usize,
    sparse: HashMap<u32, Value>,
    named: HashTable<(LocalName, Value)>,
    unnamed: Vec<(u32, Value)>,
    next_number: u32,
    /// Each use before a definition: where it is, and the type it expects.
    forward: Vec<(u32, Type)>,
    resolved: Vec<Value>,
    /// The instructions that have such a use.
    waiting: Vec<Inst>,
    forward_seen: usize,
}

impl Locals {
    pub fn reset(&mut self, text_len: usize) {
        self.dense.clear();
        self.dense_bound = text_len;
        // Clearing takes time in proportion to the capacity, which one huge body must not impose on all that follow.
        if self.named.capacity().max(self.sparse.capacity()) > text_len {
            (self.named, self.sparse) = Default::default();
        }
        self.sparse.clear();
        self.named.clear();
        self.unnamed.clear();
        self.forward.clear();
        self.waiting.clear();
        (self.next_number, self.forward_seen) = (0, 0);
    }

    #[inline]
    pub fn add_unnamed(&mut self, value: Value) {
        self.unnamed.push((self.next_number, value));
        self.next_number = self.next_number.saturating_add(1);
    }

    /// To be called for each instruction, once its operands are read.
    #[inline]
    pub fn watch(&mut self, inst: Inst) {
        if self.forward_seen != self.forward.len() {
            self.forward_seen = self.forward.len();
            self.waiting.push(inst);
        }
    }

    /// Says whether the number was free.
    #[inline(always)]
    fn add_number(&mut self, number: u32, value: Value) -> bool {
        let is_next = number as usize == self.dense.len() && self.dense.len() < self.dense_bound;
        if is_next {
            self.dense.push(value.into());
        }
        is_next || self.add_number_out_of_turn(number, value)
    }

    fn add_number_out_of_turn(&mut self, number: u32, value: Value) -> bool {
        let (index, is_free) = (number as usize, self.numbered(number).is_none());
        if is_free && index < self.dense_bound {
            self.dense.resize(self.dense.len().max(index + 1), None.into());
            self.dense[index] = value.into();
        } else if is_free {
            self.sparse.insert(number, value);
        }
        is_free
    }

    #[inline]
    fn numbered(&self, number: u32) -> Option<Value> {
        match self.dense.get(number as usize) {
            Some(value) => value.expand(),
            None if self.sparse.is_empty() => None,
            None => self.sparse.get(&number).copied(),
        }
    }
}

impl<'a> Cursor<'a> {
    /// A name, with the `%` that the cursor is on.
    #[inline(always)]
    pub fn local(&mut self) -> Parsed<Local<'a>> {
        let Some((number, end)) = self.local_number() else { return self.name().map(Local::from) };
        self.move_to(end);
        Ok(Local::Number(number))
    }

    /// The number after the `%` that the cursor is on, and where it ends.
    #[inline(always)]
    fn local_number(&self) -> Option<(u32, usize)> {
        let (number, end) = self.digits(self.at + 1);
        (2..=10).contains(&(end - self.at)).then_some((number as u32, end))
    }
}

impl Parser<'_> {
    #[inline(always)]
    pub fn value(&mut self, ty: Type) -> Parsed<Value> {
        if self.peek() == b'%' { self.local_value(ty) } else { self.constant(ty) }
    }

    #[inline]
    pub fn typed_value(&mut self) -> Parsed<(Type, Value)> {
        let ty = self.value_type()?;
        Ok((ty, self.value(ty)?))
    }

    /// The commonest operand is a number that is defined already, and it takes no call.
    #[inline(always)]
    fn local_value(&mut self, ty: Type) -> Parsed<Value> {
        if let Some((number, end)) = self.local_number()
            && let Some(value) = self.buffers.locals.dense.get(number as usize).and_then(|value| value.expand())
            && self.func.type_of(value) == ty
        {
            self.move_to(end);
            return Ok(value);
        }
        self.any_local_value(ty)
    }

    #[inline(never)]
    #[cfg_attr(hot_paths, optimize(speed))]
    fn any_local_value(&mut self, ty: Type) -> Parsed<Value> {
        let start = self.at;
        let local = self.local()?;
        match self.find_local(&local) {
            Some(value) if self.func.type_of(value) == ty => Ok(value),
            Some(value) => self.wrong_type(value, ty, self.since(start)),
            None => {
                let forward = &mut self.buffers.locals.forward;
                forward.push((start as u32, ty));
                Ok(Value::param((self.func.params.len() + forward.len() - 1) as u32))
            }
        }
    }

    #[inline(always)]
    pub fn find_local(&self, local: &Local) -> Option<Value> {
        match local {
            Local::Number(number) => self.buffers.locals.numbered(*number),
            Local::Text(text) => self.find_named(text),
        }
    }

    fn find_named(&self, text: &[u8]) -> Option<Value> {
        let is_it = |&(name, _): &(LocalName, Value)| **self.func.name_text(name) == *text;
        self.buffers.locals.named.find(FixedState::default().hash_one(text), is_it).map(|&(_, value)| value)
    }

    /// Gives a value the name that is written at `start`.
    #[inline(always)]
    pub fn define(&mut self, local: &Local, value: Value, start: usize) -> Parsed {
        match *local {
            Local::Number(number) if self.buffers.locals.add_number(number, value) => {
                self.buffers.locals.next_number = number.saturating_add(1);
                Ok(())
            }
            _ => self.define_by_name(local, value, start),
        }
    }

    fn define_by_name(&mut self, local: &Local, value: Value, start: usize) -> Parsed {
        match *local {
            Local::Text(ref text) if text.is_empty() => self.buffers.locals.add_unnamed(value),
            Local::Text(ref text) if self.find_named(text).is_none() => {
                let name = self.func.add_name(text);
                self.func.set_name(value, name);
                let hash_of = |name| FixedState::default().hash_one(&**self.func.name_text(name));
                self.buffers.locals.named.insert_unique(hash_of(name), (name, value), |&(name, _)| hash_of(name));
            }
            _ => return self.defined_twice(local, start),
        }
        Ok(())
    }

    #[cold]
    fn defined_twice(&self, local: &Local, start: usize) -> Parsed {
        let span = Cursor::new(self.text, start).token();
        let (name, line) = (self.excerpt(span), self.find_local(local).map_or(0, |first| self.line_of(first)));
        let name = name.trim_start_matches('%');
        fail(span, format!("`%{name}` is already defined on line {line}; in SSA form each name is defined once"))
    }

    #[cold]
    fn wrong_type<T>(&self, value: Value, wanted: Type, span: Span) -> Parsed<T> {
        let (name, line, ty) = (self.excerpt(span), self.line_of(value), self.func.type_of(value));
        let describe = |ty| if ty == Type::LABEL { "a block".to_owned() } else { format!("`{}`", self.show(ty)) };
        fail(span, format!("`{name}` is defined on line {line} as {}, but used as {}", describe(ty), describe(wanted)))
    }

    fn line_of(&self, value: Value) -> u32 {
        self.module.source.line(self.func.origin_of(value).within(self.module.globals[self.func.global].span))
    }

    /// Replaces each use that came before its definition.
    pub fn resolve_forward_uses(&mut self) -> Parsed {
        let locals = &mut self.buffers.locals;
        for index in 0..locals.unnamed.len() {
            let (number, value) = locals.unnamed[index];
            locals.add_number(number, value);
        }
        locals.resolved.clear();
        for index in 0..locals.forward.len() {
            let (start, ty) = self.buffers.locals.forward[index];
            let mut cursor = Cursor { at: start as usize, ..self.cursor };
            let (local, span) = (cursor.local()?, cursor.since(start as usize));
            match self.find_local(&local) {
                Some(value) if self.func.type_of(value) == ty => self.buffers.locals.resolved.push(value),
                Some(value) => return self.wrong_type(value, ty, span),
                None => {
                    let what = if ty == Type::LABEL { "no block has the label" } else { "nothing defines" };
                    return fail(span, format!("{what} `{}` in this function", self.excerpt(span)));
                }
            }
        }
        let (locals, first) = (&self.buffers.locals, self.func.params.len());
        let resolve = |value: &mut Value| {
            if let Some(index) = value.as_param().and_then(|index| (index as usize).checked_sub(first)) {
                *value = locals.resolved[index];
            }
        };
        for &inst in &locals.waiting {
            self.func.operands_mut(inst).iter_mut().for_each(resolve);
        }
        self.func.debug_records.iter_mut().flat_map(|record| &mut record.values).for_each(resolve);
        Ok(())
    }
}
