//! The worker's side. It keeps the module, and works towards the newest query in short steps.
//!
//! A request only changes what is wanted, so a burst of keystrokes costs one compilation, and none is waited for.

mod build;
mod bytecode;
mod divisions;
mod document;
mod export;
mod findings;
mod focus;
mod graph;
mod listing;
mod loops;
mod overview;
mod passes;
mod run;
mod sites;

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use super::{Frame, Link, Panel, Query, Reply, Request, Setup, Tab};
use crate::limits;
use crate::view::{Opened, permalink};
use build::Build;
use document::{Document, with_line_feeds};
use focus::Focus;

/// Up to this many bytes, everything is done before the first frame, the link and the bytecode too.
const SMALL_TEXT: usize = 48 << 10;

#[derive(Default)]
pub struct Session {
    document: Document,
    /// The texts that were opened, until the editor has taken each in.
    opened: VecDeque<Arc<String>>,
    query: Query,
    current: Option<Build>,
    pinned: Option<Build>,
    focus: Option<Focus>,
    /// The link, for this text and setup.
    link: Option<(Setup, Link)>,
    is_frame_due: bool,
    /// The text changed by an edit, so another is likely to follow.
    is_typing: bool,
    sent: Sent,
}

/// What each part of a frame was last made from.
#[derive(Default)]
struct Sent {
    module: Option<bool>,
    code: Option<(Option<usize>, crate::x64::listing::Syntax)>,
    panel: Option<(Query, bool)>,
    last_panel: Option<Panel>,
}

/// What goes beside a reply.
pub enum Payload {
    Text(Arc<String>),
    File(Vec<u8>),
}

impl Payload {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::File(bytes) => bytes,
        }
    }
}

/// When [`Session::step`] should be called again, unless a request comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Now,
    WhenIdle,
    Done,
}

impl Session {
    /// Opening and exporting are answered at once, with a payload. All else is answered by [`Self::step`].
    pub fn receive(&mut self, request: Request, payload: Vec<u8>) -> Option<(Reply, Payload)> {
        let as_text = |payload| String::from_utf8(payload).expect("the editor sends UTF-8");
        let refused = |why| (Reply::Refused(why), Payload::File(Vec::new()));
        match request {
            Request::Replace => self.replace(with_line_feeds(as_text(payload))),
            Request::Edit(lines) => {
                if self.document.edit(lines, &as_text(payload)) {
                    self.text_changed(true);
                }
            }
            Request::Show(query) => (self.query, self.is_frame_due) = (query, true),
            Request::Open(file_name) => return Some(self.open(file_name, payload).unwrap_or_else(refused)),
            Request::Adopt => self.opened.pop_front().into_iter().for_each(|text| self.replace(text)),
            Request::Export(export) => {
                let file = export::export(export, &self.document.text, &self.query.setup);
                return Some(file.map_or_else(refused, |file| (Reply::Exported(export), Payload::File(file))));
            }
        }
        None
    }

    /// Does the most pressing piece of work.
    pub fn step(&mut self) -> (Option<Reply>, Next) {
        if let Some(percent) = self.compile() {
            return (Some(Reply::Progress(percent)), Next::Now);
        }
        if self.document.text.len() <= SMALL_TEXT {
            while self.catch_up() {}
        } else if !self.is_frame_due {
            self.is_typing = false;
            self.catch_up();
        }
        let frame = std::mem::take(&mut self.is_frame_due).then(|| Reply::Frame(Box::new(self.frame())));
        let next = match self.has_link() && self.builds().all(|build| build.bytecode().is_some()) {
            true => Next::Done,
            false if self.is_typing => Next::WhenIdle,
            false => Next::Now,
        };
        (frame, next)
    }

    fn replace(&mut self, text: Arc<String>) {
        if self.document.replace(text) {
            self.text_changed(false);
        }
    }

    fn text_changed(&mut self, is_typing: bool) {
        // A query for the new text always follows, and a frame must name that one.
        (self.link, self.is_frame_due, self.is_typing) = (None, false, is_typing);
    }

    fn open(&mut self, file_name: String, bytes: Vec<u8>) -> Result<(Reply, Payload), String> {
        let what =
            if file_name.is_empty() { "Nothing was opened".to_owned() } else { format!("{file_name} was not opened") };
        let (text, setup) = match crate::view::open(bytes).map_err(|error| format!("{what}: {error}."))? {
            Opened::Module(text) => (text, None),
            Opened::Case(case) => (case.text.clone(), Some(Setup::of(&case))),
        };
        let text = with_line_feeds(text);
        // Compiling can start while the editor takes the text in.
        self.replace(text.clone());
        self.opened.push_back(text.clone());
        Ok((Reply::Opened { file_name, setup }, Payload::Text(text)))
    }

    /// Compiles one slice. Gives the progress in percent, if more are to come.
    fn compile(&mut self) -> Option<u32> {
        let Query { setup, paused, .. } = &self.query;
        let wanted = [Some(setup.settings), setup.comparison].map(|settings| settings.filter(|_| !paused));
        let is_stale = |build: &Option<Build>, wanted| match (build, wanted) {
            (Some(build), Some(settings)) => !build.is_of(&self.document.text, &settings),
            (build, wanted) => build.is_some() != wanted.is_some(),
        };
        let next = |old: Option<Build>, settings, other: Option<&Build>| match old {
            Some(old) => old.into_next(&self.document, settings),
            None => Build::new(&self.document, settings, other),
        };
        if is_stale(&self.pinned, wanted[1]) {
            let old = self.pinned.take();
            self.pinned = wanted[1].map(|settings| next(old, settings, self.current.as_ref()));
            self.sent = Sent::default();
        }
        if is_stale(&self.current, wanted[0]) {
            let old = self.current.take();
            self.current = wanted[0].map(|settings| next(old, settings, None));
            (self.sent, self.focus) = (Sent::default(), None);
        }
        self.document.settle();
        [&mut self.current, &mut self.pinned].into_iter().flatten().find_map(Build::advance)
    }

    /// Does one piece of what may follow the first frame. Returns whether there was any.
    fn catch_up(&mut self) -> bool {
        let unwritten =
            [&mut self.current, &mut self.pinned].into_iter().flatten().find(|build| build.bytecode().is_none());
        if let Some(build) = unwritten {
            build.advance_bytecode();
            self.is_frame_due |= build.bytecode().is_some() && self.sent.module.is_some();
            return true;
        }
        let needs_link = !self.has_link() && self.document.text.len() > SMALL_TEXT;
        if needs_link {
            self.make_link();
            self.is_frame_due = true;
        }
        needs_link
    }

    fn builds(&self) -> impl Iterator<Item = &Build> {
        self.current.iter().chain(&self.pinned)
    }

    fn has_link(&self) -> bool {
        self.link.as_ref().is_some_and(|(setup, _)| *setup == self.query.setup)
    }

    fn make_link(&mut self) {
        let setup = self.query.setup.clone();
        let fragment = match self.document.text.len() > limits::LINK_UNPACKED_BYTES {
            true => Err(permalink::TooLong),
            false => permalink::fragment(&setup.with_text(self.document.text.to_string())),
        };
        self.link = Some((setup, fragment.map_or_else(|why| Link::TooLong(why.to_string()), Link::Fragment)));
    }

    fn frame(&mut self) -> Frame {
        let mut frame = Frame { revision: self.query.revision, ..Frame::default() };
        self.fill(&mut frame);
        self.query.cursor = None;
        if !self.has_link() && !(SMALL_TEXT..=limits::LINK_UNPACKED_BYTES).contains(&self.document.text.len()) {
            self.make_link();
        }
        frame.link = self.link.clone().filter(|_| self.has_link()).map(|(_, link)| link).unwrap_or_default();
        Frame { setup: self.query.setup.clone(), ..frame }
    }

    fn fill(&mut self, frame: &mut Frame) {
        let is_written = self.builds().all(|build| build.bytecode().is_some());
        let Self { current: Some(build), pinned, query, sent, focus, .. } = self else { return };
        let (build, pinned) = (&*build, pinned.as_ref());
        let index = focus::choose_function(build, query);
        let keeps_snapshots = query.setup.view.tab == Tab::Passes;
        if !focus.as_ref().is_some_and(|focus| Some(focus.index) == index && focus.has_snapshots >= keeps_snapshots) {
            *focus = index.map(|index| Focus::new(build, index, keeps_snapshots));
        }
        let focus = focus.as_ref();
        if sent.module.replace(is_written) != Some(is_written) {
            frame.module = Some(Rc::new(overview::module(build, pinned)));
        }
        let code = (index, query.setup.view.syntax);
        if sent.code.replace(code) != Some(code) {
            frame.code =
                Some(Rc::new(focus.map(|focus| listing::view(build, focus, pinned, code.1)).unwrap_or_default()));
        }
        let key = panel_key(query, is_written);
        if sent.panel.as_ref() != Some(&key) {
            let panel = Some(panel(build, focus, query));
            frame.panel = panel.clone().filter(|_| panel != sent.last_panel);
            (sent.panel, sent.last_panel) = (Some(key), panel);
        }
        frame.function = focus.map(|focus| overview::function(build, focus));
        frame.marks = overview::marks(build, query.visible);
    }
}

/// The query and the state of the bytecode, without what the open tab's panel does not depend on.
fn panel_key(query: &Query, is_written: bool) -> (Query, bool) {
    let mut key = Query { setup: query.setup.clone(), running: query.running, ..Query::default() };
    let tab = key.setup.view.tab;
    if matches!(tab, Tab::Loops | Tab::Divisions | Tab::Bytecode) {
        key.cursor = query.cursor;
    }
    if matches!(tab, Tab::Misses | Tab::Sites | Tab::Functions) && !key.setup.view.one_function {
        key.setup.function = None;
    }
    (key, is_written && matches!(tab, Tab::Bytecode | Tab::Sites | Tab::Functions))
}

/// Sets the query's item to the one that its cursor chooses.
fn panel(build: &Build, focus: Option<&Focus>, query: &mut Query) -> Panel {
    let Some(focus) = focus else { return Panel::Empty("There is no function to explain yet.".into()) };
    let view = &query.setup.view;
    let scope = if view.one_function { focus.index..focus.index + 1 } else { 0..build.function_count() };
    let panel = match view.tab {
        Tab::Misses => Ok(sites::misses(build, scope, view.item)),
        Tab::Sites => sites::of_counter(build, scope, view.counter.as_deref()),
        Tab::Functions => overview::functions(build, view.counter.as_deref()),
        _ if focus.result.ir.is_none() => Err("This function has an error, which is listed under the IR."),
        Tab::Loops => Ok(loops::panel(build, focus, query)),
        Tab::Divisions => Ok(divisions::panel(build, focus, query)),
        Tab::Passes => Ok(passes::panel(build, focus, view.item)),
        Tab::Graph => graph::panel(build, focus),
        Tab::Bytecode => bytecode::panel(build, focus, query),
        Tab::Run => Ok(run::panel(build, focus, query)),
    };
    panel.unwrap_or_else(|why| Panel::Empty(why.to_owned()))
}
