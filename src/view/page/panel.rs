//! What each tab of the explanation pane shows. Words between backticks are code.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::query::Lines;
use crate::bytecode::InstructionBits;
use crate::passes::divide::{Example, Fact};
use crate::settings::{Settings, UnrollSettings};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Panel {
    /// Why there is nothing to show.
    Empty(String),
    /// The function has no loop or no division, as the sentence says, but these places have one.
    Elsewhere(String, Rc<Sites>),
    Loops(Rc<LoopView>),
    Divisions(Rc<DivisionView>),
    Misses(Rc<MissesView>),
    Passes(Rc<PassesView>),
    Graph(Rc<Graph>),
    Bytecode(Rc<BytecodeView>),
    Run(Rc<RunView>),
    Functions(Rc<Vec<FunctionRow>>),
    Sites(Rc<Sites>),
}

/// One of the things that a tab can show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    /// 0 if it has none.
    pub line: u32,
    pub label: String,
    pub outcome: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoopView {
    pub choices: Vec<Choice>,
    pub chosen: u32,
    pub unrolled: bool,
    pub verdict: String,
    /// What would flip it, and what LLVM may do later.
    pub notes: String,
    /// The changes of settings that flip it, in words and applied. The plainest is first.
    pub flips: Vec<(String, Settings)>,
    /// A tool, and its flags for the plainest change.
    pub flags: Vec<(String, String)>,
    pub flip_threshold: Option<u32>,
    /// The values in force, set or not.
    pub effective: UnrollSettings,
    pub grid: Option<Rc<Grid>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grid {
    /// False if another rule decided first.
    pub counted: bool,
    /// The iterations that the rows have cells for.
    pub shown: std::ops::Range<u32>,
    pub rows: Vec<GridRow>,
    /// The rolled and the unrolled cost after each iteration.
    pub costs: Vec<(u64, u64)>,
    /// What the unrolled cost must stay below, and what that number is.
    pub limit: (u64, String),
}

impl Grid {
    pub const PAGE: u32 = 16;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GridRow {
    pub line: u32,
    pub text: String,
    pub cells: Vec<GridCell>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GridCell {
    /// To what, and by which rule.
    Folded(String, String),
    Dead,
    NotReached,
    Paid(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DivisionView {
    pub choices: Vec<Choice>,
    pub chosen: u32,
    pub headline: String,
    pub reason: String,
    pub facts: Vec<Fact>,
    /// Why it is exact, and what LLVM does instead.
    pub notes: Vec<String>,
    /// `None` for a division that is kept.
    pub example: Option<WorkedExample>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkedExample {
    /// The dividend, until one is typed.
    pub sample: String,
    /// Or what is wrong with the dividend.
    pub result: Result<Example, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MissesView {
    /// The costliest first.
    pub reasons: Vec<ReasonRow>,
    /// Of the chosen reason, or of all, and the costliest first.
    pub sites: Rc<Sites>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReasonRow {
    pub reason: String,
    pub remedy: Option<String>,
    pub misses: u32,
    pub handed_over: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sites {
    pub rows: Vec<SiteRow>,
    /// There are more than [`Self::MOST`].
    pub is_cut: bool,
}

impl Sites {
    pub const MOST: usize = 5000;

    /// Drops the rows past the most. Returns whether there were any.
    pub fn cut(&mut self) -> bool {
        self.is_cut |= self.rows.len() > Self::MOST;
        self.rows.truncate(Self::MOST);
        self.is_cut
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SiteRow {
    pub line: u32,
    /// What a miss handed over.
    pub range: Lines,
    /// How far it raised the counter or, for a miss, how many instructions it handed over.
    pub amount: u32,
    pub text: String,
    /// Its function, its position in the source and its cause, as far as they are known.
    pub about: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PassesView {
    pub choices: Vec<Choice>,
    pub chosen: u32,
    pub about: String,
    pub rows: Vec<DiffRow>,
}

/// Its sign (a space, `+` or `-`), its line in the input, and its text.
pub type DiffRow = (char, u32, String);

/// Laid out, in pixels.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Graph {
    pub width: u32,
    pub height: u32,
    pub nodes: Vec<Node>,
    /// An SVG path for each, and whether it goes back to a loop's header.
    pub edges: Vec<(String, bool)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    pub x: u32,
    pub y: u32,
    pub label: String,
    /// From its label to its terminator, in the input.
    pub lines: Lines,
    pub instructions: u32,
    /// How many of them the DAG selector got.
    pub handed_over: u32,
    pub loop_depth: u32,
}

impl Node {
    pub const WIDTH: u32 = 124;
    pub const HEIGHT: u32 = 40;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BytecodeView {
    /// In preorder, from the whole file down to the chosen function's opcodes.
    pub tree: Vec<SizeRow>,
    /// The analyzer's fields: a name, the module's value and the function's.
    pub fields: Vec<(String, String, String)>,
    /// The offset of the function's block.
    pub start: u32,
    /// That block, in hex.
    pub hex: String,
    /// Each instruction's offset, length and line.
    pub instructions: Vec<(u32, u32, u32)>,
    pub chosen: u32,
    pub bits: Option<InstructionBits>,
    /// Why it does not fit in a word.
    pub cause: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SizeRow {
    pub depth: u32,
    pub name: String,
    pub bytes: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunView {
    pub signature: String,
    /// Without the passes, then with them. Empty until it is asked to run. The error is in the arguments.
    pub runs: Result<Vec<RunResult>, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunResult {
    /// The value, or the fault that stopped it and its line.
    pub result: Result<String, (String, u32)>,
    pub instructions: u64,
    pub output: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionRow {
    /// Demangled.
    pub title: String,
    /// Empty if it is the title.
    pub symbol: String,
    pub line: u32,
    pub compiled: bool,
    /// Of the counter that the list is sorted by.
    pub total: Option<u64>,
}
