//! Everything outside the function bodies, read in the order in which its parts depend on each other.

use std::sync::{Arc, OnceLock};

use cranelift_entity::SecondaryMap;
use hashbrown::{HashMap, HashSet};
use memchr::memmem::Finder;

use super::attributes::Position;
use super::foreign;
use super::global::Entity;
use super::items::{self, Item, Kind, for_each_mention};
use super::parser::{Buffers, Context, Findings, Parser, Scope};
use crate::analysis::verify::faulty_globals;
use crate::ir::{
    BlockAddress, BlockAddressId, Comdat, ComdatId, ComdatKind, Function, FunctionHeader, Global, GlobalId, GlobalKind,
    Metadata, Module, Source, Type, Variable, unescape,
};
use crate::report::{Diagnostic, Span};
use crate::sort::Sort;
use crate::text::cursor::{Cursor, Name, Parsed, tidy};
use crate::{limits, parallel};

pub(super) const BLOCK_ADDRESS: &str = "blockaddress";

/// A module read as far as it can be without its function bodies, which are then read one by one, on any thread.
#[derive(Default)]
pub struct Outline {
    pub module: Module,
    pub diagnostics: Vec<Diagnostic>,
    /// The functions that have a body, in the order of the text.
    pub definitions: Vec<GlobalId>,
    /// Those of them whose body can be read.
    pub(super) bodies: HashMap<GlobalId, Definition>,
    pub(super) scope: Scope,
    /// What is being read outside the bodies uses this one's constants, which are then swapped with the module's.
    scratch: Box<(Function, Buffers)>,
    /// The text is the output of `-print-after` or its kin, in which a later definition replaces an earlier one.
    is_dump: bool,
    /// Each definition whose demangled name an earlier one has.
    pub(super) twins: Vec<(Name<'static>, Span)>,
    pub(super) use_counts: OnceLock<SecondaryMap<GlobalId, u32>>,
}

/// Where a body is.
#[derive(Default)]
pub struct Definition {
    pub parameters: u32,
    pub blocks: u32,
    /// Each of its blocks that a `blockaddress` names, with the first that does.
    pub taken: Vec<(BlockAddressId, Span)>,
}

impl Outline {
    pub fn read(text: Arc<String>) -> Self {
        let mut outline = Self::default();
        outline.scope.renew_identity();
        if text.len() > limits::INPUT_BYTES {
            outline.diagnostics.push(foreign::too_large());
            return outline;
        }
        let text = if foreign::has_bare_returns(&text) { Arc::new(text.replace('\r', "\n")) } else { text };
        outline.module.source = Source::new(text.clone());
        let ((items, nodes), takes_addresses) = parallel::join(
            || items::split(&text, &mut outline.diagnostics),
            || Finder::new(BLOCK_ADDRESS).find(text.as_bytes()).is_some(),
        );
        match foreign::recognize(&text, &items) {
            Some(error) => outline.diagnostics = vec![error],
            None => outline.read_items(&text, &items, nodes, takes_addresses),
        }
        outline.diagnostics.order_by(|diagnostic| diagnostic.span.start);
        let mut notes = HashSet::new();
        outline.diagnostics.retain(|diagnostic| diagnostic.is_error() || notes.insert(diagnostic.message.clone()));
        outline
    }

    /// A definition's blocks. Empty, and at its end, if they can't be read.
    pub fn body_span(&self, global: GlobalId) -> Span {
        let end = self.module.globals[global].span.end;
        Span { start: self.bodies.get(&global).map_or(end, |body| body.blocks), end }
    }

    /// How often the text names a global, apart from its definition and from metadata.
    pub fn use_count(&self, global: GlobalId) -> u32 {
        self.use_counts.get_or_init(|| self.count_uses())[global].saturating_sub(1)
    }

    fn count_uses(&self) -> SecondaryMap<GlobalId, u32> {
        let (mut counts, items) = (SecondaryMap::new(), self.module.globals.values().map(|global| global.span));
        self.for_each_use(&self.module.source.text, &Vec::from_iter(items), &mut |used| counts[used] += 1);
        counts
    }

    /// Visits each mention of a global in these items.
    pub(super) fn for_each_use(&self, text: &str, items: &[Span], visit: &mut dyn FnMut(GlobalId)) {
        let sigil = Finder::new("@");
        // Looking for the end of a demangled name must not cross the rest of a long line at each mention.
        let reach = self.module.globals.values().map(|global| global.name.len()).max().unwrap_or(0) + 32;
        for &item in items {
            for_each_mention(text, item, &sigil, |cursor| {
                let find = |name: Parsed<Name>| name.ok().and_then(|name| self.find(&name));
                let text = &cursor.text[..cursor.text.floor_char_boundary(cursor.at + reach)];
                let demangled = |called| find(Cursor { text, ..cursor }.demangled_name(called));
                if let Some(used) = find({ cursor }.name()).or_else(|| demangled(true)).or_else(|| demangled(false)) {
                    visit(used);
                }
            });
        }
    }

    fn find(&self, name: &Name) -> Option<GlobalId> {
        self.module.find_global(&name.text, name.numbered)
    }

    fn read_items(&mut self, text: &Arc<String>, items: &[Item], nodes: Vec<(u32, Span)>, takes_addresses: bool) {
        self.is_dump = items.iter().any(|item| item.kind == Kind::Banner);
        self.read_metadata(text, items, nodes);
        let of_kind = |kinds: &'static [Kind]| items.iter().filter(move |item| kinds.contains(&item.kind)).copied();
        self.report_surroundings(items);
        of_kind(&[Kind::Setting]).for_each(|item| self.read_setting(item));
        self.note_target(items);

        let types = self.distinct(text, of_kind(&[Kind::Type]), '%');
        self.read_types(text, &types);
        of_kind(&[Kind::Attributes]).for_each(|item| self.read_group(item));
        let mut comdats = HashMap::new();
        for (name, item) in self.distinct(text, of_kind(&[Kind::Comdat]), '$') {
            let kind = self.parse(item.span, |parser| parser.comdat()).unwrap_or(ComdatKind::Any);
            let comdat = self.module.comdats.push(Comdat { name: name.text.to_vec().into(), kind });
            comdats.insert(name.text.into_owned(), comdat);
        }

        let kinds = &[Kind::Variable, Kind::Declaration, Kind::Definition, Kind::CutDefinition];
        let globals = self.distinct(text, of_kind(kinds), '@');
        self.module.reserve_globals(globals.len());
        let ids: Vec<_> = globals.iter().map(|(name, item)| self.add_placeholder(name, *item)).collect();
        if takes_addresses {
            self.find_block_addresses(text);
        }
        let globals = Vec::from_iter(globals.into_iter().map(|(_, item)| item));
        let mut ahead = self.read_ahead(&globals);
        for (id, item) in ids.into_iter().zip(globals) {
            self.read_global(id, item, ahead.take(item), &mut comdats);
        }
        if !self.twins.is_empty() {
            self.report_twins();
        }
        self.verify();
    }

    /// The passes look into other globals, so no faulty one may be left when bodies are compiled.
    fn verify(&mut self) {
        for (id, error) in faulty_globals(&self.module) {
            let global = &self.module.globals[id];
            let name = Name { text: global.name[..].into(), numbered: global.numbered };
            let is_defined = global.as_function().map(|header| header.defined);
            self.module.globals[id] = self.placeholder(&name, global.span, is_defined);
            self.bodies.remove(&id);
            self.diagnostics.push(error);
        }
    }

    /// Applies a rule outside the bodies, reports what it finds, and declares what it lacks.
    pub(super) fn parse<T>(&mut self, span: Span, rule: impl Fn(&mut Parser) -> Parsed<T>) -> Option<T> {
        let (mut result, mut found) = self.attempt(span, &rule);
        if result.is_ok() && !found.undeclared.is_empty() {
            self.declare(found.undeclared);
            (result, found) = self.attempt(span, &rule);
        }
        let has_errors = found.has_errors();
        self.diagnostics.extend(found.diagnostics);
        found.stray.into_iter().for_each(|stray| self.report_stray(stray));
        match result {
            _ if has_errors => None,
            result => result.map_err(|error| self.diagnostics.push(*error)).ok(),
        }
    }

    fn attempt<T>(&mut self, span: Span, rule: impl Fn(&mut Parser) -> Parsed<T>) -> (Parsed<T>, Findings) {
        let (func, buffers) = &mut *self.scratch;
        std::mem::swap(&mut func.constants, &mut self.module.constants);
        let mut context = Context { module: &self.module, scope: &self.scope, func, buffers, for_code_only: false };
        let outcome = context.parse(span, rule);
        std::mem::swap(&mut func.constants, &mut self.module.constants);
        outcome
    }

    fn report_surroundings(&mut self, items: &[Item]) {
        for &Item { kind, span, .. } in items {
            let message = match kind {
                Kind::Stray => {
                    self.report_stray(span);
                    continue;
                }
                Kind::Truncation => "the text was cut off here, so what followed is missing",
                Kind::Command => "lines that begin with a shell's prompt are skipped",
                Kind::Banner => {
                    "this is a pass dump: the last whole dump of each function is used, and banners, earlier dumps, \
                     partial dumps and machine IR are skipped"
                }
                _ => continue,
            };
            self.diagnostics.push(Diagnostic::note(span, message));
        }
    }

    fn report_stray(&mut self, span: Span) {
        if !self.is_dump {
            self.diagnostics.push(foreign::stray(&self.module.source.text, span));
        }
    }

    fn read_metadata(&mut self, text: &Arc<String>, items: &[Item], mut nodes: Vec<(u32, Span)>) {
        let (mut named, mut untidy) = (Vec::new(), Vec::new());
        for item in items.iter().filter(|item| matches!(item.kind, Kind::Node | Kind::NamedMetadata)) {
            let mut cursor = item.cursor(text);
            let (number, digits_end) = cursor.digits(cursor.at + 1);
            let is_numbered = (2..=10).contains(&(digits_end - cursor.at));
            let name = cursor.metadata_name();
            cursor.bump();
            let is_old = cursor.eat_word("metadata");
            let Some(span) = self.node_span(cursor, item) else { continue };
            if is_numbered {
                nodes.push((number as u32, span));
                let is_tidy = !is_old && item.is_one_line && text.as_bytes()[span.range()].is_ascii();
                untidy.extend((!is_tidy).then_some((number as u32, span)));
            } else {
                named.push((unescape(name).into_owned().into(), tidy(&text[span.range()])));
            }
        }
        self.module.metadata = Metadata::new(text.clone(), nodes);
        if self.is_dump {
            let mut seen = HashSet::new();
            named.reverse();
            named.retain(|(name, _): &(bstr::BString, _)| seen.insert(name.clone()));
            named.reverse();
        }
        self.module.metadata.named = named;
        for (number, span) in untidy {
            self.module.metadata.rewrite(number, tidy(&text[span.range()]));
        }
    }

    /// The text of the node that the cursor is on. A line that ends as a node does is not looked into.
    #[inline]
    fn node_span(&mut self, mut cursor: Cursor, item: &Item) -> Option<Span> {
        let (start, end) = (cursor.at, cursor.text.len());
        if item.is_one_line && matches!(cursor.peek(), b'!' | b'd') && matches!(cursor.byte(end - 1), b')' | b'}') {
            return Some(Span::new(start, end));
        }
        if cursor.skip_node().is_err() {
            self.diagnostics.push(Diagnostic::note(Span::at(item.span.start), "incomplete metadata is dropped"));
            return None;
        }
        if !cursor.is_done() {
            self.report_stray(Span::new(cursor.at, end));
        }
        Some(cursor.since(start))
    }

    fn read_setting(&mut self, item: Item) {
        if item.cursor(&self.module.source.text).sees("module") {
            return self.read_assembly(item);
        }
        let setting = self.parse(item.span, |parser| {
            parser.eat_word("target");
            let initial = parser.peek();
            parser.skip_token();
            parser.expect(b'=')?;
            let value = parser.string()?.into_owned().into();
            parser.finish()?;
            Ok((initial, value))
        });
        match setting {
            Some((b's', name)) => self.module.source_filename = Some(name),
            Some((b't', triple)) => self.module.triple = Some(triple),
            Some((_, layout)) => self.module.data_layout = Some(layout),
            None => {}
        }
    }

    /// Since LLVM 23, one `module asm` has many lines, and may first name the processor that they are for.
    fn read_assembly(&mut self, item: Item) {
        let lines = self.parse(item.span, |parser| {
            parser.skip("module");
            parser.skip("asm");
            if parser.peek() == b'(' {
                parser.skip_group()?;
            }
            let mut lines = Vec::new();
            while lines.is_empty() || parser.peek() == b'"' {
                let start = parser.at;
                lines.push((parser.string()?.into_owned().into(), parser.since(start)));
            }
            parser.finish()?;
            Ok(lines)
        });
        self.module.assembly.extend(lines.into_iter().flatten());
    }

    fn note_target(&mut self, items: &[Item]) {
        let layout = self.module.data_layout.as_ref().map(ToString::to_string).unwrap_or_default();
        let space = |letter| layout.split('-').find_map(|part| part.strip_prefix(letter)?.parse().ok());
        self.scope.address_spaces = ['A', 'G', 'P'].map(|letter| space(letter).filter(|&n| n < 1 << 24).unwrap_or(0));
        let text = &self.module.source.text;
        let is_triple = |item: &&Item| item.kind == Kind::Setting && text[item.span.range()].contains("triple");
        let Some(item) = items.iter().rfind(is_triple).or(items.iter().find(|item| item.kind.is_ir())) else { return };
        let message = match self.module.triple.as_ref().filter(|triple| !triple.is_empty()) {
            None => "no target is named, so x86-64 Linux is assumed".to_owned(),
            Some(triple) if crate::ir::is_native_triple(triple) => return,
            Some(triple) => format!("the module is for `{triple}`, but Backlit compiles it for x86-64 Linux"),
        };
        self.diagnostics.push(Diagnostic::note(Span::at(item.span.start), message));
    }

    fn read_group(&mut self, item: Item) {
        // A group that was cut off is as good as missing.
        let text = &self.module.source.text;
        if !text[item.span.range()].contains('}') {
            return self.diagnostics.push(Diagnostic::note(Span::at(item.span.start), "this cut-off group is dropped"));
        }
        let group = self.parse(item.span, |parser| {
            parser.skip("attributes");
            parser.expect(b'#')?;
            let number = parser.number()?;
            parser.expect(b'=')?;
            parser.expect(b'{')?;
            let (attributes, _) = parser.attribute_list(Position::Group)?;
            parser.expect(b'}')?;
            parser.finish()?;
            Ok((number, attributes))
        });
        self.scope.groups.extend(group);
    }

    /// One item for each name, in the order of the text.
    fn distinct<'a>(
        &mut self,
        text: &'a str,
        items: impl Iterator<Item = Item> + Clone,
        sigil: char,
    ) -> Vec<(Name<'a>, Item)> {
        let count = items.clone().count();
        let (mut kept, mut indices) = (Vec::<(Name, Item)>::with_capacity(count), HashMap::with_capacity(count));
        for item in items {
            let Some(name) = item.name(text) else {
                // Reading it says what is wrong.
                self.parse(item.span, |parser| parser.function());
                continue;
            };
            if item.kind == Kind::Variable && is_alias_of_twin(&name, &text[item.span.range()]) {
                let message = "an alias that demangles to the name of its target is dropped";
                self.diagnostics.push(Diagnostic::note(Span::at(item.span.start), message));
                continue;
            }
            let index = *indices.entry(name.clone()).or_insert(kept.len());
            let Some((_, first)) = kept.get_mut(index) else {
                kept.push((name, item));
                continue;
            };
            let is_repeat = text[first.span.range()] == text[item.span.range()];
            let is_demangled = name.text.contains(&b'(');
            match (first.kind, item.kind) {
                (Kind::Definition, Kind::CutDefinition) if self.is_dump => {}
                (Kind::Definition | Kind::CutDefinition, Kind::Declaration) => {}
                (Kind::Declaration, Kind::Definition | Kind::CutDefinition) => *first = item,
                _ if self.is_dump => *first = item,
                _ if is_repeat && item.kind != Kind::Definition => {}
                (Kind::Declaration, Kind::Declaration) if is_demangled => {}
                _ if is_demangled && sigil == '@' => {
                    self.twins.push((name.clone().into_owned(), item.span));
                    let text = [&name.text, format!(".{}", self.twins.len()).as_bytes()].concat();
                    let twin = Name { text: text.into(), numbered: false };
                    if indices.try_insert(twin.clone(), kept.len()).is_ok() {
                        kept.push((twin, item));
                    }
                }
                _ => self.defined_twice(sigil, &name, *first, item),
            }
        }
        kept.order_by(|(_, item)| item.span.start);
        kept
    }

    fn defined_twice(&mut self, sigil: char, name: &Name, first: Item, second: Item) {
        let message =
            format!("`{sigil}{name}` is already defined on line {}", self.module.source.line(first.span.start));
        self.diagnostics.push(Diagnostic::error(Span::at(second.span.start), message));
    }

    /// The variants of a constructor or a destructor demangle to one name. Each is compiled, but a use of that name
    /// could mean any of them.
    fn report_twins(&mut self) {
        let mut mentions = self.count_uses();
        let twins: Vec<_> = self.twins.iter().filter_map(|(name, span)| Some((self.find(name)?, name, span))).collect();
        twins.iter().for_each(|&(first, ..)| mentions[first] = mentions[first].saturating_sub(1));
        for (first, name, span) in twins {
            let cause = format!("a second symbol demangles to `@{name}`");
            self.diagnostics.push(match mentions[first] {
                0 | 1 => Diagnostic::note(Span::at(span.start), format!("{cause}, so its name gets a number")),
                _ => Diagnostic::error(
                    Span::at(span.start),
                    format!("{cause}, so its uses are ambiguous; turn demangling off"),
                ),
            });
        }
    }

    /// What stands for a global that has an error, so that its users compile. Only a function has `is_defined`.
    fn placeholder(&self, name: &Name, span: Span, is_defined: Option<bool>) -> Global {
        let (ty, kind) = match is_defined {
            None => (Type::I8, GlobalKind::Variable(Variable::default())),
            Some(defined) => {
                let header = FunctionHeader { defined, ..FunctionHeader::default() };
                (self.module.types.function(Type::VOID, &[], true), GlobalKind::Function(header))
            }
        };
        Global { numbered: name.numbered, span, ..Global::new(name.text.to_vec().into(), ty, kind) }
    }

    /// Gives a global its id before any is read.
    fn add_placeholder(&mut self, name: &Name, item: Item) -> GlobalId {
        let defined = matches!(item.kind, Kind::Definition | Kind::CutDefinition);
        let global = self.placeholder(name, item.span, (item.kind != Kind::Variable).then_some(defined));
        let id = self.module.add_global(global);
        if defined {
            self.definitions.push(id);
            self.bodies.insert(id, Definition::default());
        }
        id
    }

    /// Finds them all now, so that the module need not change while bodies are read.
    fn find_block_addresses(&mut self, text: &str) {
        let keyword = Finder::new(BLOCK_ADDRESS);
        for span in self.module.globals.values().map(|global| global.span).collect::<Vec<_>>() {
            for_each_mention(text, span, &keyword, |mut cursor| {
                let start = cursor.at;
                let Ok((function, label)) = cursor.block_address() else { return };
                let Some(function) = self.find(&function) else { return };
                let Some(body) = self.bodies.get_mut(&function) else { return };
                let address = BlockAddress { function, label: label.text.to_vec().into(), numbered: label.numbered };
                self.scope.block_addresses.entry((function, label.into_owned())).or_insert_with(|| {
                    let id = self.module.block_addresses.push(address);
                    body.taken.push((id, cursor.since(start)));
                    id
                });
            });
        }
    }

    fn read_global(
        &mut self,
        id: GlobalId,
        item: Item,
        ahead: Option<Entity>,
        comdats: &mut HashMap<Vec<u8>, ComdatId>,
    ) {
        let entity = match item.kind {
            Kind::CutDefinition => {
                let global = &self.module.globals[id];
                let name = Name { text: global.name[..].into(), numbered: global.numbered };
                let last = self.module.source.line(item.span.end);
                let message = format!("`@{name}` is cut off: it stops on line {last} without its closing `}}`");
                self.diagnostics.push(Diagnostic::error(Span::at(item.span.start), message));
                None
            }
            _ if ahead.is_some() => ahead,
            Kind::Variable => self.parse(item.span, |parser| parser.variable()),
            _ => self.parse(item.span, |parser| parser.function()),
        };
        let entity = entity.filter(|entity| self.module.globals[id].name.starts_with(&entity.global.name));
        let Some(Entity { mut global, comdat, parameters, blocks }) = entity else {
            self.bodies.remove(&id);
            return;
        };
        global.comdat = comdat.map(|(name, span)| {
            *comdats.entry(name.text.to_vec()).or_insert_with(|| {
                self.diagnostics.push(Diagnostic::note(span, "comdats that are not in the text are taken to be `any`"));
                self.module.comdats.push(Comdat { name: name.text.into_owned().into(), kind: ComdatKind::Any })
            })
        });
        global.name = std::mem::take(&mut self.module.globals[id].name);
        self.module.globals[id] = global;
        if let Some(body) = self.bodies.get_mut(&id) {
            (body.parameters, body.blocks) = (parameters as u32, blocks as u32);
        }
    }
}

impl Parser<'_> {
    fn comdat(&mut self) -> Parsed<ComdatKind> {
        self.demangled_name(false)?;
        self.expect(b'=')?;
        self.expect_word("comdat")?;
        let Some(kind) = self.keyword() else { return self.expected("a selection kind such as `any`") };
        self.finish()?;
        Ok(kind)
    }
}

impl<'a> Cursor<'a> {
    /// `blockaddress(@function, %label)`
    pub fn block_address(&mut self) -> Parsed<(Name<'a>, Name<'a>)> {
        self.expect_word("blockaddress")?;
        let mut name_after = |before, sigil| {
            self.expect(before)?;
            if self.peek() == sigil {
                self.demangled_name(false)
            } else {
                self.expected(format!("`{}`", sigil as char))
            }
        };
        let names = (name_after(b'(', b'@')?, name_after(b',', b'%')?);
        self.expect(b')')?;
        Ok(names)
    }
}

/// Clang makes one variant of a constructor or a destructor an alias of another.
fn is_alias_of_twin(name: &Name, item: &str) -> bool {
    let is_twin = |(start, target): (&str, &str)| start.contains(" alias ") && target.as_bytes() == &*name.text;
    name.text.contains(&b'(') && item.rsplit_once('@').is_some_and(is_twin)
}
