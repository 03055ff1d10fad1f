//! Sections, groups, symbols and relocations, and the file that holds them.
//!
//! One string table serves sections and symbols, and nothing is sorted or hashed: C++ brings thousands of sections.

use std::borrow::Cow;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use object::LittleEndian;
use object::elf::{self, RelocationType, SectionFlags, SectionType, SymbolBind, SymbolType, SymbolVisibility};
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader, Sym};

use crate::ir::Align;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SectionId(u32);
entity_impl!(SectionId, "section");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SymbolId(u32);
entity_impl!(SymbolId, "symbol");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct GroupId(u32);
entity_impl!(GroupId, "group");

#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub section: SectionId,
    pub offset: u64,
}

impl Location {
    pub fn plus(self, distance: u64) -> Self {
        Self { offset: self.offset.wrapping_add(distance), ..self }
    }
}

pub struct Object<'a> {
    source_name: Option<&'a [u8]>,
    pub symbols: PrimaryMap<SymbolId, Symbol<'a>>,
    pub groups: PrimaryMap<GroupId, Group<'a>>,
    sections: PrimaryMap<SectionId, Section>,
    strings: Vec<u8>,
}

pub struct Symbol<'a> {
    pub name: Cow<'a, [u8]>,
    pub bind: SymbolBind,
    pub kind: SymbolType,
    pub visibility: SymbolVisibility,
    pub definition: Definition,
    pub size: u64,
    /// It goes into the symbol table. Any that a relocation names does.
    pub listed: bool,
}

impl<'a> Symbol<'a> {
    pub fn undefined(name: impl Into<Cow<'a, [u8]>>) -> Self {
        Self {
            name: name.into(),
            bind: elf::STB_GLOBAL,
            kind: elf::STT_NOTYPE,
            visibility: elf::STV_DEFAULT,
            definition: Definition::Undefined,
            size: 0,
            listed: false,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Definition {
    Undefined,
    At(Location),
    Absolute(u64),
    Common(Align),
    /// It only lends its name to a group.
    Signature(GroupId),
}

pub struct Group<'a> {
    pub name: &'a [u8],
    /// The linker keeps only the first group of this name.
    pub deduplicate: bool,
    pub signature: Option<SymbolId>,
}

#[derive(Clone, Copy)]
pub enum Target {
    Symbol(SymbolId),
    /// Written with the section's own symbol.
    At(Location),
}

struct Section {
    /// In the string table, where `.rela` stands just before it.
    name: u32,
    kind: SectionType,
    flags: SectionFlags,
    group: Option<GroupId>,
    align: Align,
    size: u64,
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
    needs_symbol: bool,
}

struct Relocation {
    offset: u64,
    kind: RelocationType,
    target: Target,
    addend: i64,
}

const RELA: &[u8] = b".rela";
/// Room for the names of the file and of its tables.
const SPARE_STRINGS: usize = 1 << 10;
const INT3: u8 = 0xcc;

impl<'a> Object<'a> {
    pub fn new(source_name: Option<&'a [u8]>) -> Self {
        let (symbols, groups, sections) = Default::default();
        Self { source_name, symbols, groups, sections, strings: vec![0] }
    }

    /// The name is its parts, joined.
    pub fn add_section(
        &mut self,
        name: &[&[u8]],
        kind: SectionType,
        flags: SectionFlags,
        group: Option<GroupId>,
    ) -> SectionId {
        self.strings.extend_from_slice(RELA);
        self.sections.push(Section {
            name: add_string(&mut self.strings, name),
            kind,
            flags: if group.is_some() { flags | elf::SHF_GROUP } else { flags },
            group,
            align: Align::default(),
            size: 0,
            bytes: Vec::new(),
            relocations: Vec::new(),
            needs_symbol: false,
        })
    }

    /// Allocates at once for what is about to be added. Growing by steps would touch twice the memory.
    pub fn expect(&mut self, id: SectionId, bytes: usize, relocations: usize) {
        self.sections[id].bytes.reserve(bytes);
        self.sections[id].relocations.reserve(relocations);
    }

    /// Makes zeroed room at the end of a section.
    pub fn reserve(&mut self, id: SectionId, size: u64, align: Align) -> Location {
        let section = &mut self.sections[id];
        let offset = align.round(section.size);
        (section.size, section.align) = (offset + size, section.align.max(align));
        if section.kind != elf::SHT_NOBITS {
            let padding = if section.flags.contains(elf::SHF_EXECINSTR) { INT3 } else { 0 };
            section.bytes.reserve(section.size as usize - section.bytes.len());
            section.bytes.resize(offset as usize, padding);
            section.bytes.resize(section.size as usize, 0);
        }
        Location { section: id, offset }
    }

    pub fn append(&mut self, id: SectionId, bytes: &[u8], align: Align) -> Location {
        let start = self.reserve(id, bytes.len() as u64, align);
        self.fill(start, bytes);
        start
    }

    pub fn fill(&mut self, at: Location, bytes: &[u8]) {
        self.sections[at.section].bytes[at.offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn relocate(&mut self, at: Location, kind: RelocationType, target: Target, addend: i64) {
        match target {
            Target::Symbol(symbol) => self.symbols[symbol].listed = true,
            Target::At(location) => self.sections[location.section].needs_symbol = true,
        }
        self.sections[at.section].relocations.push(Relocation { offset: at.offset, kind, target, addend });
    }

    pub fn finish(mut self) -> Vec<u8> {
        // Without this section, the linker makes the stack executable.
        self.add_section(&[b".note.GNU-stack"], elf::SHT_PROGBITS, SectionFlags(0), None);
        let mut file = File::new(&self);
        let table = file.symbol_table(&mut self);
        file.write_groups(&mut self, &table);
        file.write_sections(&self, &table);
        let uses_gnu = self.sections.values().any(|section| section.flags.contains(elf::SHF_GNU_RETAIN))
            || self.symbols.values().any(|symbol| symbol.kind == elf::STT_GNU_IFUNC);
        file.finish(self.strings, &table, if uses_gnu { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE })
    }
}

fn add_string(strings: &mut Vec<u8>, parts: &[&[u8]]) -> u32 {
    let start = strings.len() as u32;
    parts.iter().for_each(|part| strings.extend_from_slice(part));
    strings.push(0);
    start
}

/// The bytes so far. Groups come first, as they must precede their members; then each section with its relocations;
/// then the symbols and the strings.
struct File {
    encoder: Encoder<LittleEndian>,
    bytes: Vec<u8>,
    headers: Vec<SectionHeader>,
    section_indices: Vec<u32>,
    symtab_index: u32,
}

#[derive(Default)]
struct SymbolTable {
    bytes: Vec<u8>,
    /// Each symbol's section, where that is too high for its own field.
    extended: Vec<u8>,
    len: u32,
    locals: u32,
    of_sections: Vec<u32>,
    of_symbols: Vec<u32>,
}

impl File {
    fn new(object: &Object) -> Self {
        let encoder = Encoder::new(LittleEndian, true, elf::EM_X86_64);
        let (mut next, mut size) = (1 + object.groups.len() as u32, 2 * object.strings.len());
        let mut section_indices = Vec::with_capacity(object.sections.len());
        for section in object.sections.values() {
            section_indices.push(next);
            next += if section.relocations.is_empty() { 1 } else { 2 };
            size += section.bytes.len() + 24 * section.relocations.len();
        }
        size += 128 * next as usize + object.symbols.values().map(|symbol| 25 + symbol.name.len()).sum::<usize>();
        let mut bytes = Vec::with_capacity(size);
        bytes.resize(encoder.file_header_size() as usize, 0);
        Self { encoder, bytes, headers: Vec::with_capacity(next as usize + 3), section_indices, symtab_index: next }
    }

    /// Local symbols must come first.
    fn symbol_table(&self, object: &mut Object) -> SymbolTable {
        object
            .strings
            .reserve(object.symbols.values().map(|symbol| symbol.name.len() + 1).sum::<usize>() + SPARE_STRINGS);
        let mut table = SymbolTable { of_symbols: vec![0; object.symbols.len()], ..SymbolTable::default() };
        table.bytes.reserve(24 * (object.symbols.len() + object.sections.len() + 2));
        let add = |table: &mut SymbolTable, symbol: &Symbol, st_name| {
            let (section, st_shndx, st_value) = match symbol.definition {
                Definition::Undefined => (None, elf::SHN_UNDEF, 0),
                Definition::At(at) => (Some(self.section_indices[at.section.index()]), elf::SHN_UNDEF, at.offset),
                Definition::Absolute(value) => (None, elf::SHN_ABS, value),
                Definition::Common(align) => (None, elf::SHN_COMMON, align.bytes()),
                Definition::Signature(group) => (Some(1 + group.as_u32()), elf::SHN_UNDEF, 0),
            };
            let (st_info, st_other) = (elf::SymbolInfo::new(symbol.bind, symbol.kind), symbol.visibility.into());
            let entry = Sym { section, st_name, st_info, st_other, st_shndx, st_value, st_size: symbol.size };
            table.extended.extend(self.encoder.symbol(&mut table.bytes, &entry).unwrap_or(0).to_le_bytes());
            table.len += 1;
            table.len - 1
        };
        let mut nameless = Symbol { bind: elf::STB_LOCAL, ..Symbol::undefined(&[]) };
        add(&mut table, &nameless, 0);
        // It tells a debugger or a linker's message which file the local symbols after it belong to.
        if let Some(name) = object.source_name {
            let file =
                Symbol { kind: elf::STT_FILE, definition: Definition::Absolute(0), name: name.into(), ..nameless };
            add(&mut table, &file, add_string(&mut object.strings, &[name]));
        }
        nameless.kind = elf::STT_SECTION;
        for (id, section) in &object.sections {
            nameless.definition = Definition::At(Location { section: id, offset: 0 });
            let index = if section.needs_symbol { add(&mut table, &nameless, 0) } else { 0 };
            table.of_sections.push(index);
        }
        for local in [true, false] {
            table.locals = table.len;
            for (id, symbol) in &object.symbols {
                if symbol.listed && (symbol.bind == elf::STB_LOCAL) == local {
                    let name = add_string(&mut object.strings, &[&symbol.name]);
                    table.of_symbols[id.index()] = add(&mut table, symbol, name);
                }
            }
        }
        table
    }

    fn write_groups(&mut self, object: &mut Object, table: &SymbolTable) {
        let flags = |group: &Group| if group.deduplicate { elf::GRP_COMDAT.0 } else { 0 };
        let mut words: Vec<smallvec::SmallVec<u32, 8>> =
            object.groups.values().map(|group| smallvec::SmallVec::from([flags(group)])).collect();
        for (section, &index) in object.sections.values().zip(&self.section_indices) {
            if let Some(group) = section.group {
                words[group.index()].extend(index..=index + u32::from(!section.relocations.is_empty()));
            }
        }
        let sh_name = add_string(&mut object.strings, &[b".group"]);
        for (group, words) in object.groups.values().zip(words) {
            let sh_info = group.signature.map_or(0, |symbol| table.of_symbols[symbol.index()]);
            let header =
                SectionHeader { sh_name, sh_link: self.symtab_index, sh_info, ..self.encoder.comdat_section_header() };
            self.add(header, |bytes| bytes.extend(words.iter().flat_map(|word| word.to_le_bytes())));
        }
    }

    fn write_sections(&mut self, object: &Object, table: &SymbolTable) {
        let encoder = self.encoder;
        for section in object.sections.values() {
            let header = SectionHeader {
                sh_name: section.name,
                sh_type: section.kind,
                sh_flags: section.flags,
                sh_size: section.size,
                sh_addralign: section.align.bytes(),
                ..SectionHeader::default()
            };
            self.add(header, |bytes| bytes.extend_from_slice(&section.bytes));
            if section.relocations.is_empty() {
                continue;
            }
            let header = SectionHeader {
                sh_name: section.name - RELA.len() as u32,
                sh_flags: elf::SHF_INFO_LINK | section.flags & elf::SHF_GROUP,
                sh_link: self.symtab_index,
                sh_info: self.headers.len() as u32,
                ..encoder.relocation_section_header(true)
            };
            self.add(header, |bytes| {
                for &Relocation { offset: r_offset, kind: r_type, target, addend } in &section.relocations {
                    let (r_sym, r_addend) = match target {
                        Target::Symbol(symbol) => (table.of_symbols[symbol.index()], addend),
                        Target::At(at) => {
                            (table.of_sections[at.section.index()], addend.wrapping_add(at.offset as i64))
                        }
                    };
                    encoder.relocation(bytes, true, &Rel { r_offset, r_sym, r_type, r_addend });
                }
            });
        }
    }

    fn finish(mut self, mut strings: Vec<u8>, table: &SymbolTable, os_abi: elf::OsAbi) -> Vec<u8> {
        let (encoder, is_extended) = (self.encoder, self.symtab_index > u32::from(elf::SHN_LORESERVE));
        let strtab_index = self.symtab_index + if is_extended { 2 } else { 1 };
        let mut named = |name: &[u8], header| SectionHeader { sh_name: add_string(&mut strings, &[name]), ..header };
        let header = named(b".symtab", encoder.symtab_section_header(strtab_index, table.locals));
        self.add(header, |bytes| bytes.extend_from_slice(&table.bytes));
        if is_extended {
            let header = named(b".symtab_shndx", encoder.symtab_shndx_section_header(self.symtab_index));
            self.add(header, |bytes| bytes.extend_from_slice(&table.extended));
        }
        let header = named(b".strtab", encoder.strtab_section_header());
        self.add(header, |bytes| bytes.extend_from_slice(&strings));

        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
        let layout = FileHeaderLayout {
            e_shoff: self.bytes.len() as u64,
            section_num: strtab_index + 1,
            shstrtab_index: strtab_index,
            ..FileHeaderLayout::default()
        };
        encoder.null_section_header(&mut self.bytes, &layout);
        self.headers.iter().for_each(|header| encoder.section_header(&mut self.bytes, header));
        let header = FileHeader { os_abi, e_type: elf::ET_REL, e_machine: elf::EM_X86_64, ..FileHeader::default() };
        let mut start = Vec::new();
        encoder.file_header(&mut start, &header, &layout).expect("only a count of segments can overflow");
        self.bytes[..start.len()].copy_from_slice(&start);
        self.bytes
    }

    fn add(&mut self, header: SectionHeader, write: impl FnOnce(&mut Vec<u8>)) {
        // An offset in a relocatable file need not share its section's alignment, which may be huge.
        let start = self.bytes.len().next_multiple_of(header.sh_addralign.min(16) as usize);
        self.bytes.resize(start, 0);
        write(&mut self.bytes);
        let sh_size = header.sh_size.max((self.bytes.len() - start) as u64);
        self.headers.push(SectionHeader { sh_offset: start as u64, sh_size, ..header });
    }
}
