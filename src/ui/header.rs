//! The top bar and its menus. The browser opens and closes them, as popovers.

use std::rc::Rc;

use yew::prelude::*;

use super::app::Message;
use super::bridge::{self, Draft};
use super::examples::EXAMPLES;
use super::memo::memo;
use super::widgets::{Dispatch, count, paragraph, prose, span};
use crate::view::page::{Export, Link, State};

/// Longer links are cut by some chat programs.
const CHAT_LENGTH: usize = 2000;

pub fn view(state: &State, drafts: &Rc<[Draft]>, copied: Option<bool>, dispatch: &Dispatch) -> Html {
    html! {
        <header>
            <h1>{"Backlit"}</h1>
            <p class="tagline">{"LLVM IR in, x86-64 out, and the reason for every decision"}</p>
            <nav aria-label="Case">
                {menu("examples", "Examples", None, memo(dispatch.clone(), examples))}
                {menu("drafts", "Open", Some(dispatch.send(|| Message::ListDrafts)), memo((drafts.clone(), dispatch.clone()), open))}
                {menu("downloads", "Download", None, memo(dispatch.clone(), downloads))}
                {menu("help", "Help", None, memo((), help))}
                <button class="theme" aria-label="Switch the theme" title="Switch the theme" onclick={|_| bridge::toggle_theme()} />
                {menu("share", "Share", Some(dispatch.send(|| Message::Share)), share(&state.link, copied, dispatch))}
                <input type="file" hidden=true />
            </nav>
        </header>
    }
}

pub fn address(fragment: &str) -> String {
    format!("{}#{fragment}", bridge::page_address())
}

fn menu(id: &'static str, label: &'static str, onclick: Option<Callback<MouseEvent>>, contents: Html) -> Html {
    html! {
        <>
            <button popovertarget={id} {onclick}>{label}</button>
            <div {id} class="menu" popover="auto">{contents}</div>
        </>
    }
}

/// Closes its menu.
fn item(menu: &'static str, title: &str, tag: &str, about: &str, onclick: Callback<MouseEvent>) -> Html {
    html! {
        <button class="item" popovertarget={menu} popovertargetaction="hide" {onclick}>
            {span("title", title)}{span("tag", tag)}<span class="about">{prose(about)}</span>
        </button>
    }
}

fn examples(dispatch: &Dispatch) -> Html {
    let choose = |example| dispatch.send(move || Message::Example(example));
    EXAMPLES
        .iter()
        .map(|example| {
            item("examples", example.title, example.language, &format!("Try {}", example.hint), choose(example))
        })
        .collect()
}

fn open((drafts, dispatch): &(Rc<[Draft]>, Dispatch)) -> Html {
    let draft = |Draft { id, title, about }: &Draft| {
        let send = |message: fn(String) -> Message| {
            let id = id.clone();
            dispatch.send(move || message(id.clone()))
        };
        html! {
            <div class="draft" key={id.as_str()}>
                {item("drafts", title, "", about, send(Message::OpenDraft))}
                <button aria-label={format!("Delete the draft {title}")} onclick={send(Message::DeleteDraft)}>{"Delete"}</button>
            </div>
        }
    };
    let about = "IR text, Backlit bytecode or a case file. You can also drop one on the page.";
    html! {
        <>
            {item("drafts", "Choose a file…", "", about, Callback::from(|_| bridge::choose_file()))}
            <h2>{"Drafts"}</h2>
            {paragraph("quiet", "Whatever you type, paste or open is kept here, in this browser.")}
            <div>{for drafts.iter().map(draft)}</div>
        </>
    }
}

fn downloads(dispatch: &Dispatch) -> Html {
    let exports = [
        (Export::Object, "Object file", "ELF for x86-64. Link it with `cc`."),
        (Export::Listing, "Listing", "Every function's machine code."),
        (Export::Ir, "IR", "The module after the passes."),
        (Export::Bytecode, "Bytecode", "The module after the passes, in Backlit's format."),
        (Export::Report, "JSON report", "What `backlit explain --json` prints."),
        (Export::Case, "Case file", "The text, the settings and the view, as a link holds them."),
    ];
    let export = |(export, title, about): (Export, _, _)| {
        item("downloads", title, export.suffix(), about, dispatch.send(move || Message::Export(export)))
    };
    exports.into_iter().map(export).collect()
}

fn share(link: &Link, copied: Option<bool>, dispatch: &Dispatch) -> Html {
    let about = "It holds what a link does. Open it here, or with `backlit`.";
    let case_file = item("share", "Download a case file", "", about, dispatch.send(|| Message::Export(Export::Case)));
    let (status, address) = match link {
        Link::Pending => ("The link is not ready yet.".to_owned(), None),
        Link::TooLong(why) => (format!("Send a file instead: {why}."), None),
        Link::Fragment(fragment) => {
            let address = address(fragment);
            let done = if copied == Some(true) { "Link copied." } else { "Copy this link." };
            let length = count(address.len() as u32, "character", "characters");
            let warning = if address.len() > CHAT_LENGTH { ", which some chat programs would cut" } else { "" };
            (
                format!("{done} It has {length}{warning}. The case is in the link itself, and on no server."),
                Some(address),
            )
        }
    };
    html! {
        <>
            <p role="status">{status}</p>
            if let Some(value) = address {
                <input class="link" readonly=true aria-label="Link" {value} />
            }
            {case_file}
        </>
    }
}

fn help((): &()) -> Html {
    let commands = [
        ("C", "clang -O0 -S -emit-llvm -fno-discard-value-names file.c"),
        ("C++", "clang++ -O2 -S -emit-llvm -fno-discard-value-names file.cpp"),
        ("Rust", "rustc --crate-type lib --emit llvm-ir -C opt-level=1 file.rs"),
    ];
    let keys = [
        ("▲ ÷ ↻", "A miss, a division and a loop. Click one in the gutter for its explanation."),
        ("Ctrl F", "Searches the IR."),
        ("F8", "Goes to the next error or note."),
        ("↑ ↓ Enter", "Walk through a list, and go to a row's line."),
    ];
    let terms = |class: &'static str, terms: &[(&'static str, &'static str)]| {
        let term = |&(term, meaning): &(&'static str, &'static str)| html! { <><dt>{term}</dt><dd>{meaning}</dd></> };
        html! { <dl {class}>{for terms.iter().map(term)}</dl> }
    };
    html! {
        <>
            {paragraph("", "Backlit is a compiler back end that runs in this tab. It says why a loop stayed rolled, how a \
                division became a multiply, and what left the fast instruction selector, by the rules of LLVM 22. Point at \
                any line to light up what it became.")}
            <h2>{"Making IR"}</h2>
            {terms("commands", &commands)}
            {paragraph("quiet", "Add `-g` to see source positions. You can also paste one function, or Compiler Explorer's IR pane.")}
            <h2>{"Marks and keys"}</h2>
            {terms("keys", &keys)}
            <p class="quiet">
                {concat!("Backlit ", env!("CARGO_PKG_VERSION"), ". Your text never leaves this browser. ")}
                <a href={bridge::asset_address("notices.txt")} target="_blank">{"Licences"}</a>
            </p>
        </>
    }
}
