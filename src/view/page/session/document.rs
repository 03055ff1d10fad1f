//! The worker's copy of the editor's text.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use memchr::arch::all::is_equal;

use crate::report::{LineIndex, Span};
use crate::view::page::Lines;

#[derive(Default)]
pub struct Document {
    pub text: Arc<String>,
    pub lines: Rc<LineIndex>,
    /// How many bytes at its start, and at its end, no change has touched since [`Self::settle`].
    kept: (usize, usize),
}

impl Document {
    /// Says whether the text changed.
    pub fn replace(&mut self, text: Arc<String>) -> bool {
        let is_same = Arc::ptr_eq(&self.text, &text) || is_equal(self.text.as_bytes(), text.as_bytes());
        if !is_same {
            *self = Self { lines: Rc::new(LineIndex::new(&text)), text, kept: (0, 0) };
        }
        !is_same
    }

    /// Says whether the text changed.
    pub fn edit(&mut self, Lines { first, last }: Lines, replacement: &str) -> bool {
        let span = Span { start: self.lines.span(first).start, end: self.lines.span(last).end };
        let (head, tail) = (&self.text[..span.start as usize], &self.text[span.end as usize..]);
        let is_same = self.text[span.range()] == *replacement;
        if !is_same {
            *self = Self {
                text: Arc::new([head, replacement, tail].concat()),
                lines: Rc::new(self.lines.after_edit(span, replacement)),
                kept: (self.kept.0.min(head.len()), self.kept.1.min(tail.len())),
            };
        }
        !is_same
    }

    /// From now on, [`Self::replaced_in`] compares with the text as it is.
    pub fn settle(&mut self) {
        self.kept = (usize::MAX, usize::MAX);
    }

    /// The bytes of the text that was last settled, outside which nothing has changed.
    pub fn replaced_in(&self, settled: &str) -> Range<usize> {
        self.kept.0..settled.len().saturating_sub(self.kept.1)
    }
}

/// With line feeds alone, as the editor has it.
pub fn with_line_feeds(text: String) -> Arc<String> {
    let has_returns = memchr::memchr(b'\r', text.as_bytes()).is_some();
    Arc::new(if has_returns { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}
