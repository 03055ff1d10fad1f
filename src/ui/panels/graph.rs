//! The control-flow graph, as the passes left it.

use std::rc::Rc;

use web_sys::Element;
use yew::prelude::*;

use crate::ui::memo::memo;
use crate::ui::widgets::{count, key, line_attribute, range_attribute, span};
use crate::view::page::{Graph, Node};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub graph: Rc<Graph>,
    pub selected: u32,
}

#[component]
pub fn Drawing(Props { graph, selected }: &Props) -> Html {
    let canvas = use_node_ref();
    let corner =
        graph.nodes.iter().find(|node| node.lines.contains(*selected)).map(|node| (node.x as i32, node.y as i32));
    use_effect_with((canvas.clone(), corner), |(canvas, corner)| {
        if let (Some(canvas), Some((x, y))) = (canvas.cast::<Element>(), *corner) {
            let scrolled = |at: i32, size: u32, start: i32, room: i32| {
                if (start..start + room - size as i32).contains(&at) { start } else { at - room / 3 }
            };
            canvas.set_scroll_left(scrolled(x, Node::WIDTH, canvas.scroll_left(), canvas.client_width()));
            canvas.set_scroll_top(scrolled(y, Node::HEIGHT, canvas.scroll_top(), canvas.client_height()));
        }
    });
    html! {
        <>
            <p class="legend">
                {key("key looped", "↻", "in a loop")}{key("key fallback", "▲", "the DAG selector took part of it")}
                {key("key back", "", "back edge")}
            </p>
            <div ref={canvas} class="canvas" role="group" aria-label="Control-flow graph" tabindex="0" data-walk="down">
                // A graph may have thousands of blocks, so a move of the cursor only scrolls it.
                {memo(graph.clone(), |graph| draw(graph))}
            </div>
        </>
    }
}

fn draw(graph: &Graph) -> Html {
    let edge = |(path, is_back): &(String, bool)| html! { <path class={is_back.then_some("back")} d={path.clone()} /> };
    html! {
        <div class="drawing" style={format!("width:{}px;height:{}px", graph.width, graph.height)}>
            <svg width={graph.width.to_string()} height={graph.height.to_string()} aria-hidden="true">
                <marker id="arrow" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="5" markerHeight="5" orient="auto">
                    <polygon points="0,0 6,3 0,6" />
                </marker>
                {for graph.edges.iter().map(edge)}
            </svg>
            {for graph.nodes.iter().map(node)}
        </div>
    }
}

fn node(Node { x, y, label, lines, instructions, handed_over, loop_depth }: &Node) -> Html {
    let class = classes!("node", (*loop_depth > 0).then_some("looped"), (*handed_over > 0).then_some("fallback"));
    let style = format!("left:{x}px;top:{y}px;width:{}px;height:{}px", Node::WIDTH, Node::HEIGHT);
    let size = match handed_over {
        0 => count(*instructions, "instruction", "instructions"),
        _ => format!("▲ {handed_over} of {instructions} to the DAG"),
    };
    let depth = match loop_depth {
        0 => String::new(),
        1 => "↻".to_owned(),
        _ => format!("↻{loop_depth}"),
    };
    html! {
        <div {class} {style} title={label.clone()} tabindex="-1" data-step="" data-line={line_attribute(lines.first)} data-range={range_attribute(*lines)}>
            {span("label", label)}{span("depth", depth)}{span("size", size)}
        </div>
    }
}
