//! The code pane's rows.

use serde::{Deserialize, Serialize};

use super::query::Lines;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CodeView {
    pub rows: Vec<Row>,
    /// Under the pinned settings, padded with gaps so that row stands beside row. Empty without a comparison.
    pub pinned: Vec<Row>,
    /// Of the machine code.
    pub bytes: u32,
    pub pinned_bytes: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub kind: RowKind,
    /// The other side of the comparison lacks it.
    pub differs: bool,
    /// In the IR, or 0.
    pub line: u32,
    /// What a miss handed over.
    pub range: Lines,
    pub mnemonic: String,
    pub operands: String,
    pub comment: String,
    /// The offset and the bytes, in hex.
    pub bytes: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum RowKind {
    #[default]
    Gap,
    Label,
    Data,
    Fast,
    Dag,
    #[strum(serialize = "alloc")]
    Allocator,
    Frame,
    /// A miss's reason.
    Miss,
    /// The second row of a miss, on what it handed over.
    Handed,
}
