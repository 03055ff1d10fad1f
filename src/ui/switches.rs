//! The bar of switches and presets.

use strum::IntoEnumIterator;
use yew::prelude::*;

use super::memo::memo;
use super::widgets::{Dispatch, segments, span, toggle};
use crate::settings::{Settings, Switch, UnrollSettings};
use crate::view::page::{Action, Preset, State, presets};

pub fn view(state: &State, dispatch: &Dispatch) -> Html {
    memo((state.query.setup.settings, state.query.setup.comparison, dispatch.clone()), bar)
}

fn bar(&(settings, pinned, ref dispatch): &(Settings, Option<Settings>, Dispatch)) -> Html {
    let switch = |&switch: &Switch| {
        let is_on = settings.is_on(switch);
        let onclick = dispatch.on(Action::Set(settings.with(switch, !is_on)));
        html! {
            <label class="switch" title={switch.about()}>
                <input type="checkbox" name={switch.name()} checked={is_on} {onclick} />{switch.name()}
            </label>
        }
    };
    let group = |label: &'static str, switches: &[Switch]| {
        html! { <div class="group" role="group" aria-label={label}>{span("caption", label)}{for switches.iter().map(switch)}</div> }
    };
    let preset = |Preset { name, about, settings: preset }| {
        let is_pressed = (preset == settings).to_string();
        html! { <button title={about} aria-pressed={is_pressed} onclick={dispatch.on(Action::Set(preset))}>{name}</button> }
    };
    let compare = Action::Compare(pinned.is_none().then_some(settings));
    html! {
        <section class="switches" aria-label="Settings">
            {group("Passes", &Switch::PASSES)}
            {group("Selector", &[Switch::FastPath])}
            {group("Bytecode", &Switch::BYTECODE)}
            <div class="group presets">
                {segments("Presets", presets().map(preset))}
                {segments("Comparison", [toggle("Pin to compare", pinned.is_some(), dispatch.on(compare))])}
            </div>
        </section>
    }
}

/// What `settings` has that `other` lacks, such as `divide off, threshold 300`.
pub fn differences(settings: &Settings, other: &Settings) -> String {
    let switches = Switch::iter().filter(|&switch| settings.is_on(switch) != other.is_on(switch));
    let mut words: Vec<_> = switches
        .map(|switch| format!("{} {}", switch.name(), if settings.is_on(switch) { "on" } else { "off" }))
        .collect();
    let values = |UnrollSettings { threshold, max_iterations, max_boost, costs }| {
        let [threshold, iterations, boost] =
            [threshold, max_iterations, max_boost].map(|value| value.map(|value| value.to_string()));
        [
            ("threshold", threshold),
            ("iterations", iterations),
            ("boost", boost),
            ("costs", costs.map(|costs| costs.to_string())),
        ]
    };
    for ((name, value), (_, other)) in values(settings.unroll).into_iter().zip(values(other.unroll)) {
        words.extend((value != other).then(|| format!("{name} {}", value.as_deref().unwrap_or("unset"))));
    }
    words.join(", ")
}
