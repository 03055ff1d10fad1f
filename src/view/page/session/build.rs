//! One text under one set of settings, compiled a slice at a time, and only where the last build does not hold.
//!
//! A function's result depends on its own text, on all that is outside the bodies, and on the settings. Only a loop's
//! verdict also depends on other bodies, through how often they name a callee.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use bstr::ByteSlice;
use memchr::arch::all::is_equal;

use super::document::Document;
use super::findings::{Findings, Handover};
use crate::bytecode::{self, Analysis, Written, WrittenFunction};
use crate::ir::{Function, Global, Module};
use crate::pipeline::{self, Compilation, FunctionResult, Options, Stages};
use crate::report::{Counter, Detail, LineIndex, Origin};
use crate::settings::{Settings, Switch};
use crate::text::{Outline, Undeclared};
use crate::view::page::Lines;

/// Bytes of text between two looks at the requests, while the page waits: some tens of milliseconds.
const SLICE: usize = 1 << 20;
/// And while it does not, when a keystroke must not wait either.
const IDLE_SLICE: usize = 64 << 10;

pub struct Build {
    pub text: Arc<String>,
    pub lines: Rc<LineIndex>,
    pub settings: Settings,
    /// Its functions hold only their diagnostics. The rest is in `findings`, or made again when asked for.
    pub compilation: Compilation,
    /// `None` for a function that is yet to be compiled.
    findings: Vec<Option<Rc<Findings>>>,
    pending: VecDeque<usize>,
    undeclared: Vec<Undeclared>,
    /// Some declarations were inferred from the bodies, so any body may bear on any other.
    has_inferred: bool,
    stages: Stages,
    /// The bodies after the passes, while they are gathered for the bytecode.
    bodies: Vec<Option<Function>>,
    bytecode: Option<Rc<Bytecode>>,
}

pub struct Bytecode {
    pub written: Written,
    pub analysis: OnceCell<Option<Analysis>>,
    /// For each definition, its position among the bodies that were written.
    positions: Vec<Option<usize>>,
}

impl Build {
    /// `other` lends what it has found, as far as that holds for this text and these settings.
    pub fn new(document: &Document, settings: Settings, other: Option<&Build>) -> Self {
        let mut build = Self::blank(document, settings, Outline::read(document.text.clone()), other);
        if let Some(old) = other.filter(|old| !old.has_inferred && build.has_outline_of(old)) {
            build.reuse(old, &|new, index| is_equal(old.text_of(index), new.text_of(index)));
        }
        build.queue_the_rest();
        build
    }

    /// The build that follows this one, which is of the document as it was last settled. After a change of settings
    /// or an edit inside one body, it takes over the outline too.
    pub fn into_next(mut self, document: &Document, settings: Settings) -> Self {
        let (text, outline) = (&document.text, &mut self.compilation.outline);
        let edited = match Arc::ptr_eq(&self.text, text) {
            _ if self.has_inferred => None,
            true => Some(None),
            false => outline.revise(text, document.replaced_in(&self.text)).map(Some),
        };
        let Some(edited) = edited else { return Self::new(document, settings, Some(&self)) };
        let mut build = Self::blank(document, settings, std::mem::take(outline), Some(&self));
        build.reuse(&self, &|_, index| Some(index) != edited);
        build.queue_the_rest();
        build
    }

    fn blank(
        Document { text, lines, .. }: &Document,
        settings: Settings,
        outline: Outline,
        other: Option<&Build>,
    ) -> Self {
        let count = outline.definitions.len();
        let same_text = other.filter(|other| Arc::ptr_eq(&other.text, text));
        // The selector has no say in the bytecode.
        let for_bytecode = |settings: Settings| settings.with(Switch::FastPath, true);
        let same_bytecode = same_text.filter(|other| for_bytecode(other.settings) == for_bytecode(settings));
        let functions = std::iter::repeat_with(FunctionResult::default).take(count).collect();
        Self {
            lines: lines.clone(),
            bytecode: same_bytecode.and_then(|other| other.bytecode.clone()),
            compilation: Compilation { outline, functions, module_diagnostics: Vec::new() },
            findings: vec![None; count],
            pending: VecDeque::new(),
            undeclared: Vec::new(),
            has_inferred: false,
            stages: Stages::default(),
            bodies: Vec::new(),
            text: text.clone(),
            settings,
        }
    }

    pub fn is_of(&self, text: &Arc<String>, settings: &Settings) -> bool {
        Arc::ptr_eq(&self.text, text) && self.settings == *settings
    }

    /// Compiles one slice. Gives the progress in percent, if more are to come.
    pub fn advance(&mut self) -> Option<u32> {
        let options = self.options(Detail::Outcomes);
        let mut done = 0;
        while let Some(&index) = self.pending.front() {
            if done > SLICE {
                return Some((u64::from(self.global(index).span.start) * 100 / self.text.len() as u64) as u32);
            }
            done += self.global(index).span.range().len();
            let outline = &self.compilation.outline;
            let global = outline.definitions[index];
            let attempt = match self.has_inferred {
                true => Ok(self.stages.compile(outline, global, &options)),
                false => self.stages.run(outline, global, &options),
            };
            match attempt {
                Ok(result) => self.keep(index, Rc::new(Findings::of(&outline.module, result))),
                Err(undeclared) => self.undeclared.extend(undeclared),
            }
            self.pending.pop_front();
            if self.pending.is_empty() {
                self.queue_the_rest();
            }
        }
        None
    }

    /// Queues the functions that have no result, with the declarations that they lacked. If none is left, it finishes.
    fn queue_the_rest(&mut self) {
        if !self.undeclared.is_empty() {
            self.compilation.outline.declare(std::mem::take(&mut self.undeclared));
            self.has_inferred = true;
        }
        self.pending = (0..self.findings.len()).filter(|&index| self.findings[index].is_none()).collect();
        if self.pending.is_empty() {
            let options = self.options(Detail::Findings);
            self.compilation.module_diagnostics = pipeline::check_module(&self.compilation.outline, &options);
        }
    }

    fn keep(&mut self, index: usize, findings: Rc<Findings>) {
        self.compilation.functions[index].diagnostics = findings.diagnostics_at(self.global(index).span);
        self.findings[index] = Some(findings);
    }

    /// Both builds have the same outline, and `is_unchanged` says which functions have the same text too.
    fn reuse(&mut self, old: &Build, is_unchanged: &dyn Fn(&Self, usize) -> bool) {
        let for_code = |settings: Settings| {
            let mut settings =
                Switch::BYTECODE.into_iter().fold(settings, |settings, switch| settings.with(switch, true));
            settings.unroll = Default::default();
            settings
        };
        if for_code(old.settings) != for_code(self.settings) {
            return;
        }
        for (index, findings) in old.findings.iter().enumerate() {
            if let Some(findings) = findings
                && (old.settings.unroll == self.settings.unroll || !findings.has_loop())
                && is_unchanged(self, index)
                && findings.hold_in(&self.compilation.outline)
            {
                self.keep(index, findings.clone());
            }
        }
    }

    fn text_of(&self, index: usize) -> &[u8] {
        &self.text.as_bytes()[self.global(index).span.range()]
    }

    /// Whether both texts are the same outside their bodies.
    fn has_outline_of(&self, other: &Build) -> bool {
        let (ours, theirs) = (&self.compilation.outline, &other.compilation.outline);
        ours.definitions == theirs.definitions
            && ours.module.globals.len() == theirs.module.globals.len()
            && ours.module.block_addresses.len() == theirs.module.block_addresses.len()
            && self.between_bodies().zip(other.between_bodies()).all(|(ours, theirs)| is_equal(ours, theirs))
    }

    fn between_bodies(&self) -> impl Iterator<Item = &[u8]> {
        let outline = &self.compilation.outline;
        let bodies = outline.definitions.iter().map(|&global| outline.body_span(global).range());
        let mut start = 0;
        bodies.chain(std::iter::once(self.text.len()..self.text.len())).map(move |body| {
            self.text.as_bytes().get(std::mem::replace(&mut start, body.end)..body.start).unwrap_or_default()
        })
    }

    /// Runs the passes on one more slice and, after the last, writes the bytecode.
    pub fn advance_bytecode(&mut self) {
        let options = Options { code: false, keep_ir: true, ..self.options(Detail::Totals) };
        let (outline, mut done) = (&self.compilation.outline, 0);
        for &global in &outline.definitions[self.bodies.len()..] {
            if done > IDLE_SLICE {
                return;
            }
            done += outline.module.globals[global].span.range().len();
            self.bodies.push(self.stages.compile(outline, global, &options).ir.map(|body| *body));
        }
        let bodies = std::mem::take(&mut self.bodies);
        let written =
            bytecode::write(&outline.module, &Vec::from_iter(bodies.iter().flatten()), &self.settings, Detail::Full);
        let mut count = 0..;
        let positions = bodies.iter().map(|body| body.as_ref().and_then(|_| count.next())).collect();
        self.bytecode = Some(Rc::new(Bytecode { written, analysis: OnceCell::new(), positions }));
    }
}

/// Functions are named by their position among the definitions.
impl Build {
    pub fn options(&self, detail: Detail) -> Options {
        Options { detail, ..Options::new(self.settings) }
    }

    /// Compiles a function again, to keep more of it.
    pub fn recompile(&self, stages: &mut Stages, index: usize, options: &Options) -> FunctionResult {
        stages.compile(&self.compilation.outline, self.compilation.outline.definitions[index], options)
    }

    pub fn module(&self) -> &Module {
        self.compilation.module()
    }

    pub fn function_count(&self) -> usize {
        self.findings.len()
    }

    pub fn global(&self, index: usize) -> &Global {
        &self.module().globals[self.compilation.outline.definitions[index]]
    }

    pub fn name(&self, index: usize) -> std::borrow::Cow<'_, str> {
        self.global(index).name.to_str_lossy()
    }

    /// Demangled.
    pub fn title(&self, index: usize) -> String {
        let name = self.name(index);
        crate::view::demangle(&name).unwrap_or_else(|| name.into_owned())
    }

    pub fn findings(&self, index: usize) -> &Findings {
        self.findings[index].as_ref().expect("a build is shown only when it is finished")
    }

    pub fn bytecode(&self) -> Option<&Bytecode> {
        self.bytecode.as_deref()
    }

    pub fn line(&self, index: usize, origin: Origin) -> u32 {
        self.lines.line(origin.within(self.global(index).span))
    }

    pub fn lines_of(&self, index: usize, handover: &Handover) -> Lines {
        Lines { first: self.line(index, handover.first), last: self.line(index, handover.last) }
    }

    pub fn line_text(&self, line: u32) -> &str {
        &self.text[self.lines.span(line).range()]
    }

    /// The functions that have one of these lines.
    pub fn functions_on(&self, Lines { first, last }: Lines) -> Range<usize> {
        let (definitions, globals) = (&self.compilation.outline.definitions, &self.module().globals);
        let (start, end) = (self.lines.span(first).start, self.lines.span(last).end);
        definitions.partition_point(|&global| globals[global].span.end <= start)
            ..definitions.partition_point(|&global| globals[global].span.start <= end)
    }

    /// One function's total. `None` for a counter of the bytecode, until that is written.
    pub fn total(&self, index: usize, counter: &Counter) -> Option<u64> {
        match counts_bytecode(counter) {
            true => Some(self.bytecode()?.function(index).map_or(0, |(_, function)| function.tally.total(counter))),
            false => Some(self.findings(index).tally.total(counter)),
        }
    }
}

pub fn counts_bytecode(counter: &Counter) -> bool {
    bytecode::COUNTERS.iter().any(|known| std::ptr::eq(*known, counter))
}

impl Bytecode {
    pub const PENDING: &str = "Writing the bytecode…";

    /// With its position in the file.
    pub fn function(&self, index: usize) -> Option<(usize, &WrittenFunction)> {
        let position = self.positions[index]?;
        Some((position, self.written.functions.get(position)?))
    }
}
