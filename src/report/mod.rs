//! Where things are in the text, what is wrong with them, and how often they happened.
//!
//! Nothing here knows the IR.

mod counter;
mod diagnostic;
mod span;

pub use counter::{Counter, Tally};
pub use diagnostic::{Diagnostic, Severity};
pub use span::{LineIndex, Origin, Span};

/// How much a stage records beside its result. Explanations cost nothing until someone reads them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// For output that shows no counter. A pass that is off does not look for what it leaves.
    Nothing,
    /// Counter totals only.
    #[default]
    Totals,
    /// Also each miss and division, and the sites of the loops' counters: what the page marks in its gutter.
    Outcomes,
    /// Also each loop's verdict with the search for what would flip it, and the source line of each machine instruction.
    Findings,
    /// Also every counter's sites and each loop's full trace, for the function that someone is looking at.
    Full,
}
