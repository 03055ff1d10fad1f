//! A module's globals and everything else outside its function bodies.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use bstr::BString;
use cranelift_entity::{PrimaryMap, entity_impl};
use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::{
    Align, Atoms, Attachment, AttrSet, AttrSets, Constants, Convention, Function, GlobalId, Intrinsic, Metadata,
    Source, Type, Types, Value,
};
use crate::report::Span;

/// A module with its function bodies, in the order of their globals.
#[derive(Debug, Default)]
pub struct Program {
    pub module: Module,
    pub bodies: Vec<Function>,
}

#[derive(Debug, Default)]
pub struct Module {
    pub types: Types,
    pub attributes: AttrSets,
    pub atoms: Atoms,
    /// The constants that globals refer to. Each body has its own.
    pub constants: Constants,
    /// Added through [`Self::add_global`].
    pub globals: PrimaryMap<GlobalId, Global>,
    pub comdats: PrimaryMap<ComdatId, Comdat>,
    pub block_addresses: PrimaryMap<BlockAddressId, BlockAddress>,
    /// The identified structs, in the order of the text.
    pub named_types: Vec<Type>,
    pub metadata: Metadata,
    pub source_filename: Option<BString>,
    pub data_layout: Option<BString>,
    pub triple: Option<BString>,
    /// Each `module asm` line.
    pub assembly: Vec<(BString, Span)>,
    pub source: Source,
    by_name: HashTable<GlobalId>,
    is_pic: OnceLock<bool>,
}

impl Module {
    pub fn reserve_globals(&mut self, count: usize) {
        self.globals.reserve(count);
        self.by_name.reserve(count, |&id| name_hash(&self.globals[id].name));
    }

    /// The name must be new.
    pub fn add_global(&mut self, global: Global) -> GlobalId {
        let hash = name_hash(&global.name);
        let id = self.globals.push(global);
        self.by_name.insert_unique(hash, id, |&id| name_hash(&self.globals[id].name));
        id
    }

    /// Every function with a loop asks, and the flags are text, so the first answer is kept.
    pub fn is_pic(&self) -> bool {
        *self.is_pic.get_or_init(|| self.has_flag("PIC Level"))
    }

    /// `numbered` tells `@0` from `@"0"`.
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn find_global(&self, name: &[u8], numbered: bool) -> Option<GlobalId> {
        let is_it = |&id: &GlobalId| self.globals[id].name == name && self.globals[id].numbered == numbered;
        self.by_name.find(name_hash(name), is_it).copied()
    }

    /// The header of the function that `callee` names directly.
    #[inline]
    pub fn callee(&self, callee: Value) -> Option<&FunctionHeader> {
        self.globals[callee.as_global()?].as_function()
    }

    #[inline]
    pub fn intrinsic(&self, callee: Value) -> Option<Intrinsic> {
        self.callee(callee)?.intrinsic
    }

    pub fn header(&self, function: &Function) -> &FunctionHeader {
        self.globals[function.global].as_function().expect("a body belongs to a function")
    }
}

#[inline]
fn name_hash(name: &[u8]) -> u64 {
    FixedState::default().hash_one(name)
}

/// Whether a target triple names x86-64 with the System V ABI and ELF, or leaves that open.
pub fn is_native_triple(triple: &[u8]) -> bool {
    let mut parts = triple.split(|&byte| byte == b'-');
    let is_native =
        |part: &[u8]| matches!(part, b"" | b"unknown" | b"none" | b"linux" | b"gnu" | b"musl" | b"elf" | b"pc");
    let is_linux = |part: &[u8]| part == b"linux";
    matches!(parts.next(), Some(b"x86_64" | b"amd64"))
        && !triple.ends_with(b"x32")
        && (parts.clone().any(is_linux) || parts.all(is_native))
}

#[derive(Clone, Debug)]
pub struct Global {
    /// Without `@`, quotes or escapes.
    pub name: BString,
    /// The name is a number, as in `@0`.
    pub numbered: bool,
    /// The whole definition, a function's body included.
    pub span: Span,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dso_local: bool,
    pub unnamed_addr: UnnamedAddr,
    pub thread_local: Option<TlsModel>,
    pub address_space: u32,
    /// What the global holds; for a function, its signature.
    pub value_type: Type,
    pub section: Option<BString>,
    pub comdat: Option<ComdatId>,
    pub align: Option<Align>,
    pub attachments: Vec<Attachment>,
    /// Properties that are only kept, as written: `dllimport`, `partition "p"`, `gc "g"`, `no_sanitize_address`.
    pub other_properties: Vec<Box<str>>,
    pub kind: GlobalKind,
}

impl Global {
    /// An external global with no properties.
    pub fn new(name: BString, value_type: Type, kind: GlobalKind) -> Self {
        Self {
            name,
            numbered: false,
            span: Span::default(),
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            unnamed_addr: UnnamedAddr::No,
            thread_local: None,
            address_space: 0,
            value_type,
            section: None,
            comdat: None,
            align: None,
            attachments: Vec::new(),
            other_properties: Vec::new(),
            kind,
        }
    }

    #[inline]
    pub fn as_function(&self) -> Option<&FunctionHeader> {
        match &self.kind {
            GlobalKind::Function(header) => Some(header),
            _ => None,
        }
    }

    pub fn as_variable(&self) -> Option<&Variable> {
        match &self.kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Function(header) => !header.defined,
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }

    /// Whether it is sure to be in the same linked image as the code that uses it.
    #[inline]
    pub fn is_dso_local(&self) -> bool {
        self.dso_local
            || self.linkage.is_local()
            || (self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak)
    }

    /// The value that a load from it is sure to see.
    pub fn constant_initializer(&self) -> Option<Value> {
        let variable = self.as_variable()?;
        let is_final = variable.constant && !variable.externally_initialized && !self.linkage.is_interposable();
        variable.initializer.filter(|_| is_final)
    }
}

/// Its values are in [`Module::constants`].
#[derive(Clone, Debug)]
pub enum GlobalKind {
    Variable(Variable),
    Function(FunctionHeader),
    Alias(Value),
    /// Holds the resolver.
    IFunc(Value),
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub constant: bool,
    pub externally_initialized: bool,
    pub initializer: Option<Value>,
    pub attributes: AttrSet,
}

#[derive(Clone, Debug, Default)]
pub struct FunctionHeader {
    /// It has a body in the input, even if that body has faults.
    pub defined: bool,
    /// Set for every name that begins with `llvm.`.
    pub intrinsic: Option<Intrinsic>,
    pub convention: Convention,
    pub attributes: AttrSet,
    pub result_attributes: AttrSet,
    /// One for each parameter.
    pub param_attributes: Box<[AttrSet]>,
    pub personality: Option<Value>,
    pub prefix: Option<Value>,
    pub prologue: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::FromRepr, strum::IntoStaticStr)]
#[repr(u8)]
#[strum(serialize_all = "snake_case")]
pub enum Linkage {
    External,
    Private,
    Internal,
    AvailableExternally,
    Linkonce,
    LinkonceOdr,
    Weak,
    WeakOdr,
    Common,
    Appending,
    ExternWeak,
}

impl Linkage {
    #[inline]
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the linker may pick a definition that means something else.
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::Linkonce | Self::Weak | Self::Common | Self::ExternWeak)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::FromRepr, strum::IntoStaticStr)]
#[repr(u8)]
#[strum(serialize_all = "lowercase")]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum UnnamedAddr {
    No,
    Local,
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::FromRepr, strum::IntoStaticStr)]
#[repr(u8)]
#[strum(serialize_all = "lowercase")]
pub enum TlsModel {
    GeneralDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComdatId(u32);
entity_impl!(ComdatId, "comdat");

#[derive(Clone, Debug)]
pub struct Comdat {
    pub name: BString,
    pub kind: ComdatKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::FromRepr, strum::IntoStaticStr)]
#[repr(u8)]
#[strum(serialize_all = "lowercase")]
pub enum ComdatKind {
    Any,
    ExactMatch,
    Largest,
    NoDeduplicate,
    SameSize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockAddressId(u32);
entity_impl!(BlockAddressId, "address");

/// A block that some `blockaddress` names. [`Function::taken_blocks`] says which block it is.
#[derive(Clone, Debug)]
pub struct BlockAddress {
    pub function: GlobalId,
    /// The label as the input has it.
    pub label: BString,
    pub numbered: bool,
}
