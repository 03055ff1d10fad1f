//! Cuts the text into its top-level items without parsing them, and sets aside what a paste brings along.
//!
//! An item begins a line and runs to the next item, so a fault in one can't hide another. Bodies and metadata are
//! nearly all of a module, and both are crossed at the speed of `memchr`.

use memchr::memmem::Finder;

use crate::report::{Diagnostic, Span};
use crate::text::cursor::{Cursor, Name, is_blank};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `source_filename`, `target` or `module asm`.
    Setting,
    Type,
    Comdat,
    /// A variable, an alias or an ifunc.
    Variable,
    Declaration,
    Definition,
    /// A definition with no closing brace.
    CutDefinition,
    Attributes,
    Node,
    /// Lines that each hold a whole node, as LLVM prints it. They are listed apart.
    PlainNodes,
    NamedMetadata,
    /// Use-list orders and ThinLTO summaries, which say nothing about the program.
    Ignored,
    /// Text that is no item.
    Stray,
    /// What `-print-after` and its kin write above each dump, or the start of the IR in a file of machine IR.
    Banner,
    Fence,
    /// Compiler Explorer's mark on long output.
    Truncation,
    /// A shell's prompt, with the command that wrote the IR.
    Command,
}

impl Kind {
    pub fn is_ir(self) -> bool {
        !matches!(self, Self::Stray | Self::Banner | Self::Fence | Self::Truncation | Self::Command)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub kind: Kind,
    pub span: Span,
    pub is_one_line: bool,
}

impl Item {
    pub fn cursor(self, text: &str) -> Cursor<'_> {
        Cursor::new(&text[..self.span.end as usize], self.span.start as usize)
    }

    /// The name that it defines or declares.
    pub fn name(self, text: &str) -> Option<Name<'_>> {
        let mut cursor = self.cursor(text);
        let is_function = cursor.peek() == b'd';
        while is_function && cursor.peek() != b'@' && !cursor.is_done() {
            cursor.skip_token();
        }
        if cursor.is_done() { None } else { cursor.demangled_name(is_function).ok() }
    }
}

/// The items, in order, with a note on what was skipped, and the number and text of each of the [`Kind::PlainNodes`].
pub fn split(text: &str, diagnostics: &mut Vec<Diagnostic>) -> (Vec<Item>, Vec<(u32, Span)>) {
    let mut splitter = Splitter::new(text);
    splitter.run();
    let Splitter { mut items, mut nodes, .. } = splitter;
    if items.iter().any(|item| item.kind == Kind::Fence) {
        items = fenced(&items, diagnostics);
        let holder = |node: Span| items.get(items.partition_point(|item| item.span.end < node.end));
        nodes.retain(|&(_, node)| holder(node).is_some_and(|item| item.span.start <= node.start));
    }
    (items, nodes)
}

/// Whether `span` holds a definition as LLVM prints one, with its blocks after `line_end`. Where such a one ends does
/// not depend on the text around it.
pub fn is_plain_definition(text: &str, span: Span, line_end: usize) -> bool {
    let (before, mut splitter) = (&text[..span.start as usize], Splitter::new(text));
    (before.is_empty() || before.ends_with('\n'))
        && text[before.len()..].find('\n') == Some(line_end - before.len())
        && splitter.plain_body_end(line_end) == Some(span.end as usize)
}

/// What Markdown fences enclose, if that is IR. The rest is prose, or code in another language.
fn fenced(items: &[Item], diagnostics: &mut Vec<Diagnostic>) -> Vec<Item> {
    let regions = || items.split(|item| item.kind == Kind::Fence).enumerate();
    let has_ir = |region: &[Item]| region.iter().any(|item| item.kind.is_ir());
    let inside = regions().any(|(index, region)| index % 2 == 1 && has_ir(region));
    let is_kept = |(index, region): &(usize, &[Item])| has_ir(region) && (index % 2 == 1) == inside;
    if !regions().any(|region| is_kept(&region)) {
        return items.iter().filter(|item| item.kind != Kind::Fence).copied().collect();
    }
    if let Some(skipped) = regions().filter(|region| !is_kept(region)).find_map(|(_, region)| region.first()) {
        diagnostics.push(Diagnostic::note(Span::at(skipped.span.start), "text outside the fenced IR is skipped"));
    }
    regions().filter(is_kept).flat_map(|(_, region)| region).copied().collect()
}

struct Splitter<'a> {
    text: &'a str,
    items: Vec<Item>,
    nodes: Vec<(u32, Span)>,
    closing_brace: Finder<'static>,
    define: Finder<'static>,
    /// The next line that begins with `define`, once it has been looked for.
    next_define: usize,
}

impl<'a> Splitter<'a> {
    fn new(text: &'a str) -> Self {
        let (closing_brace, define) = (Finder::new("\n}"), Finder::new("define"));
        Self { text, items: Vec::new(), nodes: Vec::new(), closing_brace, define, next_define: 0 }
    }

    fn run(&mut self) {
        let (mut at, mut end, mut is_open) = (0, 0, false);
        while at < self.text.len() {
            if let Some(span) = self.plain_nodes(at) {
                self.items.push(Item { kind: Kind::PlainNodes, span, is_one_line: false });
                (at, is_open) = (span.end as usize + 1, false);
            }
            // Many definitions may share one line.
            if at >= end {
                end = Cursor { text: self.text, at, last: at }.line_end(at);
            }
            let line = self.text[at..end].trim_start_matches(is_blank);
            let start = end - line.len();
            let span = Span::new(start, start + line.trim_end_matches(is_blank).len());
            at = end + 1;
            match classify(line) {
                Some(Kind::Definition) => {
                    let body_end = self.body_end(start, span.end as usize);
                    let kind = if body_end.is_some() { Kind::Definition } else { Kind::CutDefinition };
                    let span = body_end.map_or(span, |end| Span::new(start, end));
                    self.items.push(Item { kind, span, is_one_line: false });
                    (at, is_open) = (body_end.unwrap_or(at), body_end.is_none());
                }
                Some(kind) => {
                    self.items.push(Item { kind, span, is_one_line: true });
                    is_open = kind.is_ir();
                }
                None if line.is_empty() || line.starts_with(';') => {}
                // `c++filt` drops the `$` of a comdat, and one that is missing is taken to be `any`.
                None if line.trim_end().ends_with(" = comdat any") => {}
                None if line.starts_with("/*") => {
                    at = self.text[start + 2..].find("*/").map_or(self.text.len(), |len| start + len + 4);
                }
                None => match self.items.last_mut().filter(|_| is_open) {
                    Some(item) => (item.span.end, item.is_one_line) = (span.end, false),
                    None => {
                        self.items.push(Item { kind: Kind::Stray, span, is_one_line: true });
                        is_open = true;
                    }
                },
            }
        }
    }

    /// Takes lines for as long as each holds a node, and the next shows that the node ends there.
    fn plain_nodes(&mut self, start: usize) -> Option<Span> {
        let (bytes, mut at) = (self.text.as_bytes(), start);
        while bytes[at] == b'!' {
            let cursor = Cursor { text: self.text, at, last: at };
            let (number, name_end) = cursor.digits(at + 1);
            if !(2..=10).contains(&(name_end - at)) || !matches!(bytes[name_end..], [b' ', b'=', b' ', b'!' | b'd', ..])
            {
                break;
            }
            let end = cursor.line_end(name_end);
            if !matches!(bytes[end - 1..], [b')' | b'}', _, b'!', ..]) || !bytes[name_end..end].is_ascii() {
                break;
            }
            self.nodes.push((number as u32, Span::new(name_end + 3, end)));
            at = end + 1;
        }
        (at > start).then(|| Span::new(start, at - 1))
    }

    /// As LLVM prints a function, only its own brace begins a line.
    fn plain_body_end(&mut self, line_end: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        if self.next_define <= line_end {
            let begins_line = |&at: &usize| {
                self.text[..at].trim_end_matches(|blank| blank != '\n' && is_blank(blank)).ends_with('\n')
                    && Cursor::new(self.text, at).sees("define")
                    && classify(&self.text[at..]) == Some(Kind::Definition)
            };
            let mut defines = self.define.find_iter(&bytes[line_end..]).map(|at| line_end + at);
            self.next_define = defines.find(begins_line).unwrap_or(bytes.len());
        }
        let body = (bytes[line_end - 1] == b'{').then_some(&bytes[line_end..self.next_define])?;
        let len = self.closing_brace.find(body)? + 2;
        matches!(body.get(len), None | Some(0 | b'\n' | b'\r')).then_some(line_end + len)
    }

    /// Just past the brace that closes the definition whose first line is `start..line_end`.
    fn body_end(&mut self, start: usize, line_end: usize) -> Option<usize> {
        if let Some(end) = self.plain_body_end(line_end) {
            return Some(end);
        }
        let mut cursor = Cursor::new(&self.text[..self.next_define], start);
        let (mut depth, mut is_named) = (0_usize, false);
        while !cursor.is_done() {
            let byte = cursor.peek();
            cursor.skip_token();
            match byte {
                b'@' => is_named = true,
                b'{' => depth += 1,
                b'}' if depth == 1 && is_named && cursor.peek() != b'{' => {
                    let rest = &cursor.text[cursor.at..];
                    if cursor.is_done() || cursor.is_on_new_line() || classify(rest).is_some() {
                        return Some(cursor.last);
                    }
                    depth = 0;
                }
                b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        None
    }
}

/// The item that `line` begins, if any.
fn classify(line: &str) -> Option<Kind> {
    let mut cursor = Cursor { text: line, at: 0, last: 0 };
    let is_assigned = |cursor: &mut Cursor| cursor.demangled_name(false).is_ok() && cursor.eat(b'=');
    match cursor.peek() {
        b'!' => {
            let kind = if cursor.byte(1).is_ascii_digit() { Kind::Node } else { Kind::NamedMetadata };
            cursor.metadata_name();
            (cursor.peek() == b'=').then_some(kind)
        }
        b'@' => is_assigned(&mut cursor).then_some(Kind::Variable),
        b'%' => (cursor.name().is_ok() && cursor.eat(b'=') && cursor.sees("type")).then_some(Kind::Type),
        b'$' if line.starts_with("$ ") => Some(Kind::Command),
        b'$' => (is_assigned(&mut cursor) && cursor.sees("comdat")).then_some(Kind::Comdat),
        b'-' => line.starts_with("--- |").then_some(Kind::Banner),
        b'^' => Some(Kind::Ignored),
        b'`' | b'~' => (line.starts_with("```") || line.starts_with("~~~")).then_some(Kind::Fence),
        b'[' => line.starts_with("[truncated").then_some(Kind::Truncation),
        b';' | b'#' | b'*' | b'/' => {
            let words = line.trim_start_matches([';', '#', '/', ' ']);
            (words.starts_with("*** IR ") || words.starts_with("Machine code for function")).then_some(Kind::Banner)
        }
        _ => {
            let word = cursor.word();
            // Each of these words may also be a block's label, or begin one.
            if cursor.name_end(0) > word.len() || cursor.byte(word.len()) == b':' {
                return None;
            }
            cursor.skip(word);
            match word {
                "define" => Some(Kind::Definition),
                "declare" => Some(Kind::Declaration),
                "attributes" if cursor.peek() == b'#' => Some(Kind::Attributes),
                "source_filename" => Some(Kind::Setting),
                "target" if cursor.sees("triple") || cursor.sees("datalayout") => Some(Kind::Setting),
                "module" if cursor.sees("asm") => Some(Kind::Setting),
                "uselistorder" | "uselistorder_bb" | "deplibs" => Some(Kind::Ignored),
                _ => None,
            }
        }
    }
}

/// Calls `visit` with a cursor on each occurrence of a needle in an item, outside its comments and strings.
pub fn for_each_mention<'a>(text: &'a str, item: Span, needle: &Finder, mut visit: impl FnMut(Cursor<'a>)) {
    let text = &text[..item.end as usize];
    let (mut scanned, mut in_string, mut in_comment) = (item.start as usize, false, false);
    for at in needle.find_iter(text[item.range()].as_bytes()).map(|at| item.start as usize + at) {
        if let Some(len) = memchr::memrchr(b'\n', &text.as_bytes()[scanned..at]) {
            (scanned, in_string, in_comment) = (scanned + len, false, false);
        }
        for &byte in &text.as_bytes()[scanned..at] {
            in_string ^= byte == b'"';
            in_comment |= byte == b';' && !in_string;
        }
        scanned = at;
        if !in_string && !in_comment {
            visit(Cursor::new(text, at));
        }
    }
}
