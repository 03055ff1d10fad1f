//! What the page asks of the worker.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::settings::Settings;
use crate::view::Case;
use crate::x64::listing::Syntax;

/// Text and files travel beside a request or a reply, as its payload, so that they are never copied into the app.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// The payload is the whole text.
    Replace,
    /// The payload replaces these lines.
    Edit(Lines),
    Show(Query),
    /// The payload is a link, or the file of this name.
    Open(String),
    /// The editor now has the text that was opened, which spares sending it back.
    Adopt,
    Export(Export),
}

/// Counted from 1, both ends included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lines {
    pub first: u32,
    pub last: u32,
}

impl Lines {
    pub fn contains(self, line: u32) -> bool {
        (self.first..=self.last).contains(&line)
    }
}

/// All that decides what the page shows, but the text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Query {
    /// It rises with every change, of the text too. A frame names the one that it answers.
    pub revision: u32,
    pub setup: Setup,
    /// A line that the user has just moved to. It chooses the function, and the loop or division within it.
    pub cursor: Option<u32>,
    /// The lines in the editor's view, which are all that need marks.
    pub visible: Lines,
    /// Whether the Run panel was asked to run.
    pub running: bool,
    /// Compiles nothing, after a crash or a cancel. Links and files still work.
    pub paused: bool,
}

/// A case without its text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub settings: Settings,
    pub comparison: Option<Settings>,
    pub function: Option<String>,
    pub view: View,
}

impl Setup {
    pub fn of(case: &Case) -> Self {
        let view = View::parse(case.view.as_deref().unwrap_or_default());
        Self { settings: case.settings, comparison: case.comparison, function: case.function.clone(), view }
    }

    /// The same settings and tab, without what was chosen in the old text.
    #[must_use]
    pub fn for_new_text(&self) -> Self {
        let view = View { counter: self.view.counter.clone(), ..self.view.open(self.view.tab) };
        Self { function: None, view, ..*self }
    }

    pub fn with_text(&self, text: String) -> Case {
        let view = (self.view != View::default()).then(|| self.view.to_string());
        Case { text, settings: self.settings, comparison: self.comparison, function: self.function.clone(), view }
    }
}

/// What is open. A link spells it as a list, such as `sites,counter=isel.failures,att`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub tab: Tab,
    /// Which of the tab's loops, divisions, reasons, passes or instructions.
    pub item: u32,
    /// Which group of iterations, for a loop with many.
    pub page: u32,
    /// The one whose sites are listed, or by which functions are sorted.
    pub counter: Option<String>,
    /// Lists the misses or sites of the chosen function, not of the module.
    pub one_function: bool,
    pub syntax: Syntax,
    pub bytes: bool,
    /// The dividend, or the arguments to run with.
    pub input: String,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::EnumString, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Tab {
    #[default]
    Loops,
    Divisions,
    Misses,
    Passes,
    Graph,
    Bytecode,
    Run,
    Functions,
    Sites,
}

impl View {
    /// Skips what it does not know: a view is no part of what is compiled.
    pub fn parse(text: &str) -> Self {
        let (list, input) = text.split_once(",input=").unwrap_or((text, ""));
        let mut view = Self { input: input.to_owned(), ..Self::default() };
        for word in list.split(',') {
            match word.split_once('=').unwrap_or((word, "")) {
                ("item", number) => view.item = number.parse().unwrap_or(0),
                ("page", number) => view.page = number.parse().unwrap_or(0),
                ("counter", name) => view.counter = Some(name.to_owned()),
                ("function", _) => view.one_function = true,
                ("att", _) => view.syntax = Syntax::Att,
                ("bytes", _) => view.bytes = true,
                (tab, _) => view.tab = tab.parse().unwrap_or(view.tab),
            }
        }
        view
    }

    /// Another tab, with the code shown as it is now.
    #[must_use]
    pub fn open(&self, tab: Tab) -> Self {
        Self { tab, syntax: self.syntax, bytes: self.bytes, ..Self::default() }
    }
}

impl fmt::Display for View {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let words = [
            Some(<&str>::from(self.tab).to_owned()),
            (self.item > 0).then(|| format!("item={}", self.item)),
            (self.page > 0).then(|| format!("page={}", self.page)),
            self.counter.as_ref().map(|name| format!("counter={name}")),
            self.one_function.then(|| "function".to_owned()),
            (self.syntax == Syntax::Att).then(|| "att".to_owned()),
            self.bytes.then(|| "bytes".to_owned()),
            (!self.input.is_empty()).then(|| format!("input={}", self.input)),
        ];
        out.write_str(&words.into_iter().flatten().collect::<Vec<_>>().join(","))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Export {
    Object,
    Listing,
    Ir,
    Bytecode,
    Report,
    Case,
}

impl Export {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Object => ".o",
            Self::Listing => ".s",
            Self::Ir => ".ll",
            Self::Bytecode => ".blt",
            Self::Report => ".json",
            Self::Case => Case::FILE_SUFFIX,
        }
    }
}
