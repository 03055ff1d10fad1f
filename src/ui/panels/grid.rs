//! A loop's instructions by its iterations: what each would be, were the loop unrolled.

use std::rc::Rc;

use yew::prelude::*;

use super::Scene;
use crate::ui::list::{self, List};
use crate::ui::memo::memo;
use crate::ui::widgets::{key, span};
use crate::view::page::{Grid, GridCell, GridRow, Lines};

/// The most that the style sheet gives it.
const HEIGHT: i32 = 342;

pub fn view(grid: &Rc<Grid>, scene: &Scene) -> Html {
    let reveal = grid.rows.iter().position(|row| row.line == scene.selected);
    let page = grid.shown.start / Grid::PAGE;
    let pager = |label: &'static str, to: u32| html! { <button onclick={scene.on_click(|view| view.page = to)}>{label}</button> };
    html! {
        <>
            {memo((grid.clone(), reveal), table)}
            <p class="legend">
                {key("cell folded", "7", "folds to")}{key("cell paid", "+1", "cost paid")}
                {key("cell dead", "×", "dead")}{key("cell unreached", "·", "not reached")}
                {(!grid.counted).then(|| span("uncounted", "Not counted: another rule decided first."))}
                {(page > 0).then(|| pager("Earlier", page - 1))}
                {((grid.shown.end as usize) < grid.costs.len()).then(|| pager("Later", page + 1))}
            </p>
        </>
    }
}

fn table(&(ref grid, reveal): &(Rc<Grid>, Option<usize>)) -> Html {
    let numbers = grid.shown.clone().map(|iteration| span("cell", iteration.to_string()));
    let head = html! { <div class="head">{span("text", "Iteration")}{for numbers}</div> };
    let (count, grid) = (grid.rows.len(), grid.clone());
    html! { <List label="Iterations" class="grid" height={HEIGHT} {count} {head} {reveal} row={move |index: usize| row(&grid.rows[index])} /> }
}

fn row(GridRow { line, text, cells }: &GridRow) -> Html {
    let text = html! { <span class="text" title={text.clone()}>{text}</span> };
    list::row("", *line, Lines::default(), [text].into_iter().chain(cells.iter().map(cell)))
}

fn cell(cell: &GridCell) -> Html {
    let (class, text, title) = match cell {
        GridCell::Folded(to, rule) => ("cell folded", to.clone(), format!("Folds to {to}: {rule}")),
        GridCell::Dead => ("cell dead", "×".to_owned(), "Dead: nothing that stays needs it".to_owned()),
        GridCell::NotReached => ("cell unreached", "·".to_owned(), "Not reached".to_owned()),
        GridCell::Paid(0) => ("cell free", "+0".to_owned(), "Stays, at no cost".to_owned()),
        GridCell::Paid(cost) => ("cell paid", format!("+{cost}"), format!("Stays, at a cost of {cost}")),
    };
    html! { <span {class} {title}>{text}</span> }
}
