//! Work for an idle worker, so that the visitor's first large module meets a fast compiler.
//!
//! A browser optimizes a WebAssembly function only after it has run for a while, and that takes longer than a module
//! of several megabytes does. Until then the compiler runs at less than half its speed.

use std::hint::black_box;

use super::{Lines, Next, Query, Reply, Request, Session, Setup, View};
use crate::pipeline::{Compilation, Options, compile};
use crate::report::Detail;
use crate::settings::Settings;

const MODULE: &str = include_str!("rehearsal.ll");
/// Enough for Chromium to optimize the functions that take most of the time.
const ROUNDS: u32 = 1000;
/// One round in this many is a visit, for the code around the compiler.
const ROUNDS_PER_VISIT: u32 = 16;

#[derive(Default)]
pub struct Rehearsal {
    rounds: u32,
}

impl Rehearsal {
    /// Works for a millisecond or a few. Returns whether there is more to do.
    pub fn advance(&mut self) -> bool {
        if self.rounds < ROUNDS {
            self.rounds += 1;
            match self.rounds % ROUNDS_PER_VISIT {
                0 => drop(black_box(visit(self.rounds / ROUNDS_PER_VISIT))),
                _ => drop(black_box(round())),
            }
        }
        self.rounds < ROUNDS
    }
}

fn round() -> Compilation {
    compile(MODULE.to_owned(), &Options { detail: Detail::Outcomes, ..Options::new(Settings::default()) })
}

/// Opens the module, and types a line into one of its functions.
fn visit(turn: u32) -> Vec<Reply> {
    let returns = Vec::from_iter(MODULE.lines().zip(1..).filter(|(text, _)| text.starts_with("  ret ")));
    let (text, line) = returns[turn as usize % returns.len()];
    let setup = Setup { view: View::parse(["loops", "misses"][turn as usize % 2]), ..Setup::default() };
    let query = Query { setup, cursor: Some(line), visible: Lines { first: 1, last: line }, ..Query::default() };
    let (mut session, mut replies) = (Session::default(), Vec::new());
    let edit = Request::Edit(Lines { first: line, last: line });
    for (request, text) in [(Request::Open(String::new()), MODULE.to_owned()), (edit, ["\n", text].concat())] {
        session.receive(request, text.into_bytes());
        session.receive(Request::Show(query.clone()), Vec::new());
        loop {
            let (reply, next) = session.step();
            replies.extend(reply);
            if next == Next::Done {
                break;
            }
        }
    }
    replies
}

#[test]
fn a_round_reaches_every_stage() {
    let compilation = round();
    assert!(compilation.diagnostics().is_empty());
    assert!(compilation.functions.iter().all(|function| function.code.is_some() && !function.misses.is_empty()));
    let raised = ["rotate.rotated", "unroll.unrolled", "unroll.kept", "divide.optimized"];
    let mut counters = crate::pipeline::counters().filter(|counter| raised.contains(&counter.name));
    assert!(counters.all(|counter| compilation.tally().total(counter) > 0));
}

#[test]
fn a_visit_draws_code_before_its_edit_and_after() {
    let has_code =
        |reply: &Reply| matches!(reply, Reply::Frame(frame) if frame.code.as_ref().is_some_and(|code| code.bytes > 0));
    assert!((0..10).all(|turn| visit(turn).into_iter().filter(has_code).count() == 2));
}
