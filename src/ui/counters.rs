//! The counters, by group, for the chosen function and for the module.

use yew::prelude::*;

use super::memo::memo;
use super::widgets::{Dispatch, change, number, prose, span};
use crate::pipeline;
use crate::report::Counter;
use crate::sort::Sort;
use crate::view::page::{Action, State, Tab, Totals, View, misses_are_llvms};

/// The groups that people come for stand first. The others follow in the order of the stages.
const FIRST_GROUPS: [&str; 4] = ["isel", "divide", "unroll", "bytecode"];

pub fn view(state: &State, dispatch: &Dispatch) -> Html {
    let mut counters: Vec<_> = pipeline::counters().enumerate().collect();
    counters
        .order_by(|(_, counter)| FIRST_GROUPS.iter().position(|&group| group == counter.group()).unwrap_or(usize::MAX));
    let columns = if state.shown.setup.comparison.is_some() { ["pinned", "current"] } else { ["function", "module"] };
    let group = |members: &[(usize, &'static Counter)]| {
        html! {
            <div class="counter-group">
                <div class="counter-head">
                    <h3>{members[0].1.group()}</h3>
                    {for columns.map(|name| span("", name))}
                </div>
                {for members.iter().map(|&(index, counter)| row(state, index, counter, dispatch))}
            </div>
        }
    };
    let agreement = match misses_are_llvms(&state.query.setup.settings) {
        true => span("agreement agrees", "✓ These misses are those of llc -O0"),
        false => span("agreement", "For LLVM's own misses, choose llc -O0"),
    };
    html! {
        <section class="pane counters" aria-label="Counters">
            <div class="pane-head"><h2>{"Counters"}</h2>{agreement}</div>
            <div class="scroll" role="group" aria-label="Counters" tabindex="0" data-walk="down">
                <div class="counter-groups">{for counters.chunk_by(|a, b| a.1.group() == b.1.group()).map(group)}</div>
            </div>
            <p class="counter-foot">{"Point at a counter for what it counts. Click it for its sites."}</p>
        </section>
    }
}

fn row(state: &State, index: usize, counter: &'static Counter, dispatch: &Dispatch) -> Html {
    let (shown, view) = (&state.shown, &state.query.setup.view);
    let at = |totals: Option<&Totals>| *totals?.get(index)?;
    let total = at(shown.module.as_ref().map(|module| &module.totals));
    let pinned = at(shown.module.as_ref().map(|module| &module.pinned));
    let (beside, before) = match shown.setup.comparison {
        Some(_) => (pinned, pinned),
        None => (at(shown.function.as_ref().map(|function| &function.totals)), at(state.baseline.as_ref())),
    };
    let moved = before.zip(total).map(|(before, total)| change(before, total)).unwrap_or_default();
    let has_beside = shown.function.is_some() || total.is_none();
    let (view, dispatch) = (view.clone(), dispatch.clone());
    memo(Row { counter, total, beside: has_beside.then_some(beside), moved, view, dispatch }, draw)
}

#[derive(PartialEq)]
struct Row {
    counter: &'static Counter,
    /// `None` until it is known.
    total: Option<u64>,
    /// The function's figure or the pinned one, if there is such a column.
    beside: Option<Option<u64>>,
    moved: String,
    view: View,
    dispatch: Dispatch,
}

fn draw(&Row { counter, total, beside, ref moved, ref view, ref dispatch }: &Row) -> Html {
    let figure = |class, value: Option<u64>| span(class, value.map_or_else(|| "…".to_owned(), number));
    let beside = beside.map_or_else(|| span("beside", ""), |beside| figure("beside", beside));
    let sites = View { counter: Some(counter.name.to_owned()), ..view.open(Tab::Sites) };
    let is_open = view.tab == Tab::Sites && view.counter == sites.counter;
    html! {
        <button
            class="counter" data-counter={counter.name} data-value={total.map(|total| total.to_string())}
            tabindex="-1" data-step="" aria-current={is_open.then_some("true")} onclick={dispatch.on(Action::View(sites))}
        >
            {span("name", counter.name.get(counter.group().len() + 1..).unwrap_or(counter.name))}
            {span("moved", moved)}{beside}{figure("total", total)}
            <span class="about">{prose(counter.about)}</span>
        </button>
    }
}
