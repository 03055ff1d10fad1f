//! The root component. It feeds the reducer, and keeps the worker, the editor and the address in step with its state.

use std::rc::Rc;

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use yew::prelude::*;

use super::bridge::{self, Draft, Event, Workspace};
use super::compiler::Compiler;
use super::examples::{EXAMPLES, Example};
use super::message::to_js;
use super::widgets::{Dispatch, prose};
use super::{code, counters, header, panels, source, switches};
use crate::limits;
use crate::view::page::{Action, Export, Frame, Link, MarkKind, Reply, Request, State, Tab};

#[derive(Default)]
pub struct App {
    state: State,
    drafts: Rc<[Draft]>,
    /// Whether the link that is shown went to the clipboard.
    copied: Option<bool>,
    /// What downloads are called, without a suffix.
    file_stem: Option<String>,
    editor: NodeRef,
    workspace: Option<Workspace>,
    /// `None` after a crash or a cancel, until it is needed again.
    compiler: Option<Compiler>,
    /// The revision that the worker has.
    sent: u32,
    /// Whether the editor has yet to scroll to the function that a case was opened on.
    must_reveal: bool,
    dispatch: Dispatch,
}

pub enum Message {
    Act(Action),
    Glue(Event, Option<Uint8Array>),
    Worker(Reply, Option<Uint8Array>),
    Example(&'static Example),
    Export(Export),
    Share,
    Copied(bool),
    ListDrafts,
    OpenDraft(String),
    DeleteDraft(String),
    /// Sends the query once all that one gesture changes is in it.
    Flush,
}

impl Component for App {
    type Message = Message;
    type Properties = ();

    fn create(cx: &Context<Self>) -> Self {
        bridge::set_status("busy");
        Self {
            compiler: Some(start_compiler(cx)),
            dispatch: Dispatch(cx.link().callback(|message| message)),
            ..Self::default()
        }
    }

    fn rendered(&mut self, cx: &Context<Self>, is_first: bool) {
        if let Some(parent) = self.editor.cast().filter(|_| is_first) {
            let link = cx.link().clone();
            let send = Closure::<dyn Fn(_, _)>::new(move |event, payload| {
                link.send_message(Message::Glue(serde_wasm_bindgen::from_value(event).unwrap_throw(), payload));
            });
            self.workspace = Some(Workspace::new(&parent, send.into_js_value(), limits::INPUT_BYTES));
        }
    }

    fn update(&mut self, cx: &Context<Self>, message: Message) -> bool {
        let revision = self.state.query.revision;
        let changes_view = match message {
            Message::Flush | Message::Glue(Event::Scrolled(_), _) => false,
            // A keystroke draws the panes once, when its answer comes.
            Message::Glue(Event::Edited(_), _) => self.state.stopped.is_some(),
            Message::Glue(Event::Cursor(_), _) => !self.state.is_behind(),
            _ => true,
        };
        match message {
            Message::Act(action) => self.act(action),
            Message::Glue(event, payload) => self.on_glue(cx, event, payload),
            Message::Worker(reply, payload) => self.on_reply(reply, payload),
            Message::Example(example) => self.load_example(example),
            Message::Export(export) => self.compiler(cx).send(&Request::Export(export), None),
            Message::Share => self.share(cx),
            Message::Copied(copied) => self.copied = Some(copied),
            Message::ListDrafts => self.workspace().list_drafts(),
            Message::OpenDraft(id) => self.workspace().open_draft(&id),
            Message::DeleteDraft(id) => self.workspace().delete_draft(&id),
            Message::Flush if self.sent == revision || self.state.is_blank() => {}
            Message::Flush => {
                let request = Request::Show(self.state.query.clone());
                self.compiler(cx).send(&request, None);
                self.sent = revision;
            }
        }
        if self.state.query.revision != revision {
            cx.link().send_message(Message::Flush);
        }
        // Yew draws before it yields to the browser, but may put `rendered` off until after.
        bridge::set_status(self.status());
        changes_view
    }

    fn view(&self, _: &Context<Self>) -> Html {
        let Self { state, dispatch, .. } = self;
        html! {
            <div class="page" data-comparing={state.query.setup.comparison.map(|_| "")}>
                {header::view(state, &self.drafts, self.copied, dispatch)}
                {switches::view(state, dispatch)}
                <div role="alert" class="notice">
                    if let Some(notice) = &state.notice {
                        <p>{prose(notice)}</p>
                        <button onclick={dispatch.on(Action::Notice(None))}>{"Dismiss"}</button>
                    }
                </div>
                <main>
                    {source::view(state, &self.editor, dispatch)}
                    {splitter("source-width", "vertical", 32, "Width of the IR")}
                    {code::view(state, dispatch)}
                    {splitter("code-width", "vertical", 25, "Width of the code")}
                    <div class="side">
                        {panels::view(state, dispatch)}
                        {splitter("panel-height", "horizontal", 66, "Height of the explanation")}
                        {counters::view(state, dispatch)}
                    </div>
                </main>
            </div>
        }
    }
}

impl App {
    fn status(&self) -> &'static str {
        match &self.state {
            State { stopped: Some(_), .. } => "stopped",
            state @ State { notice: Some(_), .. } if state.is_blank() => "stopped",
            state if state.is_behind() || state.shown.module.is_none() => "busy",
            _ => "ready",
        }
    }

    fn act(&mut self, action: Action) {
        // A worker that is deep in one function hears no message, so to cancel is to end it.
        if matches!(action, Action::Cancelled | Action::Crashed(_)) {
            self.compiler = None;
        }
        let is_new_case = matches!(action, Action::Loaded(..));
        let (setup, link) = (self.state.query.setup.clone(), self.state.link.clone());
        self.state.reduce(action);
        if is_new_case {
            // An example starts with its source, which should stay in view.
            self.must_reveal = self.state.hint.is_none();
        }
        if is_new_case || self.state.query.setup != setup {
            self.workspace().remember(to_js(&self.state.query.setup));
        }
        if self.state.link != link {
            self.copied = None;
            self.set_address();
        }
    }

    fn set_address(&self) {
        match &self.state.link {
            _ if self.state.is_blank() => {}
            Link::Pending => bridge::set_address(None),
            Link::Fragment(fragment) => bridge::set_address(Some(fragment)),
            Link::TooLong(_) => bridge::set_address(Some("")),
        }
    }

    fn on_glue(&mut self, cx: &Context<Self>, event: Event, payload: Option<Uint8Array>) {
        match event {
            Event::Replaced => self.on_text(&Request::Replace, payload),
            Event::Adopted => self.on_text(&Request::Adopt, None),
            Event::Edited(lines) => self.on_text(&Request::Edit(lines), payload),
            Event::Pasted => self.act(Action::HideHint),
            Event::Cursor(line) => self.act(Action::Cursor(line)),
            Event::Scrolled(lines) => self.act(Action::Scrolled(lines)),
            Event::Marked(kind) => self.act(Action::Explain(match kind {
                MarkKind::Miss => Tab::Misses,
                MarkKind::Division => Tab::Divisions,
                MarkKind::Loop => Tab::Loops,
            })),
            Event::Open(file_name) => self.compiler(cx).send(&Request::Open(file_name), payload),
            Event::Restored(setup) => {
                self.file_stem = None;
                self.act(Action::Loaded(serde_wasm_bindgen::from_value(setup).unwrap_or_default(), None));
            }
            Event::NothingToRestore => self.load_example(&EXAMPLES[0]),
            Event::Drafts(drafts) => self.drafts = drafts.into(),
            Event::Notice(notice) => self.act(Action::Notice(Some(notice))),
        }
    }

    /// Without a worker there is nobody to tell, and the next one gets the whole text.
    fn on_text(&mut self, request: &Request, payload: Option<Uint8Array>) {
        if let Some(compiler) = &mut self.compiler {
            compiler.send(request, payload);
        }
        self.act(Action::Edited);
    }

    fn on_reply(&mut self, reply: Reply, payload: Option<Uint8Array>) {
        match reply {
            Reply::Ready => self.compiler.iter_mut().for_each(Compiler::on_ready),
            Reply::Progress(percent) => self.act(Action::Progress(percent)),
            Reply::Frame(frame) => self.on_frame(frame),
            Reply::Opened { file_name, setup } => {
                self.workspace().load_opened(payload, &file_name);
                self.file_stem = file_name.split('.').next().filter(|stem| !stem.is_empty()).map(str::to_owned);
                self.act(Action::Loaded(setup.unwrap_or_else(|| self.state.query.setup.for_new_text()), None));
            }
            Reply::Exported(export) => {
                let stem = self.file_stem.as_deref().unwrap_or("module");
                bridge::download(&[stem, export.suffix()].concat(), payload);
            }
            Reply::Refused(notice) => {
                self.act(Action::Notice(Some(notice)));
                self.set_address();
            }
            Reply::Panicked(cause) => self.act(Action::Crashed(cause)),
        }
    }

    fn on_frame(&mut self, mut frame: Box<Frame>) {
        let marks = std::mem::take(&mut frame.marks);
        self.act(Action::Frame(frame));
        let shown = &self.state.shown;
        if let Some(module) = shown.module.as_ref().filter(|_| self.state.shows_this_text()) {
            self.workspace().annotate(to_js(&module.problems), to_js(&marks));
            if let Some(function) = shown.function.as_ref().filter(|_| std::mem::take(&mut self.must_reveal)) {
                self.workspace().reveal(function.line);
            }
        }
    }

    fn load_example(&mut self, example: &'static Example) {
        self.workspace().load_example(example.text);
        self.file_stem = None;
        self.act(Action::Loaded(example.setup(), Some(example.hint)));
    }

    fn share(&self, cx: &Context<Self>) {
        if let Link::Fragment(fragment) = &self.state.link {
            let link = cx.link().clone();
            let done = Closure::once_into_js(move |copied: bool| link.send_message(Message::Copied(copied)));
            bridge::copy(&header::address(fragment), done);
        }
    }

    fn compiler(&mut self, cx: &Context<Self>) -> &mut Compiler {
        let workspace = self.workspace.as_ref();
        self.compiler.get_or_insert_with(|| {
            let mut compiler = start_compiler(cx);
            compiler.send(&Request::Replace, workspace.map(Workspace::bytes));
            compiler.send(&Request::Show(self.state.query.clone()), None);
            compiler
        })
    }

    fn workspace(&self) -> &Workspace {
        self.workspace.as_ref().expect("the first render makes the workspace, before any message")
    }
}

fn start_compiler(cx: &Context<App>) -> Compiler {
    Compiler::start(cx.link().callback(|(reply, payload)| Message::Worker(reply, payload)))
}

/// `glue/splitters.ts` moves it.
fn splitter(variable: &'static str, orientation: &'static str, percent: u32, label: &'static str) -> Html {
    html! {
        <div
            class="splitter" role="separator" tabindex="0" data-resizes={variable}
            aria-orientation={orientation} aria-valuenow={percent.to_string()} aria-label={label}
        />
    }
}
