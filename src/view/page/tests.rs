//! The reducer and the session, joined as the page joins them.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use strum::IntoEnumIterator;

use super::align::align;
use super::*;
use crate::settings::Switch;

const TABS: [&str; 9] =
    ["loops", "divisions", "misses", "passes", "graph", "bytecode", "run", "functions", "sites,counter=isel.failures"];

/// Its loop unrolls only while something else calls `@helper` too.
const CALLER: &str = "\
define internal void @helper() {
  ret void
}
define void @caller() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @helper()
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 3
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
";

#[derive(Default)]
struct Page {
    state: State,
    session: Session,
    marks: Vec<Mark>,
}

impl Page {
    fn open(text: &str, setup: Setup) -> Self {
        let mut page = Self::default();
        page.session.receive(Request::Replace, text.into());
        page.state.reduce(Action::Scrolled(Lines { first: 1, last: u32::MAX }));
        page.act(Action::Loaded(setup, None));
        page
    }

    fn edit(&mut self, line: usize, replacement: &str) {
        let line = line as u32;
        self.session.receive(Request::Edit(Lines { first: line, last: line }), replacement.into());
        self.state.reduce(Action::Edited);
        self.act(Action::Cursor(line));
    }

    fn act(&mut self, action: Action) {
        self.state.reduce(action);
        self.session.receive(Request::Show(self.state.query.clone()), Vec::new());
        loop {
            let (reply, next) = self.session.step();
            // Packed and unpacked, as it travels.
            if let Some(Reply::Frame(frame)) = serde_json::from_slice(&serde_json::to_vec(&reply).unwrap()).unwrap() {
                self.marks.clone_from(&frame.marks);
                self.state.reduce(Action::Frame(frame));
            }
            if next == Next::Done {
                return;
            }
        }
    }

    fn shown(&self) -> impl PartialEq + std::fmt::Debug {
        let Shown { module, function, code, panel, .. } = &self.state.shown;
        (module, function, code, panel, &self.marks, &self.state.link)
    }
}

fn module() -> String {
    let examples = [
        include_str!("../../../static/examples/blur.ll"),
        include_str!("../../../static/examples/divisors.ll"),
        include_str!("../../../static/examples/switch.ll"),
        include_str!("../../../static/examples/trace.ll"),
    ];
    examples.concat() + CALLER
}

#[test]
fn any_series_of_edits_shows_what_a_fresh_compilation_does() {
    let insertions = [
        "",
        "  call void @helper()",
        "  call void @undeclared(i8 1)",
        "  %wide = udiv <3 x i13> splat (i13 90), splat (i13 7)",
        "  %bad = add i32 %missing, 1",
        "}",
        "define void @added() {\n  ret void\n}",
        "@global = global i32 0",
    ];
    let original = module();
    let mut random = SmallRng::seed_from_u64(1);
    let mut page = Page::open(&original, Setup::default());
    let check = |page: &Page, text: &str| {
        let fresh = Page::open(text, page.state.query.setup.clone());
        assert_eq!(page.shown(), fresh.shown(), "{text}");
    };
    for _ in 0..80 {
        let setup = page.state.query.setup.clone();
        let switch = *Vec::from_iter(Switch::iter()).choose(&mut random).unwrap();
        page.act(match random.random_range(0..8) {
            0 => Action::Set(setup.settings.with(switch, random.random_ratio(2, 3))),
            1 => Action::Compare(random.random_bool(0.5).then_some(setup.settings)),
            _ => Action::View(View::parse(TABS.choose(&mut random).unwrap())),
        });
        let mut lines: Vec<_> = original.split('\n').collect();
        let at = random.random_range(0..lines.len());
        let (old, insertion) = (lines[at], insertions.choose(&mut random).unwrap());
        let new = if random.random_ratio(1, 4) { old.replace('7', "12") } else { format!("{insertion}\n{old}") };
        lines[at] = &new;
        page.edit(at + 1, &new);
        check(&page, &lines.join("\n"));

        let last = (at + new.split('\n').count()) as u32;
        page.session.receive(Request::Edit(Lines { first: at as u32 + 1, last }), old.into());
        page.act(Action::Edited);
        check(&page, &original);
    }
}

#[test]
fn an_edit_in_one_function_can_unroll_a_loop_in_another() {
    let unrolled = |page: &Page| page.marks.iter().any(|mark| mark.about == "This loop is unrolled");
    let mut page = Page::open(CALLER, Setup::default());
    assert!(!unrolled(&page));
    page.edit(2, "  call void @helper()\n  ret void");
    assert!(unrolled(&page));
}

#[test]
fn a_burst_of_edits_shows_what_a_fresh_compilation_does() {
    let original = include_str!("rehearsal.ll");
    let mut random = SmallRng::seed_from_u64(2);
    let setup = Setup { view: View::parse("misses"), ..Setup::default() };
    let mut page = Page::open(original, setup);
    let mut lines = Vec::from_iter(original.split('\n').map(str::to_owned));
    for round in 0..60 {
        let mut at = random.random_range(0..lines.len());
        for _ in 0..random.random_range(1..4) {
            at = (at + random.random_range(0..6)).min(lines.len() - 1);
            let (line, is_call) = (at as u32 + 1, lines[at].starts_with("  store"));
            let added = if is_call { "  call void (ptr, ...) @fail(ptr @table)" } else { "; é" };
            let replacement = format!("{added}\n{}", lines[at]);
            page.session.receive(Request::Edit(Lines { first: line, last: line }), replacement.into());
            lines.insert(at, added.to_owned());
        }
        page.act(Action::Edited);
        let fresh = Page::open(&lines.join("\n"), page.state.query.setup.clone());
        assert_eq!(page.shown(), fresh.shown(), "round {round}");
    }
}

#[test]
fn an_opened_text_outlasts_an_edit_of_the_old_one() {
    let mut page = Page::open(&module(), Setup::default());
    let (_, opened) = page.session.receive(Request::Open("a.ll".into()), CALLER.replace('\n', "\r\n").into()).unwrap();
    assert_eq!(opened.bytes(), CALLER.as_bytes());
    page.edit(5, "typed before the editor took it in");
    page.session.receive(Request::Adopt, Vec::new());
    page.act(Action::Loaded(Setup::default(), None));
    let fresh = Page::open(CALLER, Setup::default());
    assert_eq!(page.shown(), fresh.shown());
}

#[test]
fn scrolling_asks_for_marks_and_waits_for_nothing() {
    let mut page = Page::open(CALLER, Setup::default());
    page.state.reduce(Action::Scrolled(Lines { first: 1, last: 2 }));
    assert!(page.state.query.revision > page.state.shown.revision && !page.state.is_behind());
    page.state.reduce(Action::Cursor(2));
    assert!(page.state.is_behind());
}

#[test]
fn a_stale_frame_replaces_nothing() {
    let mut page = Page::open(CALLER, Setup::default());
    let before = format!("{:?}", page.shown());
    let stale = Frame { revision: page.state.shown.revision - 1, module: Some(Default::default()), ..Frame::default() };
    page.state.reduce(Action::Frame(Box::new(stale)));
    assert_eq!(format!("{:?}", page.shown()), before);
}

#[test]
fn a_view_is_read_as_it_was_spelled() {
    for spelling in TABS.into_iter().chain(["run,item=2,page=1,counter=a.b,function,att,bytes,input=1,att,input=2"]) {
        assert_eq!(View::parse(spelling).to_string(), spelling);
    }
}

#[test]
fn aligned_stretches_cover_both_sides() {
    let old: Vec<_> = (0..3000).map(|row| (row / 3, row % 7)).collect();
    let new: Vec<_> = old.iter().copied().filter(|(line, _)| line % 10 != 0).collect();
    let stretches = align(&old, &new);
    assert!(stretches.iter().flat_map(|stretch| stretch.old.clone()).eq(0..old.len()));
    assert!(stretches.iter().flat_map(|stretch| stretch.new.clone()).eq(0..new.len()));
    let same = stretches.iter().filter(|stretch| stretch.same);
    assert_eq!(same.flat_map(|stretch| &old[stretch.old.clone()]).copied().collect::<Vec<_>>(), new);
}
