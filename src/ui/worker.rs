//! The worker's message loop. It returns to the browser between steps, so a newer request can overtake a long job.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use js_sys::{Function, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageChannel, MessageEvent};

use super::message::{self, Packed};
use crate::view::page::{Next, Rehearsal, Reply, Session};

/// How long the user must pause before work starts that nobody is waiting for.
const IDLE_MS: i32 = 150;
/// The rehearsal keeps two cores busy, so it waits longer.
const REHEARSAL_MS: i32 = 400;

struct Loop {
    session: RefCell<Session>,
    rehearsal: RefCell<Rehearsal>,
    /// A message to oneself comes back at once, where a timer is held for 4 ms.
    channel: MessageChannel,
    is_due: Cell<bool>,
    /// All that was asked for is done, and the user has paused since.
    is_idle: Cell<bool>,
    timer: Cell<i32>,
}

pub fn start() {
    std::panic::set_hook(Box::new(|panic| post(&Reply::Panicked(panic.to_string()), &[])));
    let channel = MessageChannel::new().unwrap_throw();
    let this = Rc::new(Loop {
        session: RefCell::default(),
        rehearsal: RefCell::default(),
        channel,
        is_due: Cell::new(false),
        is_idle: Cell::new(false),
        timer: Cell::new(0),
    });
    this.channel.port2().set_onmessage(Some(&handler(&this, |this, _| this.step())));
    scope().set_onmessage(Some(&handler(&this, |this, event| this.receive(&event))));
    post(&Reply::Ready, &[]);
}

impl Loop {
    fn receive(&self, event: &MessageEvent) {
        self.is_idle.set(false);
        let (request, payload) = message::unpack(event.data());
        let payload = payload.map(|payload| payload.to_vec()).unwrap_or_default();
        if let Some((reply, payload)) = self.session.borrow_mut().receive(request, payload) {
            post(&reply, payload.bytes());
        }
        self.step_soon();
    }

    fn step(self: &Rc<Self>) {
        self.is_due.set(false);
        let (reply, next) = self.session.borrow_mut().step();
        if let Some(reply) = reply {
            post(&reply, &[]);
        }
        match next {
            Next::Now => self.step_soon(),
            Next::WhenIdle => self.step_after(IDLE_MS, false),
            Next::Done if !self.is_idle.get() => self.step_after(REHEARSAL_MS, true),
            Next::Done if self.rehearsal.borrow_mut().advance() => self.step_soon(),
            Next::Done => {}
        }
    }

    /// A request before then calls it off.
    fn step_after(self: &Rc<Self>, delay_ms: i32, is_idle: bool) {
        let this = self.clone();
        let wake = Closure::once_into_js(move || {
            this.is_idle.set(is_idle);
            this.step_soon();
        });
        let timer = scope().set_timeout_with_callback_and_timeout_and_arguments_0(wake.unchecked_ref(), delay_ms);
        self.timer.set(timer.unwrap_throw());
    }

    fn step_soon(&self) {
        scope().clear_timeout_with_handle(self.timer.get());
        if !self.is_due.replace(true) {
            self.channel.port1().post_message(&JsValue::NULL).unwrap_throw();
        }
    }
}

fn handler(this: &Rc<Loop>, handle: fn(&Rc<Loop>, MessageEvent)) -> Function {
    let this = this.clone();
    Closure::<dyn Fn(MessageEvent)>::new(move |event| handle(&this, event)).into_js_value().unchecked_into()
}

fn post(reply: &Reply, payload: &[u8]) {
    let Packed { message, transfer } = message::pack(reply, Some(Uint8Array::from(payload)));
    scope().post_message_with_transfer(&message, &transfer).unwrap_throw();
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}
