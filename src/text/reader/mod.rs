//! The reader, in two stages: the outline of the whole module, and then each body alone.
//!
//! It descends the grammar over the text's own bytes, with no list of tokens between them. Nothing is ever rewritten
//! before it is read, so every offset holds for the text as it was given.

mod ahead;
mod attributes;
mod body;
mod call;
mod constant;
mod demangled;
mod downgrade;
mod foreign;
mod global;
mod infer;
mod instruction;
mod items;
mod locals;
mod metadata;
mod named_types;
mod outline;
mod parser;
mod revise;
mod types;
mod upgrade;

use std::sync::Arc;

pub use body::{Body, BodyReader};
pub use foreign::decode;
pub use infer::Undeclared;
pub use outline::Outline;

use crate::analysis::verify::Verifier;
use crate::ir::{Function, Program};
use crate::report::Diagnostic;
use crate::sort::Sort;

/// Reads and verifies a whole module. Bodies with errors are left out.
pub fn read(text: &str) -> (Program, Vec<Diagnostic>) {
    let mut outline = Outline::read(Arc::new(text.to_owned()));
    let (mut reader, mut verifier) = (BodyReader::default(), Verifier::default());
    let (mut bodies, mut diagnostics, mut body) = (Vec::new(), Vec::new(), Function::default());
    let mut pending = outline.definitions.clone();
    // The second round is for the bodies that lacked declarations in the first.
    for _ in 0..2 {
        let mut undeclared = Vec::new();
        for global in std::mem::take(&mut pending) {
            match reader.read(&outline, global, &mut body, &mut diagnostics) {
                Body::Read => match verifier.verify(&outline.module, &body) {
                    Ok(()) => bodies.push(body.clone()),
                    Err(fault) => diagnostics.push(fault),
                },
                Body::Faulty => {}
                Body::Needs(symbols) => {
                    undeclared.extend(symbols);
                    pending.push(global);
                }
            }
        }
        outline.declare(undeclared);
    }
    bodies.order_by(|body| body.global);
    diagnostics.extend(outline.diagnostics);
    diagnostics.order_by(|diagnostic| diagnostic.span.start);
    let mut notes = hashbrown::HashSet::new();
    diagnostics.retain(|diagnostic| diagnostic.is_error() || notes.insert(diagnostic.message.clone()));
    (Program { module: outline.module, bodies }, diagnostics)
}
