//! Positions in the text as the user gave it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A range of bytes in the whole text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// An empty span, which is shown as the rest of its line.
    pub fn at(offset: u32) -> Self {
        Self { start: offset, end: offset }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Where an instruction was written, in bytes from the start of its function's `define`.
///
/// Being relative, it stays true when only another function is edited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Origin(pub u32);

impl Origin {
    /// The function's header.
    pub const HEADER: Self = Self(0);

    /// The offset in the whole text, given the function's span.
    pub fn within(self, function: Span) -> u32 {
        function.start + self.0
    }
}

/// Turns byte offsets into lines and columns, both counted from 1.
#[derive(Clone, Debug)]
pub struct LineIndex {
    starts: Vec<u32>,
    len: u32,
}

impl Default for LineIndex {
    fn default() -> Self {
        Self { starts: vec![0], len: 0 }
    }
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self::default().after_edit(Span::default(), text)
    }

    /// That of the text with `replacement` in place of `span`.
    #[must_use]
    pub fn after_edit(&self, span: Span, replacement: &str) -> Self {
        let moved = |offset: u32| offset - span.end + span.start + replacement.len() as u32;
        let mut starts = self.starts[..self.line(span.start) as usize].to_vec();
        starts.extend(memchr::memchr_iter(b'\n', replacement.as_bytes()).map(|at| span.start + at as u32 + 1));
        starts.extend(self.starts[self.line(span.end) as usize..].iter().copied().map(moved));
        Self { starts, len: moved(self.len) }
    }

    pub fn line_count(&self) -> u32 {
        self.starts.len() as u32
    }

    pub fn line(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }

    /// The bytes of a line, without its line feed.
    pub fn span(&self, line: u32) -> Span {
        let index = (line.max(1) as usize - 1).min(self.starts.len() - 1);
        Span { start: self.starts[index], end: self.starts.get(index + 1).map_or(self.len, |next| next - 1) }
    }

    /// The column in characters.
    pub fn column(&self, text: &str, offset: u32) -> u32 {
        let start = self.span(self.line(offset)).start as usize;
        text[start..text.floor_char_boundary(offset as usize)].chars().count() as u32 + 1
    }
}
