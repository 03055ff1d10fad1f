//! The TypeScript in `glue/`, as Rust sees it. `glue/index.ts` and `glue/events.ts` are the other side.

use js_sys::Uint8Array;
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::view::page::{Lines, MarkKind};

#[wasm_bindgen(raw_module = "backlit-glue")]
extern "C" {
    pub type Workspace;

    #[wasm_bindgen(constructor)]
    pub fn new(parent: &web_sys::Element, send: JsValue, input_limit: usize) -> Workspace;
    #[wasm_bindgen(method, js_name = loadExample)]
    pub fn load_example(this: &Workspace, text: &str);
    #[wasm_bindgen(method, js_name = loadOpened)]
    pub fn load_opened(this: &Workspace, bytes: Option<Uint8Array>, file_name: &str);
    #[wasm_bindgen(method)]
    pub fn bytes(this: &Workspace) -> Uint8Array;
    #[wasm_bindgen(method)]
    pub fn annotate(this: &Workspace, problems: JsValue, marks: JsValue);
    #[wasm_bindgen(method)]
    pub fn reveal(this: &Workspace, line: u32);
    #[wasm_bindgen(method)]
    pub fn remember(this: &Workspace, setup: JsValue);
    #[wasm_bindgen(method, js_name = listDrafts)]
    pub fn list_drafts(this: &Workspace);
    #[wasm_bindgen(method, js_name = openDraft)]
    pub fn open_draft(this: &Workspace, id: &str);
    #[wasm_bindgen(method, js_name = deleteDraft)]
    pub fn delete_draft(this: &Workspace, id: &str);

    #[wasm_bindgen(js_name = setAddress)]
    pub fn set_address(fragment: Option<&str>);
    #[wasm_bindgen(js_name = pageAddress)]
    pub fn page_address() -> String;
    #[wasm_bindgen(js_name = assetAddress)]
    pub fn asset_address(name: &str) -> String;
    #[wasm_bindgen(js_name = chooseFile)]
    pub fn choose_file();
    pub fn download(name: &str, bytes: Option<Uint8Array>);
    pub fn copy(text: &str, done: JsValue);
    #[wasm_bindgen(js_name = setStatus)]
    pub fn set_status(status: &str);
    #[wasm_bindgen(js_name = toggleTheme)]
    pub fn toggle_theme();
}

#[derive(Deserialize)]
pub enum Event {
    Replaced,
    Adopted,
    Edited(Lines),
    Pasted,
    Cursor(u32),
    Scrolled(Lines),
    Marked(MarkKind),
    Open(String),
    /// A [`Setup`](crate::view::page::Setup), perhaps as another release stored it.
    Restored(#[serde(with = "serde_wasm_bindgen::preserve")] JsValue),
    NothingToRestore,
    Drafts(Vec<Draft>),
    Notice(String),
}

#[derive(Clone, PartialEq, Deserialize)]
pub struct Draft {
    pub id: String,
    pub title: String,
    pub about: String,
}
