//! The explanation pane: its tabs, and the panel of the open one.

mod bytecode;
mod divisions;
mod functions;
mod graph;
mod grid;
mod loops;
mod passes;
mod plot;
mod run;
mod sites;

use std::rc::Rc;

use yew::prelude::*;

use super::memo::memo;
use super::widgets::{Dispatch, line_attribute, number, paragraph, span};
use crate::view::page::{Action, Choice, Panel, Setup, State, Tab, View};

/// What every panel gets beside its data.
#[derive(Clone, PartialEq)]
pub struct Scene {
    pub setup: Setup,
    /// The cursor's line.
    pub selected: u32,
    pub dispatch: Dispatch,
}

impl Scene {
    /// The action that changes something in the view.
    fn change(&self, change: impl FnOnce(&mut View)) -> Action {
        let mut view = self.setup.view.clone();
        change(&mut view);
        Action::View(view)
    }

    fn on_click(&self, change: impl FnOnce(&mut View)) -> Callback<MouseEvent> {
        self.dispatch.on(self.change(change))
    }

    fn on_input(&self, change: fn(&mut View, String)) -> Callback<InputEvent> {
        let scene = self.clone();
        self.dispatch.on_input(move |value| scene.change(|view| change(view, value)))
    }

    /// The loops, divisions or passes to choose from.
    fn choices(&self, label: &'static str, choices: &[Choice], chosen: u32) -> Html {
        // Thousands of divisions may come from unrolling. The neighbours of the chosen one lead on to the others.
        const MOST: usize = 60;
        let choice = |(Choice { line, label, outcome }, item): (&Choice, u32)| {
            html! {
                <button
                    key={item} aria-pressed={(item == chosen).to_string()} data-line={line_attribute(*line)} data-step=""
                    tabindex={if item == chosen { "0" } else { "-1" }}
                    onclick={self.on_click(|view| (view.item, view.page, view.input) = (item, 0, String::new()))}
                >
                    {span("label", label)}{span("quiet", outcome)}
                </button>
            }
        };
        let first = (chosen as usize).saturating_sub(MOST / 2);
        html! {
            <div class="choices" role="group" aria-label={label} data-walk="across">
                {for choices.iter().zip(0..).skip(first).take(MOST).map(choice)}
            </div>
        }
    }
}

pub fn view(state: &State, dispatch: &Dispatch) -> Html {
    let scene = Scene { setup: state.query.setup.clone(), selected: state.selected, dispatch: dispatch.clone() };
    let (view, function) = (&scene.setup.view, state.shown.function.as_ref());
    let mut tabs = vec![
        (Tab::Loops, "Loops", function.map(|function| function.loops)),
        (Tab::Divisions, "Divisions", function.map(|function| function.divisions)),
        (Tab::Misses, "Misses", state.shown.module.as_ref().map(|module| module.misses)),
        (Tab::Passes, "Passes", None),
        (Tab::Graph, "Graph", None),
        (Tab::Bytecode, "Bytecode", None),
        (Tab::Run, "Run", None),
        (Tab::Functions, "Functions", None),
    ];
    tabs.extend((view.tab == Tab::Sites).then_some((Tab::Sites, "Sites", None)));
    let tab = |(tab, label, count): (Tab, &'static str, Option<u32>)| {
        let is_open = tab == view.tab;
        html! {
            <button
                key={label} role="tab" id={format!("tab-{}", <&str>::from(tab))} aria-selected={is_open.to_string()} data-step=""
                tabindex={if is_open { "0" } else { "-1" }}
                onclick={(!is_open).then(|| dispatch.on(Action::View(view.open(tab))))}
            >
                {label}{count.filter(|&count| count > 0).map(|count| span("count", number(count)))}
            </button>
        }
    };
    // Until the worker answers, the panel is that of the tab that was open.
    let shown_tab = <&str>::from(state.shown.setup.view.tab);
    html! {
        <section class="pane explanation" aria-label="Explanation">
            <div class="pane-head tabs" role="tablist" aria-label="Explanations" data-walk="across">{for tabs.into_iter().map(tab)}</div>
            <div
                class={classes!("panel", shown_tab)} role="tabpanel" tabindex="0"
                aria-labelledby={format!("tab-{}", <&str>::from(view.tab))}
            >
                // The key keeps one tab from inheriting another's scroll position.
                <key={shown_tab}>{state.shown.panel.clone().map(|shown| memo((shown, scene.clone()), panel))}</>
            </div>
        </section>
    }
}

fn panel((panel, scene): &(Panel, Scene)) -> Html {
    match panel {
        Panel::Empty(why) => paragraph("empty", why),
        Panel::Elsewhere(why, rows) => {
            html! { <>{paragraph("", why)}{sites::list("In other functions", rows, scene)}</> }
        }
        Panel::Loops(view) => loops::view(view, scene),
        Panel::Divisions(view) => divisions::view(view, scene),
        Panel::Misses(view) => sites::misses(view, scene),
        Panel::Passes(view) => passes::view(view, scene),
        Panel::Graph(graph) => html! { <graph::Drawing graph={graph} selected={scene.selected} /> },
        Panel::Bytecode(view) => bytecode::view(view, scene),
        Panel::Run(view) => run::view(view, scene),
        Panel::Functions(rows) => html! { <functions::Functions rows={Rc::clone(rows)} scene={scene.clone()} /> },
        Panel::Sites(rows) => sites::of_counter(rows, scene),
    }
}
