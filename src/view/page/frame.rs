//! What the worker answers: plain data, in lines and words, and never the IR.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::code::CodeView;
use super::panel::Panel;
use super::query::{Export, Setup};
use crate::report::Severity;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    /// The worker listens.
    Ready,
    /// In percent.
    Progress(u32),
    Frame(#[serde(with = "super::packed")] Box<Frame>),
    /// The payload is the text. IR and bytecode come with no setup.
    Opened {
        file_name: String,
        setup: Option<Setup>,
    },
    /// The payload is the file.
    Exported(Export),
    /// Why something could not be opened or exported.
    Refused(String),
    /// The worker's last words.
    Panicked(String),
}

/// The answer to a query. A part is left out if it has not changed since the last frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub revision: u32,
    /// The query's setup, with the function and the item that its cursor chose.
    pub setup: Setup,
    pub link: Link,
    pub module: Option<Rc<ModuleView>>,
    pub function: Option<FunctionView>,
    pub code: Option<Rc<CodeView>>,
    pub panel: Option<Panel>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Link {
    #[default]
    Pending,
    Fragment(String),
    TooLong(String),
}

/// One for each of [`counters`](crate::pipeline::counters). Those of the bytecode are `None` until it is written.
pub type Totals = Vec<Option<u64>>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModuleView {
    pub totals: Totals,
    /// Under the pinned settings. Empty without a comparison.
    pub pinned: Totals,
    pub functions: u32,
    pub compiled: u32,
    pub misses: u32,
    /// Errors first.
    pub problems: Vec<Problem>,
    /// How many more there are than are worth sending.
    pub more_problems: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub severity: Severity,
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    /// From 0, in UTF-16 units, as the editor counts.
    pub from: u32,
    pub to: u32,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionView {
    /// Demangled.
    pub title: String,
    pub line: u32,
    pub totals: Totals,
    pub loops: u32,
    pub divisions: u32,
}

/// A sign in the editor's gutter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub line: u32,
    pub kind: MarkKind,
    pub about: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MarkKind {
    Miss,
    Division,
    Loop,
}
