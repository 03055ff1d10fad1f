//! The Run panel: the chosen function in the interpreter, as it was written and as the passes leave it.

use std::rc::Rc;

use super::build::Build;
use super::focus::Focus;
use crate::interpret::{self, Ending, Limits, Misuse};
use crate::pipeline::{Options, Stages};
use crate::report::{Detail, Origin};
use crate::settings::Settings;
use crate::view::page::{Panel, Query, RunResult, RunView};

/// More is too much to draw.
const OUTPUT_BYTES: u64 = 1 << 20;

pub fn panel(build: &Build, focus: &Focus, query: &Query) -> Panel {
    let header = build.line_text(focus.line(build, Origin::HEADER));
    let arguments = split_arguments(&query.setup.view.input);
    let settings = [Settings::o0(), build.settings].into_iter().filter(|_| query.running);
    let runs = settings.map(|settings| run(build, focus, settings, &arguments)).collect::<Result<_, _>>();
    Panel::Run(Rc::new(RunView {
        signature: header.trim_start().trim_start_matches("define ").trim_end_matches([' ', '{']).to_owned(),
        runs: runs.map_err(|misuse| misuse.to_string()),
    }))
}

fn run(build: &Build, focus: &Focus, settings: Settings, arguments: &[String]) -> Result<RunResult, Misuse> {
    let options = Options { settings, code: false, keep_ir: true, ..build.options(Detail::Totals) };
    let mut stages = Stages::default();
    let bodies: Vec<_> = (0..build.function_count())
        .filter_map(|index| Some(*build.recompile(&mut stages, index, &options).ir?))
        .collect();
    let limits = Limits { output_bytes: OUTPUT_BYTES, ..Limits::default() };
    let run = interpret::run(build.module(), &Vec::from_iter(&bodies), &build.name(focus.index), arguments, &limits)?;
    Ok(RunResult {
        result: match run.ending {
            Ending::Returned { text, .. } => Ok(text),
            Ending::Exited(status) => Ok(format!("exit({status})")),
            Ending::Fault(fault) => {
                let line = build.lines.line(fault.diagnostic(build.module()).span.start);
                Err((format!("Line {line}: {}", fault.message), line))
            }
        },
        instructions: run.instructions,
        output: String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into_owned(),
    })
}

/// Commas and spaces part arguments, except within brackets or quotes. A string loses its quotes, as in a shell.
fn split_arguments(typed: &str) -> Vec<String> {
    let (mut arguments, mut current) = (Vec::new(), None::<String>);
    let (mut depth, mut is_quoted) = (0, false);
    for found in typed.chars() {
        match found {
            '"' => is_quoted = !is_quoted,
            '[' | '{' | '<' if !is_quoted => depth += 1,
            ']' | '}' | '>' if !is_quoted => depth -= 1,
            _ => {}
        }
        if depth <= 0 && !is_quoted && (found == ',' || found.is_whitespace()) {
            arguments.extend(current.take());
        } else {
            current.get_or_insert_default().extend((found != '"' || depth > 0).then_some(found));
        }
    }
    arguments.extend(current);
    arguments
}

#[test]
fn arguments_part_at_commas_and_spaces() {
    assert_eq!(split_arguments(r#" 1, -2 [3, [4, 5]],"a, [b" """#), ["1", "-2", "[3, [4, 5]]", "a, [b", ""]);
}
