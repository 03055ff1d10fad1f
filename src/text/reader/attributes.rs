//! Attributes and calling conventions. A run of attributes is decoded once, and after that known by its text.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::fast::FixedState;
use hashbrown::{HashSet, HashTable};

use super::constant::is_constant_word;
use super::downgrade;
use super::parser::Parser;
use super::types::is_type_word;
use crate::ir::{AttrSet, Attribute, Convention, Opcode, Type};
use crate::report::Span;
use crate::text::cursor::{Cursor, Parsed, fail, tidy};

pub type AttributeCache = HashTable<(Span, AttrSet)>;

/// Where attributes stand, which decides what ends them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Function,
    Result,
    Parameter,
    Argument,
    /// Inside `attributes #0 = { … }`.
    Group,
}

const TYPED: &[&str] = &["byval", "byref", "sret", "elementtype", "inalloca", "preallocated"];

/// Those of LLVM 22, and the older ones that it still reads.
const KNOWN: &str = "align alignstack allocalign allockind allocptr allocsize alwaysinline argmemonly builtin byref \
    byval captures cold convergent coro_elide_safe coro_only_destroy_when_complete dead_on_return dead_on_unwind \
    dereferenceable dereferenceable_or_null disable_sanitizer_instrumentation elementtype fn_ret_thunk_extern hot \
    hybrid_patchable immarg inaccessiblemem_or_argmemonly inaccessiblememonly inalloca initializes inlinehint inreg \
    jumptable memory minsize mustprogress naked nest noalias nobuiltin nocallback nocapture nocf_check \
    nocreateundeforpoison nodivergencesource noduplicate noext nofpclass nofree noimplicitfloat noinline nomerge \
    nonlazybind nonnull noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync noundef \
    nounwind null_pointer_is_valid optdebug optforfuzzing optnone optsize preallocated presplitcoroutine range \
    readnone readonly returned returns_twice safestack sanitize_address sanitize_alloc_token sanitize_hwaddress \
    sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking \
    sanitize_thread sanitize_type shadowcallstack signext skipprofile speculatable speculative_load_hardening sret ssp \
    sspreq sspstrong strictfp swiftasync swifterror swiftself uwtable vscale_range willreturn writable writeonly \
    zeroext";

fn is_known(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| KNOWN.split(' ').collect());
    WORDS.contains(word)
}

impl Cursor<'_> {
    /// To a `%` or `@` that follows a space, if no comma comes before it.
    #[inline]
    fn distance_to_name(&self) -> Option<usize> {
        let rest = self.rest();
        let len = memchr::memchr3(b'%', b'@', b',', &rest[..rest.len().min(256)])?;
        (rest[len] != b',' && rest[0] != b'#' && rest[..len].ends_with(b" ")).then_some(len)
    }

    /// Steps over one attribute, if one is next.
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    fn skip_attribute(&mut self, position: Position) -> Parsed<bool> {
        match self.peek() {
            b'a'..=b'z' => return self.skip_attribute_word(position),
            b'#' if position == Position::Function && self.byte(self.at + 1).is_ascii_digit() => self.skip_token(),
            b'"' => {
                self.string()?;
                if self.eat(b'=') {
                    self.string()?;
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn skip_attribute_word(&mut self, position: Position) -> Parsed<bool> {
        let (word, mut ahead) = (self.word(), *self);
        ahead.skip(word);
        let is_common = matches!(word, "noundef" | "nonnull" | "dereferenceable");
        if word == "align" && position != Position::Function {
            ahead.eat(b'=');
            if ahead.peek() != b'(' {
                ahead.number::<u64>()?;
            }
        } else if !is_common {
            let is_opcode = || word.parse::<Opcode>().is_ok();
            let (is_other, is_doubtful) = match position {
                Position::Function => {
                    let is_property = matches!(word, "align" | "section" | "partition" | "comdat" | "gc" | "addrspace")
                        || matches!(word, "prefalign" | "prefix" | "prologue" | "personality" | "to")
                        || matches!(word, "tail" | "musttail" | "notail" | "uselistorder");
                    (is_property || is_opcode() || ahead.peek() == b':', self.is_on_new_line())
                }
                Position::Result => (is_type_word(word) || word == "addrspace", ahead.peek() == b'@'),
                Position::Argument => (is_constant_word(word) || is_opcode(), matches!(ahead.peek(), b',' | b')')),
                Position::Parameter | Position::Group => (is_type_word(word), false),
            };
            if is_other || (is_doubtful && !is_known(word)) {
                return Ok(false);
            }
            if position == Position::Group && ahead.eat(b'=') {
                ahead.number::<u64>()?;
            }
        }
        if ahead.peek() == b'(' {
            ahead.skip_group()?;
        }
        *self = ahead;
        Ok(true)
    }
}

impl Parser<'_> {
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn attributes(&mut self, position: Position) -> Parsed<AttrSet> {
        if matches!(self.peek(), b'a'..=b'z' | b'#' | b'"') && !self.sees_common_type() {
            self.attribute_run(position)
        } else {
            Ok(AttrSet::EMPTY)
        }
    }

    #[cfg_attr(hot_paths, optimize(speed))]
    fn attribute_run(&mut self, position: Position) -> Parsed<AttrSet> {
        let (start, source) = (self.cursor, self.module.source.text.as_bytes());
        let hash_of = |span: Span| FixedState::default().hash_one(&source[span.range()]);
        let find = |cache: &AttributeCache, span: Span| {
            cache.find(hash_of(span), |&(known, _)| source[known.range()] == source[span.range()]).map(|&(_, set)| set)
        };
        // Most runs end at their value's name, and are then found without a look at their words.
        if matches!(position, Position::Argument | Position::Parameter)
            && let Some(len) = self.distance_to_name()
            && let Some(set) = find(&self.buffers.attribute_cache, Span::new(self.at, self.at + len - 1))
        {
            self.advance(len - 1, 1);
            return Ok(set);
        }
        while self.skip_attribute(position)? {}
        if self.at == start.at {
            return Ok(AttrSet::EMPTY);
        }
        let span = self.since(start.at);
        if let Some(set) = find(&self.buffers.attribute_cache, span) {
            return Ok(set);
        }
        self.cursor = start;
        let (items, stands_alone) = self.attribute_list(position)?;
        let set = self.module.attributes.intern(&items);
        if stands_alone {
            self.buffers.attribute_cache.insert_unique(hash_of(span), (span, set), |&(span, _)| hash_of(span));
        }
        Ok(set)
    }

    /// Also says whether the text means the same wherever it stands, and needs no note.
    pub fn attribute_list(&mut self, position: Position) -> Parsed<(Vec<Attribute>, bool)> {
        let (pointee, mut items, mut stands_alone) = (self.pointee, Vec::new(), true);
        loop {
            let mut end = self.cursor;
            if !end.skip_attribute(position)? {
                return Ok((items, stands_alone));
            }
            stands_alone &= self.attribute(end.since(self.at), pointee, &mut items)?;
            self.cursor = end;
        }
    }

    fn attribute(&mut self, span: Span, pointee: Option<Type>, items: &mut Vec<Attribute>) -> Parsed<bool> {
        if self.eat(b'#') {
            let group = self.scope.groups.get(&self.number::<u32>()?);
            items.extend(group.into_iter().flatten().cloned());
            if group.is_none() && !std::mem::replace(&mut self.found.dropped_group, true) {
                self.note(span, "references to attribute groups that are not in the text are dropped");
            }
            return Ok(group.is_some());
        }
        if self.peek() == b'"' {
            let key = self.string()?.into_owned();
            let value = if self.eat(b'=') { self.string()?.into_owned() } else { Vec::new() };
            items.push(Attribute::Pair(key.into(), value.into()));
            return Ok(true);
        }
        let word = self.word();
        self.skip(word);
        if TYPED.contains(&word) {
            let (ty, stands_alone) = self.attribute_type(word, span, pointee)?;
            items.push(Attribute::Typed(word.into(), ty));
            return Ok(stands_alone);
        }
        let text = if word == "align" {
            let _ = self.eat(b'=') || self.eat(b'(');
            let Some(align) = self.alignment()? else { return Ok(true) };
            format!("align {}", align.bytes())
        } else if self.eat(b'=') {
            format!("{word}({})", self.number::<u64>()?)
        } else {
            format!("{word}{}", tidy(&self.text[self.last..span.end as usize]))
        };
        if let Some(older) = downgrade::attribute(word, &text) {
            items.extend(older);
            return Ok(true);
        }
        items.push(Attribute::Word(text.into()));
        if !is_known(word) {
            self.note(span, format!("`{word}` is not an attribute of LLVM 22; it is kept, and has no effect"));
        }
        Ok(is_known(word))
    }

    fn attribute_type(&mut self, word: &str, span: Span, pointee: Option<Type>) -> Parsed<(Type, bool)> {
        if !self.eat(b'(') {
            // Before LLVM 12, the pointer's type said it.
            return match pointee {
                Some(ty) => Ok((ty, false)),
                None => fail(span, format!("`{word}` needs a type, as in `{word}(%struct.S)`")),
            };
        }
        let mut ty = if word == "sret" { self.partial_type()? } else { self.ty()? };
        let is_missing = !std::mem::take(&mut self.missing_types).is_empty();
        if is_missing {
            let message = format!("`{}` is not defined; `sret` needs no layout, so `i8` stands for it", self.show(ty));
            self.note(span, message);
            ty = Type::I8;
        }
        self.expect(b')')?;
        Ok((ty, !is_missing && !self.found.has_errors()))
    }

    #[inline]
    pub fn convention(&mut self) -> Parsed<Convention> {
        let word = if self.sees_common_type() { "" } else { self.word() };
        if !(word.ends_with("cc") || word.starts_with("cc") || word.bytes().any(|byte| byte == b'_')) {
            return Ok(Convention::C);
        }
        if word.strip_prefix("cc").is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit())) {
            self.skip("cc");
            return self.number().map(Convention);
        }
        let mut ahead = self.cursor;
        ahead.skip(word);
        if word == "riscv_vls_cc" && ahead.peek() == b'(' {
            ahead.skip_group()?;
        }
        match Convention::from_name(&self.text[self.at..ahead.last]) {
            Some(convention) => {
                self.cursor = ahead;
                Ok(convention)
            }
            // Unlike an attribute, it can't be ignored.
            None if word.ends_with("cc") => fail(self.token(), format!("`{word}` is no calling convention of LLVM 22")),
            None => Ok(Convention::C),
        }
    }
}
