//! Metadata, left as text until something needs it. It is most of a module with debug information.

use std::sync::Arc;

use bstr::BString;
use hashbrown::HashMap;

use super::{Atom, Module, unescape};
use crate::report::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MetadataRef {
    /// `!7`
    Node(u32),
    /// A node written in place, such as `!{i32 0, i32 2}`.
    Inline(Atom),
}

/// `!kind !7`, on an instruction or a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attachment {
    pub kind: Atom,
    pub node: MetadataRef,
}

/// A place in the program that the IR was compiled from.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct SourcePosition {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, Default)]
pub struct Metadata {
    source: Arc<String>,
    /// Ordered by number.
    nodes: Vec<(u32, Span)>,
    rewritten: HashMap<u32, String>,
    /// `!name = !{…}`: the name, and the text after the `=`.
    pub named: Vec<(BString, String)>,
}

impl Metadata {
    /// Each span is the text of a node, after its `=`, within `source`.
    pub fn new(source: Arc<String>, mut nodes: Vec<(u32, Span)>) -> Self {
        nodes.sort_unstable();
        // Of two nodes with one number, as in a pass dump, the later counts.
        nodes.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            if is_same {
                *earlier = *later;
            }
            is_same
        });
        Self { source, nodes, rewritten: HashMap::new(), named: Vec::new() }
    }

    /// Follows its nodes into an edited text.
    pub fn move_to(&mut self, source: Arc<String>, shift: impl Fn(&mut Span)) {
        self.source = source;
        self.nodes.iter_mut().for_each(|(_, span)| shift(span));
    }

    /// Gives an existing node other text than the source has.
    pub fn rewrite(&mut self, number: u32, text: String) {
        self.rewritten.insert(number, text);
    }

    /// The text of `!number`, such as `distinct !{!7, !8}`.
    pub fn node(&self, number: u32) -> Option<&str> {
        Some(self.text(&self.nodes[self.position(number)?]))
    }

    #[inline]
    pub fn has_node(&self, number: u32) -> bool {
        self.position(number).is_some()
    }

    /// Where the node is among [`Self::nodes`].
    #[inline]
    pub fn position(&self, number: u32) -> Option<usize> {
        let has_no_gaps = self.nodes.last()?.0 as usize == self.nodes.len() - 1;
        if has_no_gaps {
            return Some(number as usize).filter(|&index| index < self.nodes.len());
        }
        self.nodes.binary_search_by_key(&number, |node| node.0).ok()
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (u32, &str)> {
        self.nodes.iter().map(|node| (node.0, self.text(node)))
    }

    fn text(&self, (number, span): &(u32, Span)) -> &str {
        self.rewritten.get(number).map_or_else(|| &self.source[span.range()], String::as_str)
    }
}

/// An operand of a node, or the whole of a node, as written: `!7`, `!"name"`, `i32 4`, `!{…}` or `line: 3`.
#[derive(Clone, Copy, Debug)]
pub struct MetadataOperand<'a> {
    metadata: &'a Metadata,
    pub text: &'a str,
}

impl<'a> MetadataOperand<'a> {
    /// The operands of the node that it is or names; none if it is no node.
    pub fn operands(self) -> impl Iterator<Item = Self> {
        let number = self.text.strip_prefix('!').and_then(|digits| digits.parse().ok());
        let node = number.and_then(|number| self.metadata.node(number)).unwrap_or(self.text);
        let open = node.find(['{', '(', '"']).filter(|&open| !node[open..].starts_with('"'));
        let mut rest = open.map(|open| &node[open + 1..]);
        std::iter::from_fn(move || {
            let (text, after) = split_operand(rest?);
            rest = after;
            Some(Self { text: text.trim(), ..self }).filter(|operand| !operand.text.is_empty())
        })
    }

    /// The value of `name:` in a node such as `!DILocation(line: 3)`.
    pub fn field(self, name: &str) -> Option<Self> {
        let value = |operand: Self| operand.text.strip_prefix(name)?.strip_prefix(':');
        self.operands().find_map(value).map(|text| Self { text: text.trim_start(), ..self })
    }

    /// `!"text"`, or a field's `"text"`.
    pub fn as_string(self) -> Option<String> {
        let quoted = self.text.trim_start_matches('!').strip_prefix('"')?.strip_suffix('"')?;
        Some(String::from_utf8_lossy(&unescape(quoted.as_bytes())).into_owned())
    }

    /// `i32 4`, `i1 true`, or a field's `4`.
    pub fn as_integer(self) -> Option<i64> {
        match self.text.split_whitespace().next_back()? {
            "true" => Some(1),
            "false" => Some(0),
            digits => digits.parse().ok(),
        }
    }
}

/// The text up to the next comma or closing bracket of its own level, and what follows that if it is a comma.
fn split_operand(text: &str) -> (&str, Option<&str>) {
    let (mut depth, mut in_string) = (0_usize, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'(' | b'{' | b'[' | b'<' => depth += 1,
            b')' | b'}' | b']' | b'>' if depth > 0 => depth -= 1,
            b')' | b'}' => return (&text[..at], None),
            b',' if depth == 0 => return (&text[..at], Some(&text[at + 1..])),
            _ => {}
        }
    }
    (text, None)
}

impl Module {
    /// A node, to walk from. A missing one has no operands.
    pub fn node(&self, node: MetadataRef) -> MetadataOperand<'_> {
        let text = match node {
            MetadataRef::Node(number) => self.metadata.node(number),
            MetadataRef::Inline(atom) => str::from_utf8(self.atoms.get(atom)).ok(),
        };
        MetadataOperand { metadata: &self.metadata, text: text.unwrap_or_default() }
    }

    /// Each `!name = !{…}`.
    pub fn named_metadata(&self) -> impl Iterator<Item = (&BString, MetadataOperand<'_>)> {
        self.metadata.named.iter().map(|(name, text)| (name, MetadataOperand { metadata: &self.metadata, text }))
    }

    /// The value of a module flag, such as `PIC Level`.
    pub fn flag(&self, name: &str) -> Option<MetadataOperand<'_>> {
        let lists = self.named_metadata().filter(|(name, _)| *name == "llvm.module.flags");
        lists.flat_map(|(_, list)| list.operands()).find_map(|flag| {
            let mut parts = flag.operands().skip(1);
            parts.next()?.as_string().filter(|key| key == name).and(parts.next())
        })
    }

    pub fn has_flag(&self, name: &str) -> bool {
        self.flag(name).is_some()
    }

    /// Where a `!DILocation` points. `None` for line 0, which stands for code of no line.
    pub fn source_position(&self, location: MetadataRef) -> Option<SourcePosition> {
        let location = self.node(location);
        let number = |name| u32::try_from(location.field(name)?.as_integer()?).ok();
        let line = number("line").filter(|&line| line > 0)?;
        let scopes = std::iter::successors(location.field("scope"), |scope| scope.field("scope"));
        let file = scopes.take(crate::limits::NESTING as usize).find_map(|scope| scope.field("file"));
        let file = file.and_then(|file| file.field("filename")?.as_string()).unwrap_or_default();
        Some(SourcePosition { file, line, column: number("column").unwrap_or(0) })
    }
}
