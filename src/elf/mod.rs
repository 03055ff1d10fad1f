//! ELF relocatable objects for x86-64.
//!
//! A [`Plan`] decides each global's section from the module alone, and finds all that can't be written. With the
//! code at hand, every definition then gets its place, and only after that its contents, so that each reference
//! knows where its target is. Nothing here looks inside an instruction.

mod assembly;
mod contents;
mod exceptions;
mod file;
mod home;
mod plan;
mod symbols;
mod unwind;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;

use self::file::{GroupId, Location, Object, SectionId, SymbolId};
use self::home::Home;
use self::plan::Plan;
use crate::ir::{BlockAddressId, GlobalId, Module};
use crate::report::Diagnostic;
use crate::x64::code::Code;

/// What in the module's globals can't be put into an object, found without writing one.
pub fn check(module: &Module) -> Vec<Diagnostic> {
    Plan::new(module).err().unwrap_or_default()
}

/// `functions` has the code of every definition, in order.
pub fn write(module: &Module, functions: &[(GlobalId, &Code)]) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let plan = Plan::new(module)?;
    let mut writer = Writer {
        module,
        plan: &plan,
        object: Object::new(module.source_filename.as_ref().map(|name| name.as_slice())),
        sections: HashMap::new(),
        groups: HashMap::new(),
        libraries: HashMap::new(),
        cells: HashMap::new(),
        blocks: SecondaryMap::new(),
    };
    writer.declare_symbols();
    writer.expect_code(functions);
    let mut placed = Vec::with_capacity(functions.len());
    placed.extend(functions.iter().filter_map(|&(global, code)| writer.place_function(global, code)));
    writer.place_variables();
    writer.place_aliases();
    placed.iter().for_each(|function| writer.write_function(function));
    writer.write_variables();
    writer.write_structors();
    writer.write_unwind_tables(&placed);
    writer.honour_assembly();
    writer.sign_groups();
    Ok(writer.object.finish())
}

/// An object in the making. Its first symbols are the module's globals, under the same numbers.
struct Writer<'a> {
    module: &'a Module,
    plan: &'a Plan<'a>,
    object: Object<'a>,
    sections: HashMap<Home<'a>, SectionId>,
    groups: HashMap<&'a [u8], GroupId>,
    /// The symbols that were asked for by name.
    libraries: HashMap<&'a [u8], SymbolId>,
    /// Where the exception tables find each type's address.
    cells: HashMap<GlobalId, Location>,
    blocks: SecondaryMap<BlockAddressId, Option<Location>>,
}

/// A function that has its place.
struct Placed<'a> {
    global: GlobalId,
    code: &'a Code,
    start: Location,
    size: u32,
}
