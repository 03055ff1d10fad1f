//! The state that every rule of the grammar shares. The rules are its methods, in the files beside this one.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::HashMap;

use super::attributes::AttributeCache;
use super::infer::Undeclared;
use super::locals::Locals;
use super::types::TypeCache;
use crate::ir::{Attachment, AttrSet, Attribute, BlockAddressId, Function, GlobalId, Inst, Module, Type, Value};
use crate::limits;
use crate::report::{Diagnostic, Span};
use crate::text::cursor::{Cursor, Name, Parsed, fail};

/// What names mean in the text, where the module itself has no use for them.
#[derive(Default)]
pub struct Scope {
    /// Differs between any two texts, so that a reader's caches can tell when they are stale.
    pub identity: u64,
    /// An error says why the type can't be used.
    pub types: HashMap<Name<'static>, Result<Type, String>>,
    pub groups: HashMap<u32, Vec<Attribute>>,
    pub block_addresses: HashMap<(GlobalId, Name<'static>), BlockAddressId>,
    /// The address spaces that the data layout gives to stack slots, globals and code.
    pub address_spaces: [u32; 3],
}

impl Scope {
    pub fn renew_identity(&mut self) {
        static IDENTITIES: AtomicU64 = AtomicU64::new(1);
        self.identity = IDENTITIES.fetch_add(1, Ordering::Relaxed);
    }
}

/// Everything that would otherwise be allocated for each body or instruction.
#[derive(Default)]
pub struct Buffers {
    pub identity: u64,
    pub locals: Locals,
    pub attribute_cache: AttributeCache,
    pub type_cache: TypeCache,
    pub operands: Vec<Value>,
    pub argument_attributes: Vec<AttrSet>,
    pub attachments: Vec<Attachment>,
    /// A stack, as types nest.
    pub types: Vec<Type>,
    /// The instructions of the block being read.
    pub block: Vec<Inst>,
}

pub struct Parser<'a> {
    pub cursor: Cursor<'a>,
    pub module: &'a Module,
    pub scope: &'a Scope,
    /// The body being read. Outside bodies, only its constants are used.
    pub func: &'a mut Function,
    pub buffers: &'a mut Buffers,
    pub mode: Mode,
    pub found: Findings,
    /// What the last type pointed to, if it was a typed pointer.
    pub pointee: Option<Type>,
    /// The named types that the type being read lacks, by their offsets.
    pub missing_types: Vec<usize>,
    depth: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub for_code_only: bool,
    /// Symbols may be demangled. That is only tried on text that fails without it.
    pub demangled: bool,
}

/// What reading turned up, beside its result.
#[derive(Default)]
pub struct Findings {
    /// Notes, and the errors that reading can go on after.
    pub diagnostics: Vec<Diagnostic>,
    pub undeclared: Vec<Undeclared>,
    /// Text after the item that is no part of it.
    pub stray: Option<Span>,
    pub dropped_metadata: bool,
    pub dropped_group: bool,
    /// A `load` or `getelementptr` had the syntax of before LLVM 3.7.
    pub old_syntax: bool,
    /// A constant expression is of a kind that LLVM 22 no longer has.
    pub removed_expression: bool,
    /// A lifetime marker has a size, as it had when it could take any pointer.
    pub old_lifetime: bool,
}

impl Findings {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// What a [`Parser`] works on.
pub struct Context<'a> {
    pub module: &'a Module,
    pub scope: &'a Scope,
    pub func: &'a mut Function,
    pub buffers: &'a mut Buffers,
    pub for_code_only: bool,
}

impl Context<'_> {
    /// Applies a rule to a span of the text. If it fails, it is tried again with demangled names, and the attempt
    /// that got further counts.
    pub fn parse<T>(&mut self, span: Span, rule: impl Fn(&mut Parser) -> Parsed<T>) -> (Parsed<T>, Findings) {
        if self.buffers.identity != self.scope.identity {
            *self.buffers = Buffers { identity: self.scope.identity, ..Buffers::default() };
        }
        let mut attempt = |demangled| {
            self.buffers.types.clear();
            let mut parser = Parser {
                cursor: Cursor::new(&self.module.source.text[..span.end as usize], span.start as usize),
                module: self.module,
                scope: self.scope,
                func: self.func,
                buffers: self.buffers,
                mode: Mode { for_code_only: self.for_code_only, demangled },
                found: Findings::default(),
                pointee: None,
                missing_types: Vec::new(),
                depth: 0,
            };
            (rule(&mut parser), parser.at, parser.found)
        };
        let (result, reached, found) = attempt(false);
        if result.is_ok() {
            return (result, found);
        }
        match attempt(true) {
            (second, further, found) if second.is_ok() || further > reached + 1 && found.undeclared.is_empty() => {
                (second, found)
            }
            _ => (result, found),
        }
    }
}

impl<'a> Parser<'a> {
    /// Runs a rule that may come back to itself.
    #[inline]
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::NESTING {
            return too_deep(self.token());
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Reads the members of a list whose opening bracket is behind, and its closing bracket.
    #[inline]
    pub fn list(&mut self, close: u8, mut member: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            member(self)?;
            if self.eat(close) {
                return Ok(());
            }
            if !self.eat(b',') {
                return self.expected(format_args!("`,` or `{}`", close as char));
            }
        }
    }

    /// Takes a comma, and says whether something other than an attachment follows it.
    #[inline(always)]
    pub fn has_more(&mut self) -> bool {
        self.eat(b',') && self.peek() != b'!'
    }

    pub fn eat_ellipsis(&mut self) -> bool {
        let found = self.rest().starts_with(b"...");
        if found {
            self.skip("...");
        }
        found
    }

    /// The name of a global or a comdat.
    #[inline]
    pub fn symbol(&mut self, called: bool) -> Parsed<Name<'a>> {
        if self.mode.demangled { self.demangled_name(called) } else { self.name() }
    }

    /// Gives each message once, and only so many of them, as a body may repeat its cause on every line.
    #[cold]
    pub fn report(&mut self, diagnostic: Diagnostic) {
        let diagnostics = &mut self.found.diagnostics;
        let is_new = diagnostics.len() < 20 && diagnostics.iter().all(|known| known.message != diagnostic.message);
        if is_new || (diagnostic.is_error() && !diagnostics.iter().rev().any(Diagnostic::is_error)) {
            diagnostics.push(diagnostic);
        }
    }

    pub fn note(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::note(span, message));
    }

    pub fn show(&self, ty: Type) -> impl std::fmt::Display {
        self.module.types.display(ty)
    }
}

pub fn too_deep<T>(span: Span) -> Parsed<T> {
    fail(span, format!("this nests deeper than the limit of {} levels", limits::NESTING))
}

impl<'a> Deref for Parser<'a> {
    type Target = Cursor<'a>;

    #[inline(always)]
    fn deref(&self) -> &Cursor<'a> {
        &self.cursor
    }
}

impl DerefMut for Parser<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}
