//! What the page keeps of each function, and when that still holds after an edit.

use crate::ir::{GlobalId, MetadataRef, Module, Place};
use crate::passes::unroll;
use crate::pipeline::FunctionResult;
use crate::report::{Diagnostic, Origin, Span, Tally};
use crate::text::Outline;
use crate::view::page::MarkKind;
use crate::view::rank_misses;
use crate::x64::miss::Miss;

/// It names no type, as those belong to one reading of the module.
pub struct Findings {
    pub compiled: bool,
    pub tally: Tally,
    pub reasons: Vec<Reason>,
    /// Of loops and divisions.
    pub marks: Vec<(Origin, MarkKind, &'static str)>,
    diagnostics: Vec<Diagnostic>,
    /// Where the function was when it was compiled.
    span: Span,
    counted_uses: Vec<(GlobalId, u32)>,
}

pub struct Reason {
    pub words: String,
    pub remedy: Option<&'static str>,
    pub misses: Vec<Handover>,
}

/// A miss, and what it handed to the DAG selector.
pub struct Handover {
    pub place: Place,
    pub instructions: u32,
    pub first: Origin,
    pub last: Origin,
}

impl Findings {
    pub fn of(module: &Module, result: FunctionResult) -> Self {
        let reasons = rank_misses(&module.types, [&result]).into_iter().map(|ranked| {
            let misses = ranked.misses.iter().map(|(_, miss)| Handover::of(miss)).collect();
            Reason { words: ranked.reason, remedy: ranked.remedy, misses }
        });
        let loops =
            [(&unroll::UNROLLED, "This loop is unrolled"), (&unroll::KEPT, "This loop is kept")].into_iter().flat_map(
                |(counter, about)| result.tally.sites(counter).map(move |origin| (origin, MarkKind::Loop, about)),
            );
        let divisions =
            result.divisions.iter().map(|found| (found.place.origin, MarkKind::Division, "A division by a constant"));
        Self {
            compiled: result.code.is_some(),
            reasons: reasons.collect(),
            marks: loops.chain(divisions).collect(),
            tally: result.tally.without_sites(),
            diagnostics: result.diagnostics,
            span: module.globals[result.global].span,
            counted_uses: result.counted_uses,
        }
    }

    /// Those of a function that has moved to `span`.
    pub fn diagnostics_at(&self, span: Span) -> Vec<Diagnostic> {
        let moved = |offset| offset - self.span.start + span.start;
        let mut diagnostics = self.diagnostics.clone();
        if span.start != self.span.start {
            for Diagnostic { span, .. } in &mut diagnostics {
                *span = Span { start: moved(span.start), end: moved(span.end) };
            }
        }
        diagnostics
    }

    /// Whether they hold for the same function, in a module where only other bodies have changed.
    pub fn hold_in(&self, outline: &Outline) -> bool {
        // An error's words may name a line, which a shift would not correct.
        let can_move =
            |found: &Diagnostic| !found.is_error() && self.span.range().contains(&(found.span.start as usize));
        let mut misses = self.reasons.iter().flat_map(|reason| &reason.misses);
        self.diagnostics.iter().all(can_move)
            && self.counted_uses.iter().all(|&(global, count)| outline.use_count(global) == count)
            && !misses.any(|miss| matches!(miss.place.debug, Some(MetadataRef::Inline(_))))
    }

    pub fn has_loop(&self) -> bool {
        self.marks.iter().any(|mark| mark.1 == MarkKind::Loop)
    }
}

impl Handover {
    pub fn of(miss: &Miss) -> Self {
        let origins = || miss.handed_over.iter().copied();
        let [first, last] = [origins().min(), origins().max()].map(|origin| origin.unwrap_or(miss.place.origin));
        Self { place: miss.place, instructions: miss.handed_over.len() as u32, first, last }
    }
}
