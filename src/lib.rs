//! Backlit is a compiler back end, from LLVM IR to x86-64, that explains its decisions.
//!
//! [`compile`] is the entry point. It takes a module's text and returns a [`Compilation`], which holds each function's
//! code, counters, decisions and diagnostics. A fault in the input is a diagnostic, and hides no other function.
//!
//! ```
//! use backlit::passes::divide;
//! use backlit::{Options, Settings};
//!
//! let ir = "define i32 @weeks(i32 %days) {\n  %weeks = udiv i32 %days, 7\n  ret i32 %weeks\n}\n";
//! let compilation = backlit::compile(ir.to_owned(), &Options::new(Settings::default()));
//! assert!(!compilation.has_errors());
//! assert_eq!(compilation.tally().total(&divide::OPTIMIZED), 1);
//! assert!(compilation.object().unwrap().starts_with(b"\x7fELF"));
//! ```
//!
//! [`Options`] says how much to keep beside the code. [`view::open`] turns a file's bytes into text and settings, be
//! they IR, bytecode, a case file or a link, and the rest of [`view`] turns a compilation into listings and JSON.
//! `examples/compile.rs` is a whole program.

// The page is optimized for size, apart from the functions that take most of its time. See the Makefile.
#![cfg_attr(hot_paths, feature(optimize_attribute))]

// Each group of modules imports only from the groups above it. `tests/cli/imports.rs` checks that.
mod checksum;
pub mod limits;
pub mod report;
pub mod settings;
mod sort;

mod parallel;

pub mod ir;

pub mod analysis;

pub mod bytecode;
pub mod interpret;
pub mod text;

pub mod passes;

pub mod x64;

pub mod elf;

pub mod pipeline;

pub mod view;

#[cfg(feature = "cli")]
pub mod cli;

#[cfg(feature = "web")]
pub mod ui;

pub use pipeline::{Compilation, Options, compile};
pub use settings::{Settings, Switch};
