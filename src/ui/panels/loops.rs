//! One loop's verdict, the settings that decide it, and its iterations.

use std::cell::Cell;
use std::rc::Rc;

use yew::prelude::*;

use super::{Scene, grid, plot};
use crate::settings::{CostModel, UnrollSettings};
use crate::ui::memo::memo;
use crate::ui::widgets::{number, paragraph, percent, prose, span};
use crate::view::page::{Action, LoopView};

pub fn view(view: &Rc<LoopView>, scene: &Scene) -> Html {
    let flip = |(words, settings): &(String, _)| {
        let verb = if view.unrolled { "Keep it rolled with " } else { "Unroll it with " };
        html! { <button class="action" onclick={scene.dispatch.on(Action::Set(*settings))}>{verb}{prose(words)}</button> }
    };
    html! {
        <>
            if view.choices.len() > 1 {
                {scene.choices("Loops", &view.choices, view.chosen)}
            }
            {verdict(&view.verdict)}
            <div class="controls">
                <Slider flip={view.flip_threshold} effective={view.effective.threshold} scene={scene.clone()} />
                {for view.flips.iter().map(flip)}
            </div>
            if let Some(found) = &view.grid {
                {grid::view(found, scene)}
                {memo(found.clone(), |grid| plot::view(grid).into_iter().collect())}
            }
            {paragraph("quiet", &view.notes)}
            <dl class="commands">
                {for view.flags.iter().map(|(tool, flags)| html! { <><dt>{tool}</dt><dd>{flags}</dd></> })}
            </dl>
            {limits(view.effective, scene)}
        </>
    }
}

/// With its first word, the outcome, in bold.
fn verdict(sentence: &str) -> Html {
    let (outcome, reason) = sentence.split_at(sentence.find(' ').unwrap_or(0));
    html! { <p class="verdict"><b>{outcome}</b>{prose(reason)}</p> }
}

fn on_setting(scene: &Scene, change: fn(&mut UnrollSettings, &str)) -> Callback<InputEvent> {
    let settings = scene.setup.settings;
    scene.dispatch.on_input(move |value| {
        let mut settings = settings;
        change(&mut settings.unroll, &value);
        Action::Set(settings)
    })
}

#[derive(PartialEq, Properties)]
struct SliderProps {
    flip: Option<u32>,
    effective: Option<u32>,
    scene: Scene,
}

#[component]
fn Slider(&SliderProps { flip, effective, ref scene }: &SliderProps) -> Html {
    let set = scene.setup.settings.unroll.threshold;
    let threshold = set.or(effective).unwrap_or(0);
    // For one loop the range never shrinks, or the thumb would run away from the pointer.
    let range = use_memo(flip, |flip| Cell::new(flip.map_or(400, |flip| flip.saturating_mul(2).max(20))));
    if threshold > range.get() {
        range.set(threshold.saturating_mul(2));
    }
    let most = range.get();
    let oninput = on_setting(scene, |unroll, value| unroll.threshold = value.parse().ok());
    html! {
        <div class="threshold">
            {span("caption", "Threshold")}
            <div class="track">
                <input
                    type="range" aria-label="Unroll threshold" min="0" max={most.to_string()}
                    value={threshold.to_string()} oninput={oninput.clone()}
                />
                if let Some(flip) = flip {
                    <span class="flip" style={format!("left:{}", percent(flip, most))}>{format!("flips at {}", number(flip))}</span>
                }
            </div>
            {field("Unroll threshold, as a number", set, effective, oninput)}
        </div>
    }
}

/// An empty field leaves its setting unset, and shows the value that then holds.
fn field(label: &'static str, set: Option<u32>, effective: Option<u32>, oninput: Callback<InputEvent>) -> Html {
    let [value, placeholder] = [set, effective].map(|value| value.map(|value| value.to_string()).unwrap_or_default());
    html! { <input class="number" inputmode="numeric" aria-label={label} {value} {placeholder} {oninput} /> }
}

fn limits(effective: UnrollSettings, scene: &Scene) -> Html {
    let set = scene.setup.settings.unroll;
    let iterations = on_setting(scene, |unroll, value| unroll.max_iterations = value.parse().ok());
    let boost = on_setting(scene, |unroll, value| unroll.max_boost = value.parse().ok());
    let option = |costs: Option<CostModel>| {
        let value = costs.map_or_else(|| "as the module".to_owned(), |costs| costs.to_string());
        html! { <option selected={set.costs == costs}>{value}</option> }
    };
    html! {
        <div class="controls">
            <label>{"Iteration limit"}{field("Iteration limit", set.max_iterations, effective.max_iterations, iterations)}</label>
            <label>{"Boost limit, %"}{field("Boost limit, %", set.max_boost, effective.max_boost, boost)}</label>
            <label>
                {"Costs"}
                <select oninput={on_setting(scene, |unroll, value| unroll.costs = value.parse().ok())}>
                    {for [None, Some(CostModel::Static), Some(CostModel::Pic)].map(option)}
                </select>
            </label>
        </div>
    }
}
