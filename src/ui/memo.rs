//! Parts of the page that are drawn again only when what they are drawn from has changed.

use std::any::Any;
use std::rc::Rc;

use yew::prelude::*;

/// `draw` is no closure, so it can't show anything that `input` lacks.
pub fn memo<T: PartialEq + 'static>(input: T, draw: fn(&T) -> Html) -> Html {
    let part: Rc<dyn Part> = Rc::new(Drawing { input, draw });
    html! { <Memo {part} /> }
}

/// It hides the input's type, since each kind of component would add kilobytes to the page.
trait Part: Any {
    fn draw(&self) -> Html;
    fn is_same(&self, other: &dyn Any) -> bool;
}

struct Drawing<T> {
    input: T,
    draw: fn(&T) -> Html,
}

impl<T: PartialEq + 'static> Part for Drawing<T> {
    fn draw(&self) -> Html {
        (self.draw)(&self.input)
    }

    fn is_same(&self, other: &dyn Any) -> bool {
        other
            .downcast_ref::<Self>()
            .is_some_and(|other| std::ptr::fn_addr_eq(self.draw, other.draw) && self.input == other.input)
    }
}

#[derive(Properties)]
struct Props {
    part: Rc<dyn Part>,
}

impl PartialEq for Props {
    fn eq(&self, other: &Self) -> bool {
        self.part.is_same(&*other.part)
    }
}

#[component]
fn Memo(props: &Props) -> Html {
    props.part.draw()
}
