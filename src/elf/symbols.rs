//! The symbol of each global, where it lies, and how a relocation names it.

use std::borrow::Cow;

use object::elf;

use super::file::{Definition, Group, Location, Symbol, SymbolId, Target};
use super::home::symbol_name;
use super::plan::{Fate, twin};
use super::{Placed, Writer};
use crate::ir::{Global, GlobalId, GlobalKind, Linkage, Visibility, image};
use crate::x64::code::Code;

fn own_symbol(global: GlobalId) -> SymbolId {
    SymbolId::from_u32(global.as_u32())
}

impl<'a> Writer<'a> {
    pub(super) fn declare_symbols(&mut self) {
        // A few more are for the library's routines.
        self.object.symbols.reserve(self.module.globals.len() + 64);
        for (global, fate) in self.module.globals.values().zip(self.plan.fates.values()) {
            self.object.symbols.push(describe(global, fate));
        }
        for (id, global) in self.module.globals.iter().filter(|(_, global)| global.name.starts_with(b"\x01")) {
            let is_undefined = matches!(self.plan.fates[id], Fate::Undefined);
            let owner = twin(self.module, global).filter(|_| is_undefined).unwrap_or(id);
            self.libraries.insert(symbol_name(&global.name), own_symbol(owner));
        }
    }

    /// Most functions follow others in one section.
    pub(super) fn expect_code(&mut self, functions: &[(GlobalId, &Code)]) {
        let plan = self.plan;
        let home = |global| match plan.fates[global] {
            Fate::Defined { home, .. } => Some(home),
            _ => None,
        };
        for run in functions.chunk_by(|a, b| home(a.0) == home(b.0)) {
            let Some(section) = home(run[0].0).map(|home| self.section(home)) else { continue };
            let bytes = run.iter().map(|(_, code)| code.bytes.len().next_multiple_of(16)).sum();
            self.object.expect(section, bytes, run.iter().map(|(_, code)| code.relocations.len()).sum());
        }
    }

    /// `None` for a function that the object leaves out.
    pub(super) fn place_function(&mut self, global: GlobalId, code: &'a Code) -> Option<Placed<'a>> {
        let Fate::Defined { home, align, .. } = self.plan.fates[global] else { return None };
        // Even a function that is only `unreachable` needs an address of its own.
        let bytes = if code.bytes.is_empty() { &[0xcc][..] } else { &code.bytes };
        let section = self.section(home);
        let start = self.object.append(section, bytes, align);
        self.define(global, Definition::At(start), bytes.len() as u64);
        for &(block, offset) in &code.block_addresses {
            self.blocks[block] = Some(start.plus(offset.into()));
        }
        Some(Placed { global, code, start, size: bytes.len() as u32 })
    }

    pub(super) fn place_variables(&mut self) {
        for (id, &fate) in &self.plan.fates {
            match fate {
                Fate::Defined { home, size, align } if self.module.globals[id].as_variable().is_some() => {
                    let section = self.section(home);
                    let start = self.object.reserve(section, size, align);
                    self.define(id, Definition::At(start), size);
                }
                Fate::Common { size, align } => self.define(id, Definition::Common(align), size),
                _ => {}
            }
        }
    }

    pub(super) fn place_aliases(&mut self) {
        for (id, &fate) in &self.plan.fates {
            let Fate::Alias { base, offset, indirect } = fate else { continue };
            let Some((base, start)) = base.and_then(|base| Some((base, self.location(base)?))) else {
                self.define(id, Definition::Absolute(offset), 0);
                continue;
            };
            let Symbol { kind, size, .. } = self.object.symbols[own_symbol(base)];
            let layout = self.module.types.layout(self.module.globals[id].value_type);
            let size = layout.map_or(size.saturating_sub(offset), |layout| layout.size);
            self.define(id, Definition::At(start.plus(offset)), size);
            self.object.symbols[own_symbol(id)].kind = if indirect { elf::STT_GNU_IFUNC } else { kind };
        }
    }

    fn define(&mut self, global: GlobalId, definition: Definition, size: u64) {
        let symbol = &mut self.object.symbols[own_symbol(global)];
        (symbol.definition, symbol.size) = (definition, size);
    }

    pub(super) fn location(&self, global: GlobalId) -> Option<Location> {
        match self.object.symbols[own_symbol(global)].definition {
            Definition::At(location) => Some(location),
            _ => None,
        }
    }

    pub(super) fn location_of(&self, symbol: image::Symbol) -> Option<Location> {
        match symbol {
            image::Symbol::Global(global) => self.location(global),
            image::Symbol::Block(block) => self.blocks[block],
        }
    }

    /// The global's own symbol, or that of its twin.
    pub(super) fn symbol(&self, id: GlobalId) -> SymbolId {
        let is_undefined = matches!(self.plan.fates[id], Fate::Undefined);
        let global = &self.module.globals[id];
        let shared = (is_undefined && !global.numbered).then(|| self.libraries.get(symbol_name(&global.name)));
        shared.flatten().copied().unwrap_or(own_symbol(id))
    }

    /// The module's symbol of that name, or else a new undefined one.
    pub(super) fn named_symbol(&mut self, name: &'a [u8]) -> SymbolId {
        self.find_symbol(name).unwrap_or_else(|| {
            let symbol = self.object.symbols.push(Symbol::undefined(name));
            self.libraries.insert(name, symbol);
            symbol
        })
    }

    fn find_symbol(&self, name: &[u8]) -> Option<SymbolId> {
        let is_visible = |&global: &GlobalId| self.module.globals[global].linkage != Linkage::Private;
        let of_module = || self.module.find_global(name, false).filter(is_visible).map(own_symbol);
        self.libraries.get(name).copied().or_else(of_module)
    }

    /// What a relocation that takes a plain address refers to. One from code binds to a `dso_local` definition
    /// itself, since the linker of a shared library would take the symbol to be preemptible.
    pub(super) fn target(&self, symbol: image::Symbol, from_code: bool) -> Target {
        let id = match symbol {
            image::Symbol::Global(id) => id,
            image::Symbol::Block(block) => match self.blocks[block] {
                Some(location) => return Target::At(location),
                // The block is gone, so its address may only be compared with null.
                None => self.module.block_addresses[block].function,
            },
        };
        let global = &self.module.globals[id];
        let is_final = global.dso_local && global.linkage == Linkage::External && global.comdat.is_none();
        let binds_here = global.linkage == Linkage::Private
            || (from_code && is_final && !self.plan.is_executable && global.visibility == Visibility::Default);
        match self.object.symbols[own_symbol(id)] {
            Symbol { definition: Definition::At(location), kind: elf::STT_FUNC | elf::STT_OBJECT, .. }
                if binds_here =>
            {
                Target::At(location)
            }
            _ => Target::Symbol(self.symbol(id)),
        }
    }

    /// A group is known by the name of a symbol, so one is made where the module has none.
    pub(super) fn sign_groups(&mut self) {
        for id in self.object.groups.keys() {
            let Group { name, signature: None, .. } = self.object.groups[id] else { continue };
            let known = self.find_symbol(name).filter(|&symbol| self.object.symbols[symbol].listed);
            let signature = known.unwrap_or_else(|| {
                let (bind, definition) = (elf::STB_LOCAL, Definition::Signature(id));
                self.object.symbols.push(Symbol { bind, definition, listed: true, ..Symbol::undefined(name) })
            });
            self.object.groups[id].signature = Some(signature);
        }
    }
}

fn describe<'a>(global: &'a Global, fate: &Fate) -> Symbol<'a> {
    let is_defined = !matches!(fate, Fate::Undefined);
    let name = match global.numbered {
        true => Cow::Owned([b"__unnamed_", &global.name[..]].concat()),
        false => Cow::Borrowed(symbol_name(&global.name)),
    };
    let bind = match global.linkage {
        Linkage::Private | Linkage::Internal if is_defined => elf::STB_LOCAL,
        Linkage::Linkonce | Linkage::LinkonceOdr | Linkage::Weak | Linkage::WeakOdr | Linkage::ExternWeak => {
            elf::STB_WEAK
        }
        Linkage::Common if !matches!(fate, Fate::Common { .. }) => elf::STB_WEAK,
        _ => elf::STB_GLOBAL,
    };
    let kind = match global.kind {
        _ if global.thread_local.is_some() => elf::STT_TLS,
        GlobalKind::Function(_) if is_defined => elf::STT_FUNC,
        GlobalKind::Variable(_) if is_defined => elf::STT_OBJECT,
        _ => elf::STT_NOTYPE,
    };
    let visibility = match global.visibility {
        Visibility::Default => elf::STV_DEFAULT,
        Visibility::Hidden => elf::STV_HIDDEN,
        Visibility::Protected => elf::STV_PROTECTED,
    };
    Symbol {
        bind,
        kind,
        visibility,
        listed: is_defined && global.linkage != Linkage::Private,
        ..Symbol::undefined(name)
    }
}
