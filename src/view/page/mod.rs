//! All of the page that needs no browser: its state, its messages, and the worker's session.
//!
//! The page sends a [`Query`] for what it shows, and the [`Session`] answers with a [`Frame`] of plain data.

mod align;
mod code;
mod frame;
mod layout;
mod packed;
mod panel;
mod query;
mod rehearsal;
mod session;
mod state;
#[cfg(test)]
mod tests;

pub use code::{CodeView, Row, RowKind};
pub use frame::{Frame, FunctionView, Link, Mark, MarkKind, ModuleView, Problem, Reply, Totals};
pub use panel::*;
pub use query::{Export, Lines, Query, Request, Setup, Tab, View};
pub use rehearsal::Rehearsal;
pub use session::{Next, Session};
pub use state::{Action, Preset, Shown, State, misses_are_llvms, presets};
