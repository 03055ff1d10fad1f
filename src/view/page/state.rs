//! The page's state, and the one reducer that changes it. It knows nothing of the browser.

use std::rc::Rc;

use super::code::CodeView;
use super::frame::{Frame, FunctionView, Link, ModuleView, Totals};
use super::panel::Panel;
use super::query::{Lines, Query, Setup, Tab, View};
use crate::settings::{Settings, Switch, UnrollSettings};

#[derive(Clone, Debug, Default)]
pub struct State {
    pub query: Query,
    /// The newest answer, which may be to an older query.
    pub shown: Shown,
    pub link: Link,
    /// The module's totals before the settings last changed, while the text is the same.
    pub baseline: Option<Totals>,
    /// The line that the cursor is on.
    pub selected: u32,
    /// In percent, once a compilation has taken long enough to say.
    pub progress: Option<u32>,
    /// Why the compiler is paused.
    pub stopped: Option<String>,
    pub notice: Option<String>,
    /// What to try, while an example is open.
    pub hint: Option<&'static str>,
    /// The revision at which the text last changed.
    edited_at: u32,
    /// The newest revision that asks for more than the marks of other lines, which nobody waits for.
    awaited: u32,
    /// Whether the last change of settings only moved the threshold.
    is_sliding: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Shown {
    pub revision: u32,
    pub setup: Setup,
    pub module: Option<Rc<ModuleView>>,
    pub function: Option<FunctionView>,
    pub code: Rc<CodeView>,
    pub panel: Option<Panel>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// The text changed.
    Edited,
    /// Another case is in the editor.
    Loaded(Setup, Option<&'static str>),
    Cursor(u32),
    Scrolled(Lines),
    Set(Settings),
    Compare(Option<Settings>),
    View(View),
    /// Opens a tab on whatever the cursor's line has for it.
    Explain(Tab),
    Run,
    Progress(u32),
    Frame(Box<Frame>),
    /// The worker was replaced, on the user's wish.
    Cancelled,
    Crashed(String),
    Resume,
    Notice(Option<String>),
    HideHint,
}

impl State {
    pub fn reduce(&mut self, action: Action) {
        let before = self.query.clone();
        let Query { setup, cursor, running, .. } = &mut self.query;
        match action {
            Action::Edited => self.text_changed(),
            Action::Loaded(loaded, hint) => {
                (*setup, *cursor) = (loaded, None);
                (self.hint, self.selected) = (hint, 0);
                self.text_changed();
            }
            Action::Cursor(line) => (*cursor, self.selected) = (Some(line), line),
            Action::Scrolled(lines) => {
                self.query.revision += u32::from(lines != before.visible);
                return self.query.visible = lines;
            }
            Action::Set(settings) => self.set(settings),
            Action::Compare(pinned) => (setup.comparison, self.baseline) = (pinned, None),
            Action::View(view) => {
                *running &= view.tab == Tab::Run && view.input == setup.view.input;
                // A click that moves the cursor to another function may also choose an item, so the cursor stays.
                setup.view = view;
            }
            Action::Explain(tab) => {
                setup.view = View { one_function: tab == Tab::Misses, ..setup.view.open(tab) };
                *cursor = Some(self.selected);
            }
            Action::Run => *running = true,
            Action::Progress(percent) => self.progress = Some(percent),
            Action::Frame(frame) => return self.show(*frame),
            Action::Cancelled if *running => *running = false,
            Action::Cancelled => self.stop("Cancelled.".to_owned()),
            Action::Crashed(cause) => self.stop(format!("The compiler stopped: {cause}. Your text is unchanged.")),
            Action::Resume => self.resume(),
            Action::Notice(notice) => self.notice = notice,
            Action::HideHint => self.hint = None,
        }
        if self.query.setup != before.setup {
            self.link = Link::Pending;
        }
        if self.query != before {
            self.query.revision = before.revision + 1;
            self.awaited = self.query.revision;
        }
    }

    /// Whether what is shown answers an older query.
    pub fn is_behind(&self) -> bool {
        self.shown.revision < self.awaited
    }

    /// Whether the editor has had no text yet. The address may then hold a link that is still being opened, or can't be.
    pub fn is_blank(&self) -> bool {
        self.edited_at == 0
    }

    /// Whether lines in what is shown are lines of the editor's text.
    pub fn shows_this_text(&self) -> bool {
        self.shown.revision >= self.edited_at
    }

    fn text_changed(&mut self) {
        self.query.revision += 1;
        self.query.running = false;
        (self.edited_at, self.link, self.baseline) = (self.query.revision, Link::Pending, None);
        self.resume();
    }

    fn set(&mut self, settings: Settings) {
        let old = std::mem::replace(&mut self.query.setup.settings, settings);
        if old == settings {
            return;
        }
        let mut slid = old;
        slid.unroll.threshold = settings.unroll.threshold;
        // One drag of the slider is one change, however many steps it passes.
        if !(slid == settings && self.is_sliding && self.baseline.is_some()) {
            let module = self.shown.module.as_ref().filter(|_| self.shows_this_text());
            self.baseline = module.map(|module| module.totals.clone());
        }
        self.is_sliding = slid == settings;
        self.resume();
    }

    fn show(&mut self, frame: Frame) {
        if frame.revision < self.shown.revision {
            return;
        }
        let shown = &mut self.shown;
        shown.module = frame.module.or(shown.module.take());
        shown.code = frame.code.unwrap_or_else(|| shown.code.clone());
        shown.panel = frame.panel.or(shown.panel.take());
        (shown.revision, shown.setup, shown.function) = (frame.revision, frame.setup, frame.function);
        self.progress = None;
        if !self.is_behind() {
            // The cursor has had its say, and the setup now holds what it chose.
            self.query.running &= self.query.setup.function == self.shown.setup.function;
            (self.query.setup, self.query.cursor, self.link) = (self.shown.setup.clone(), None, frame.link);
        }
    }

    fn stop(&mut self, why: String) {
        (self.query.paused, self.query.running) = (true, false);
        (self.stopped, self.progress, self.baseline) = (Some(why), None, None);
        self.shown = Shown { revision: self.shown.revision, ..Shown::default() };
    }

    fn resume(&mut self) {
        (self.query.paused, self.stopped) = (false, None);
    }
}

/// Settings with a name.
pub struct Preset {
    pub name: &'static str,
    pub about: &'static str,
    pub settings: Settings,
}

pub fn presets() -> [Preset; 3] {
    let mut o3 = Settings::default();
    o3.unroll = UnrollSettings { threshold: Some(300), ..o3.unroll };
    [
        Preset { name: "llc -O0", about: "The five IR passes off, as llc -O0 has them", settings: Settings::o0() },
        Preset { name: "All on", about: "Every switch on, with -O2's unroll threshold", settings: Settings::default() },
        Preset { name: "-O3", about: "Every switch on, with -O3's unroll threshold of 300", settings: o3 },
    ]
}

/// Whether the selector gets the IR that `llc -O0` gives its own, so that it misses what that one misses.
pub fn misses_are_llvms(settings: &Settings) -> bool {
    !settings.runs_any_pass() && settings.is_on(Switch::FastPath)
}
