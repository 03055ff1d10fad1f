//! The page: Yew components over the state in [`view::page`](crate::view::page), and the worker's message loop.
//!
//! The worker compiles and the page draws. Only `worker` may call the compiler, or the app would link all of it.

mod app;
mod bridge;
mod code;
mod compiler;
mod counters;
mod examples;
mod header;
mod list;
mod memo;
mod message;
mod panels;
mod source;
mod switches;
mod widgets;
mod worker;

pub use worker::start as start_worker;

pub fn start_app() {
    yew::Renderer::<app::App>::new().render();
}
