//! The stages in order, and the one `compile` that every front calls.
//!
//! A function is the unit: each is read, verified, optimized and compiled alone, so one that fails hides no other,
//! and only one body per thread is in memory unless the caller asks for the IR.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::sync::Arc;

use crate::analysis::verify::{Verifier, check_target};
use crate::ir::{Function, GlobalId, Module};
use crate::passes::divide::Division;
use crate::passes::unroll::LoopReport;
use crate::passes::{self, Passes};
use crate::report::{Counter, Detail, Diagnostic, Tally};
use crate::settings::{Settings, Switch};
use crate::sort::Sort;
use crate::text::{Body, BodyReader, Outline, Undeclared};
use crate::x64::code::Code;
use crate::x64::miss::Miss;
use crate::x64::{self, Backend};
use crate::{bytecode, elf, parallel};

/// Bytes of text, which take about a millisecond.
const LONG_FUNCTION: usize = 64 << 10;

/// What to do, and what to keep of it.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub settings: Settings,
    pub detail: Detail,
    /// Generates machine code. Printing IR and writing bytecode need none.
    pub code: bool,
    /// Keeps each body as the passes left it.
    pub keep_ir: bool,
    /// Keeps each body as it was read, and after every pass.
    pub keep_snapshots: bool,
}

impl Options {
    /// What an object file and the counters' totals need, and no more.
    pub fn new(settings: Settings) -> Self {
        Self { settings, detail: Detail::Totals, code: true, keep_ir: false, keep_snapshots: false }
    }
}

pub struct Compilation {
    pub outline: Outline,
    /// One for each definition, in the order of the text.
    pub functions: Vec<FunctionResult>,
    /// Those that belong to no one function's result.
    pub module_diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default)]
pub struct FunctionResult {
    pub global: GlobalId,
    /// `None` if the function has an error, or if no code was asked for.
    pub code: Option<Code>,
    /// Boxed, as it is larger than all the rest, and mostly absent.
    pub ir: Option<Box<Function>>,
    /// The body as read, with no switch, and then after each pass that ran.
    pub snapshots: Vec<(Option<Switch>, Function)>,
    pub tally: Tally,
    pub misses: Vec<Miss>,
    pub loops: Vec<LoopReport>,
    pub divisions: Vec<Division>,
    pub diagnostics: Vec<Diagnostic>,
    /// The globals whose uses in the whole module were counted, which is all that it took from other bodies.
    pub counted_uses: Vec<(GlobalId, u32)>,
}

/// Compiles a module's text.
pub fn compile(text: impl Into<Arc<String>>, options: &Options) -> Compilation {
    let mut outline = Outline::read(text.into());
    let (definitions, globals) = (&outline.definitions, &outline.module.globals);
    // A long function that came last would keep one thread busy alone. Others keep their order, which suits the caches.
    let rank = |index: usize| Reverse(globals[definitions[index]].span.range().len() / LONG_FUNCTION);
    let attempt = |stages: &mut Stages, index: usize| stages.run(&outline, definitions[index], options);
    let (mut module_diagnostics, mut attempts) =
        parallel::join(|| check_module(&outline, options), || parallel::map(definitions.len(), rank, attempt));
    let undeclared: Vec<_> =
        attempts.iter_mut().filter_map(|attempt| attempt.as_mut().err()).flat_map(std::mem::take).collect();
    if !undeclared.is_empty() {
        outline.declare(undeclared);
        module_diagnostics = check_module(&outline, options);
    }
    let mut stages = Stages::default();
    let functions = std::iter::zip(attempts, &outline.definitions)
        .map(|(attempt, &global)| attempt.unwrap_or_else(|_| stages.compile(&outline, global, options)))
        .collect();
    Compilation { outline, functions, module_diagnostics }
}

/// The diagnostics on everything outside the bodies.
pub fn check_module(outline: &Outline, options: &Options) -> Vec<Diagnostic> {
    let mut diagnostics = outline.diagnostics.clone();
    if options.code {
        diagnostics.extend(elf::check(&outline.module));
    }
    diagnostics.extend(optnone_note(&outline.module, &options.settings));
    diagnostics
}

fn optnone_note(module: &Module, settings: &Settings) -> Option<Diagnostic> {
    let is_optnone = |global: &&crate::ir::Global| {
        let header = global.as_function().filter(|header| header.defined);
        header.is_some_and(|header| module.attributes[header.attributes].has(crate::ir::AttrFlags::OPTNONE))
    };
    let first = module.globals.values().find(is_optnone).filter(|_| settings.runs_any_pass())?;
    let message =
        "the switches override `optnone`, here and in every function that has it; LLVM would leave them alone";
    Some(Diagnostic::note(crate::report::Span::at(first.span.start), message))
}

/// Every counter, in the order of the stages.
pub fn counters() -> impl Iterator<Item = &'static Counter> {
    passes::counters().chain(x64::COUNTERS.iter().copied()).chain(bytecode::COUNTERS.iter().copied())
}

impl Compilation {
    pub fn module(&self) -> &Module {
        &self.outline.module
    }

    /// All of them, in the order of the text. A note that many functions share is given once.
    pub fn diagnostics(&self) -> Vec<&Diagnostic> {
        let of_functions = self.functions.iter().flat_map(|function| &function.diagnostics);
        let mut all: Vec<_> = self.module_diagnostics.iter().chain(of_functions).collect();
        all.order_by(|diagnostic| diagnostic.span.start);
        let mut notes = hashbrown::HashSet::new();
        all.retain(|diagnostic| diagnostic.is_error() || notes.insert(&diagnostic.message));
        all
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics().into_iter().any(Diagnostic::is_error)
    }

    /// The totals of all functions. The bytecode writer adds its own.
    pub fn tally(&self) -> Tally {
        let mut total = Tally::default();
        self.functions.iter().for_each(|function| total.absorb(&function.tally));
        total
    }

    /// The bodies that [`Options::keep_ir`] kept.
    pub fn bodies(&self) -> Vec<&Function> {
        self.functions.iter().filter_map(|function| function.ir.as_deref()).collect()
    }

    /// An ELF object, if every function compiled; else the errors.
    pub fn object(&self) -> Result<Vec<u8>, Vec<Diagnostic>> {
        let errors: Vec<_> = self.diagnostics().into_iter().filter(|found| found.is_error()).cloned().collect();
        let code: Option<Vec<_>> =
            self.functions.iter().map(|function| Some((function.global, function.code.as_ref()?))).collect();
        match code {
            Some(code) if errors.is_empty() => elf::write(self.module(), &code),
            _ => Err(errors),
        }
    }
}

/// Every stage's buffers, for one thread.
#[derive(Default)]
pub struct Stages {
    reader: BodyReader,
    body: Function,
    verifier: Verifier,
    passes: Passes,
    backend: Backend,
}

impl Stages {
    /// Compiles one definition of an outline that has all its declarations, as that of a [`Compilation`] does.
    pub fn compile(&mut self, outline: &Outline, global: GlobalId, options: &Options) -> FunctionResult {
        self.run(outline, global, options).unwrap_or_else(|_| {
            let span = crate::report::Span::at(outline.module.globals[global].span.start);
            let diagnostics = vec![Diagnostic::error(span, "this function uses a symbol that can't be inferred")];
            FunctionResult { global, diagnostics, ..FunctionResult::default() }
        })
    }

    /// Compiles one definition, or says which declarations the outline lacks for that.
    pub fn run(
        &mut self,
        outline: &Outline,
        global: GlobalId,
        options: &Options,
    ) -> Result<FunctionResult, Vec<Undeclared>> {
        let mut result = FunctionResult { global, tally: Tally::new(options.detail), ..FunctionResult::default() };
        self.reader.for_code_only = !options.keep_ir && !options.keep_snapshots;
        match self.reader.read(outline, global, &mut self.body, &mut result.diagnostics) {
            Body::Read => self.process(outline, options, &mut result),
            Body::Faulty => {}
            Body::Needs(undeclared) => return Err(undeclared),
        }
        Ok(result)
    }

    fn process(&mut self, outline: &Outline, options: &Options, result: &mut FunctionResult) {
        let FunctionResult { tally, misses, loops, divisions, diagnostics, snapshots, counted_uses, .. } = result;
        let module = &outline.module;
        let &Options { ref settings, detail, .. } = options;
        if let Err(fault) = self.verifier.verify(module, &self.body) {
            return diagnostics.push(fault);
        }
        let foreign = check_target(module, &self.body).err().filter(|_| options.code || settings.runs_any_pass());
        let mut snapshot =
            |pass, body: &Function| snapshots.extend(options.keep_snapshots.then(|| (pass, body.clone())));
        snapshot(None, &self.body);
        let counted_uses = RefCell::new(counted_uses);
        let use_count = &|global| counted_uses.borrow_mut().push_mut((global, outline.use_count(global))).1;
        let mut context = passes::Context { module, settings, detail, use_count, tally, loops, divisions };
        self.passes.run(&mut self.body, &mut context, |pass, body| snapshot(Some(pass), body));
        if cfg!(debug_assertions) && settings.runs_any_pass() {
            assert_eq!(self.verifier.verify(module, &self.body), Ok(()), "a pass broke the function");
        }
        result.ir = options.keep_ir.then(|| Box::new(self.body.clone()));
        if let Some(fault) = foreign {
            // The passes lay memory out for x86-64 too, but what they leave is still worth a look.
            diagnostics.push(if options.code { fault } else { Diagnostic::warning(fault.span, fault.message) });
        } else if options.code {
            let fast_path = settings.is_on(Switch::FastPath);
            let job = x64::Job { module, fast_path, detail, tally, misses, diagnostics };
            result.code = self.backend.compile(&mut self.body, job);
        }
    }
}
