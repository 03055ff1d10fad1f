//! Reads the variables and the functions' headers side by side. In a Rust module they are a sixth of all the work.

use super::global::Entity;
use super::items::{Item, Kind};
use super::outline::Outline;
use super::parser::{Buffers, Context, Parser};
use crate::ir::{Function, Value};
use crate::parallel;
use crate::text::cursor::Parsed;

/// What was read, in the order of the text.
pub struct Ahead {
    variables: std::vec::IntoIter<Option<Entity>>,
    functions: std::vec::IntoIter<Option<Entity>>,
}

impl Ahead {
    /// To be called for each item in turn. `None` leaves it to be read again, where findings can be acted on.
    pub fn take(&mut self, item: Item) -> Option<Entity> {
        if item.kind == Kind::Variable { self.variables.next()? } else { self.functions.next()? }
    }
}

impl Outline {
    /// Every global must have its id by now. Nothing else about one bears on the reading of another.
    pub(super) fn read_ahead(&mut self, items: &[Item]) -> Ahead {
        let mut pool = Function::default();
        std::mem::swap(&mut pool.constants, &mut self.module.constants);
        let (module, scope) = (&self.module, &self.scope);
        let read_all = |func: &mut Function, of_variables: bool, rule: fn(&mut Parser) -> Parsed<Entity>| {
            let mut context = Context { module, scope, func, buffers: &mut Buffers::default(), for_code_only: false };
            let items = Vec::from_iter(items.iter().filter(|item| (item.kind == Kind::Variable) == of_variables));
            let read = |item: &&Item| {
                let (entity, found) = context.parse(item.span, rule);
                let has_findings =
                    !found.diagnostics.is_empty() || !found.undeclared.is_empty() || found.stray.is_some();
                entity.ok().filter(|entity| !has_findings && (of_variables || !has_constant(entity)))
            };
            Vec::from_iter(items.iter().map(read)).into_iter()
        };
        let (variables, functions) = parallel::join(
            || read_all(&mut pool, true, |parser| parser.variable()),
            || read_all(&mut Function::default(), false, |parser| parser.function()),
        );
        self.module.constants = pool.constants;
        Ahead { variables, functions }
    }
}

/// Only the variables' side has the module's pool of constants.
fn has_constant(function: &Entity) -> bool {
    let values = function.global.as_function().map(|header| [header.personality, header.prefix, header.prologue]);
    values.into_iter().flatten().flatten().any(|value: Value| value.as_global().is_none())
}
