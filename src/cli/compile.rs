//! `backlit compile`. Each kind of output asks the pipeline for what it needs, and no more.

use std::cell::LazyCell;

use super::arguments::{Compile, Emit};
use super::input::Input;
use super::output::Output;
use super::{Failure, Outcome, diagnostics, listing};
use crate::pipeline::{self, Options};
use crate::report::{Detail, Tally};
use crate::view::escape_lines;
use crate::{bytecode, text};

pub fn run(arguments: &Compile) -> Outcome {
    let emit = arguments.emit;
    let output = Output::new(arguments.output.as_deref());
    if matches!(emit, Emit::Obj | Emit::Bytecode) && output.is_terminal() {
        return Err(Failure::Misuse("this output is binary; name a file with -o, or redirect it".into()));
    }
    if arguments.listing.function.is_some() && emit != Emit::Listing {
        return Err(Failure::Misuse("only a listing can be narrowed with --function".into()));
    }
    let input = Input::open(&arguments.source)?;
    let settings = input.case.settings;
    let code = matches!(emit, Emit::Listing | Emit::Obj);
    let detail = match emit {
        Emit::Listing => Detail::Findings,
        _ if arguments.stats => Detail::Totals,
        _ => Detail::Nothing,
    };
    let compilation =
        input.compile(&Options { detail, code, keep_ir: !code || arguments.stats, ..Options::new(settings) });
    let verdict = diagnostics::report(&input, compilation.diagnostics());
    if verdict.is_err() {
        // The functions that did compile still show, but no file is replaced by a part of the whole.
        if emit == Emit::Listing && output.is_stdout() {
            listing::print(&input, compilation, &arguments.listing, output).ok();
        }
        return verdict;
    }
    let written =
        LazyCell::new(|| bytecode::write(compilation.module(), &compilation.bodies(), &settings, Detail::Totals));
    match emit {
        Emit::Listing => listing::print(&input, compilation, &arguments.listing, output)?,
        Emit::Obj => match compilation.object() {
            Ok(object) => output.write(&object)?,
            Err(errors) => diagnostics::report(&input, &errors)?,
        },
        Emit::Ir => {
            let ir = text::print(compilation.module(), &compilation.bodies());
            let ir = if output.is_terminal() { escape_lines(&ir) } else { ir.as_str().into() };
            output.write(ir.as_bytes())?;
        }
        Emit::Bytecode => output.write(&written.bytes)?,
    }
    if arguments.stats {
        let mut tally = compilation.tally();
        tally.absorb(&written.tally);
        diagnostics::print(&statistics(&tally));
    }
    Ok(())
}

/// As LLVM's `-stats` prints them: sorted, in columns, and without those that stayed at zero.
fn statistics(tally: &Tally) -> String {
    let mut rows: Vec<_> = pipeline::counters().map(|counter| (counter, tally.total(counter))).collect();
    rows.retain(|&(_, total)| total > 0);
    rows.sort_by_key(|(counter, _)| counter.name);
    let value_width = rows.iter().map(|(_, total)| total.to_string().len()).max().unwrap_or(0);
    let name_width = rows.iter().map(|(counter, _)| counter.name.len()).max().unwrap_or(0);
    let rule = format!("==={}===\n", "-".repeat(73));
    let mut text = format!("{rule}{:26}... Statistics Collected ...\n{rule}\n", "");
    for (counter, total) in rows {
        text += &format!("{total:value_width$} {:name_width$} - {}\n", counter.name, counter.about);
    }
    text
}
