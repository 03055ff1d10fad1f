//! A scrolling list of rows of one height, which draws only those in view.

use web_sys::Element;
use yew::prelude::*;

use super::widgets::{line_attribute, range_attribute};
use crate::view::page::Lines;

/// Rows drawn beyond each edge, so that scrolling and the arrow keys never meet a blank.
const SPARE: usize = 8;

pub struct List {
    node: NodeRef,
    top: i32,
    height: i32,
    revealed: Option<usize>,
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub label: &'static str,
    pub class: &'static str,
    pub count: usize,
    pub row: Callback<usize, Html>,
    /// In pixels. The style sheet gives it to each row.
    #[prop_or(20)]
    pub row_height: i32,
    /// In pixels, until it knows its own. This one is enough for a tall screen.
    #[prop_or(1000)]
    pub height: i32,
    /// A row to scroll into view, each time that it changes.
    #[prop_or_default]
    pub reveal: Option<usize>,
    /// Stays at the top. It must be as high as a row.
    #[prop_or_default]
    pub head: Html,
}

impl Component for List {
    /// It scrolled, or may have been resized.
    type Message = ();
    type Properties = Props;

    fn create(cx: &Context<Self>) -> Self {
        Self { node: NodeRef::default(), top: 0, height: cx.props().height, revealed: None }
    }

    fn update(&mut self, cx: &Context<Self>, (): ()) -> bool {
        let Some(list) = self.node.cast::<Element>() else { return false };
        (self.top, self.height) = (list.scroll_top(), list.client_height().max(cx.props().height));
        true
    }

    fn view(&self, cx: &Context<Self>) -> Html {
        let &Props { label, class, count, ref row, row_height, ref head, .. } = cx.props();
        let in_view = (self.height / row_height) as usize;
        let first = ((self.top.max(0) / row_height) as usize).min(count.saturating_sub(in_view)).saturating_sub(SPARE);
        let end = (first + in_view + 2 * SPARE).min(count);
        let pixels = |rows: usize| rows as u64 * row_height as u64;
        let style = format!("--row:{row_height}px;padding:{}px 0 {}px", pixels(first), pixels(count - end));
        html! {
            <div
                ref={&self.node} class={classes!("list", class)} role="group" aria-label={label} tabindex="0"
                data-walk="down" onscroll={cx.link().callback(|_| ())} onmouseenter={cx.link().callback(|_| ())}
            >
                {head.clone()}
                <div class="rows" {style}>
                    {for (first..end).map(|index| html! { <key={index}>{row.emit(index)}</> })}
                </div>
            </div>
        }
    }

    fn rendered(&mut self, cx: &Context<Self>, _: bool) {
        let &Props { reveal, row_height, .. } = cx.props();
        if std::mem::replace(&mut self.revealed, reveal) != reveal
            && let (Some(row), Some(list)) = (reveal, self.node.cast::<Element>())
        {
            let (at, top, height) = (row as i32 * row_height, list.scroll_top(), list.client_height());
            if at < top || at + 2 * row_height > top + height {
                list.set_scroll_top(at - height / 4);
                cx.link().send_message(());
            }
        }
    }
}

/// A row that the arrow keys reach, and that leads to its line of the IR.
pub fn row(class: &'static str, line: u32, range: Lines, cells: impl IntoIterator<Item = Html>) -> Html {
    html! {
        <div
            class={classes!("row", class)} tabindex="-1" data-step=""
            data-line={line_attribute(line)} data-range={range_attribute(range)}
        >
            {for cells}
        </div>
    }
}
