//! The code pane: the chosen function's machine code, alone or beside that of the pinned settings.

use std::rc::Rc;

use yew::prelude::*;

use super::list::{self, List};
use super::memo::memo;
use super::switches::differences;
use super::widgets::{Dispatch, change, count, paragraph, prose, segments, span, toggle};
use crate::view::page::{Action, CodeView, Row, RowKind, State, Tab, View};
use crate::x64::listing::Syntax;

pub fn view(state: &State, dispatch: &Dispatch) -> Html {
    let (view, shown) = (&state.query.setup.view, &state.shown);
    let syntax = |label, syntax| {
        toggle(label, view.syntax == syntax, dispatch.on(Action::View(View { syntax, ..view.clone() })))
    };
    let bytes = toggle("Bytes", view.bytes, dispatch.on(Action::View(View { bytes: !view.bytes, ..view.clone() })));
    let is_empty = shown.code.rows.is_empty();
    html! {
        <section class="pane code" aria-label="Machine code">
            <div class="pane-head">
                <h2>{"x86-64"}</h2>
                {segments("Syntax", [syntax("Intel", Syntax::Intel), syntax("AT&T", Syntax::Att)])}
                {segments("Columns", [bytes])}
            </div>
            if let Some(function) = &shown.function {
                <div class="strip function">
                    <button title="Choose a function" onclick={dispatch.on(Action::View(view.open(Tab::Functions)))}>
                        {span("name", &function.title)}
                    </button>
                    if !is_empty && shown.setup.comparison.is_none() {
                        {span("quiet", count(shown.code.bytes, "byte", "bytes"))}
                    }
                </div>
                if is_empty {
                    {paragraph("empty", "This function has no code. Its error is listed under the IR.")}
                } else {
                    {sides(state)}
                    // The key starts another function at its top.
                    <key={function.title.as_str()}>{memo((shown.code.clone(), view.bytes, state.selected), listing)}</>
                }
            } else if shown.module.is_some() {
                {paragraph("empty", "The code of the function at the cursor shows here.")}
            }
        </section>
    }
}

/// The headings of a comparison.
fn sides(state: &State) -> Option<Html> {
    let (current, pinned, code) = (state.shown.setup.settings, state.shown.setup.comparison?, &state.shown.code);
    let side = |name: &'static str, size: String, about: String| {
        html! { <p><b>{name}</b>{span("quiet", size)}{span("about", about)}</p> }
    };
    let size = |bytes| count(bytes, "byte", "bytes");
    let grown = format!("{} {}", size(code.bytes), change(code.pinned_bytes.into(), code.bytes.into()));
    let about =
        if current == pinned { "Change a setting to compare.".to_owned() } else { differences(&current, &pinned) };
    Some(html! {
        <div class="strip sides">
            {side("Pinned", size(code.pinned_bytes), differences(&pinned, &current))}
            {side("Current", grown, about)}
        </div>
    })
}

fn listing(&(ref code, shows_bytes, selected): &(Rc<CodeView>, bool, u32)) -> Html {
    let reveal = code.rows.iter().position(|row| selected > 0 && row.line == selected);
    let (count, code) = (code.rows.len(), code.clone());
    let draw = move |index: usize| match code.pinned.get(index) {
        Some(pinned) => html! {
            <div class="pair">{row(pinned, shows_bytes, Some("−"))}{row(&code.rows[index], shows_bytes, Some("+"))}</div>
        },
        None => row(&code.rows[index], shows_bytes, None),
    };
    html! { <List label="Instructions" class="listing" {count} {reveal} row={Callback::from(draw)} /> }
}

fn row(row: &Row, shows_bytes: bool, sign: Option<&'static str>) -> Html {
    let Row { kind, mnemonic, operands, comment, .. } = row;
    let name: &'static str = kind.into();
    let mut cells: Vec<_> = sign.map(|sign| span("sign", if row.differs { sign } else { "" })).into_iter().collect();
    match kind {
        RowKind::Gap => {}
        RowKind::Label => cells.push(span("label", format!("{mnemonic}:"))),
        RowKind::Miss | RowKind::Handed => {
            cells.push(span("maker miss", if *kind == RowKind::Miss { "▲ miss" } else { "" }));
            cells.push(html! { <span class="remark" title={operands.replace('`', "")}>{prose(operands)}</span> });
        }
        _ => {
            cells.push(html! { <span class={classes!("maker", name)} title={about(*kind)}>{name}</span> });
            cells.extend(shows_bytes.then(|| span("bytes", &row.bytes)));
            cells.extend([span("mnemonic", mnemonic), span("operands", operands)]);
        }
    }
    cells.extend((!comment.is_empty()).then(|| span("comment", format!("# {comment}"))));
    let class = match (row.differs, sign, kind) {
        (true, Some("+"), _) => "added",
        (true, ..) => "removed",
        (.., RowKind::Miss | RowKind::Handed) => "missed",
        _ => "",
    };
    list::row(class, row.line, row.range, cells)
}

fn about(kind: RowKind) -> &'static str {
    match kind {
        RowKind::Fast => "Selected by the fast path",
        RowKind::Dag => "Selected by the DAG selector",
        RowKind::Allocator => "A spill, reload or move of the register allocator",
        RowKind::Frame => "Prologue or epilogue",
        _ => "Read-only data",
    }
}
