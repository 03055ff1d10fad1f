//! Input that is not IR text: what it is, and the command that turns it into that.

use super::items::{Item, Kind};
use crate::ir::Opcode;
use crate::limits;
use crate::report::{Diagnostic, Span};
use crate::text::cursor::Cursor;

const FROM_C: &str = "clang -S -emit-llvm file.c -o file.ll";

/// Turns a file's bytes into text: UTF-8, or UTF-16 with a byte-order mark.
pub fn decode(bytes: impl Into<Vec<u8>>) -> Result<String, Diagnostic> {
    let bytes = bytes.into();
    if bytes.len() > limits::INPUT_BYTES {
        return Err(too_large());
    }
    if let Some(error) = binary_format(&bytes) {
        return Err(error);
    }
    let bytes = match String::from_utf8(bytes) {
        Ok(text) if !text.starts_with('\u{FEFF}') => return Ok(text),
        Ok(text) => text.into_bytes(),
        Err(error) => error.into_bytes(),
    };
    let text = decode_lossily(&bytes);
    let is_malformed = text.contains(char::REPLACEMENT_CHARACTER);
    // A replaced byte is harmless in a comment, but anywhere else it would change a name or a string.
    let is_damaged = |line: &str| {
        let mut cursor = Cursor::new(line, 0);
        while !cursor.is_done() && !line[cursor.token().range()].contains(char::REPLACEMENT_CHARACTER) {
            cursor.skip_token();
        }
        !cursor.is_done()
    };
    match is_malformed.then(|| text.lines().position(is_damaged)).flatten() {
        Some(index) => Err(whole_input(format!("line {} is not valid UTF-8; save the file as UTF-8", index + 1))),
        None => Ok(text),
    }
}

/// The standard library does it, as `encoding_rs` would bring 130 kB of tables into the page.
fn decode_lossily(bytes: &[u8]) -> String {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&Vec::from_iter(rest.as_chunks().0.iter().copied().map(unit)))
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }
}

/// Whether its lines end in a carriage return alone, as the first one shows.
pub fn has_bare_returns(text: &str) -> bool {
    let rest = memchr::memchr2(b'\r', b'\n', text.as_bytes()).map_or("", |end| &text[end..]);
    rest.starts_with('\r') && !rest.trim_start_matches('\r').starts_with('\n')
}

fn whole_input(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Span::at(0), message)
}

pub fn too_large() -> Diagnostic {
    whole_input(format!("the input is larger than the limit of {} MB", limits::INPUT_BYTES >> 20))
}

pub fn binary_format(bytes: &[u8]) -> Option<Diagnostic> {
    let has_mark = matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0xEF, 0xBB, 0xBF, ..]);
    // Pasted into an editor, bitcode has lost the bytes of its signature that are not text.
    let message = match bytes {
        [b'B', b'C', 0xC0 | 0xC3 | 0xEF, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..] => {
            "this is LLVM bitcode, not IR text; turn it into text with `llvm-dis file.bc -o file.ll`".to_owned()
        }
        [0x7F, b'E', b'L', b'F', ..] => format!("this is an ELF file, not IR text; compile its source with `{FROM_C}`"),
        _ if !has_mark && bytes[..bytes.len().min(512)].contains(&0) => {
            "this is a binary file, or UTF-16 without a byte-order mark; Backlit reads IR text saved as UTF-8"
                .to_owned()
        }
        _ => return None,
    };
    Some(whole_input(message))
}

/// The one error for a text that holds no IR at all.
pub fn recognize(text: &str, items: &[Item]) -> Option<Diagnostic> {
    if let Some(error) = binary_format(text.as_bytes()) {
        return Some(error);
    }
    let first = items.iter().find(|item| item.kind == Kind::Stray)?;
    if items.iter().any(|item| item.kind.is_ir() && item.kind != Kind::Ignored) {
        return None;
    }
    let lines = || text[first.span.start as usize..].lines().take(500).map(str::trim);
    let begins = |starts: &[&str]| lines().any(|line| starts.iter().any(|start| line.starts_with(start)));
    let holds = |parts: &[&str]| lines().any(|line| parts.iter().any(|part| line.contains(part)));
    let is_statement = |line: &str| (line.ends_with(';') || line.ends_with("; }")) && !line.starts_with(';');
    let (what, command) = if begins(&["bb.0", "# End machine code"]) {
        ("LLVM's machine IR", FROM_C)
    } else if begins(&["fn ", "pub fn ", "use std", "#[", "pub extern ", "pub unsafe "]) {
        ("Rust source", "rustc --emit=llvm-ir --crate-type=lib file.rs")
    } else if begins(&["template", "namespace ", "class ", "using ", "#include <iostream"]) || holds(&["std::"]) {
        ("C++ source", "clang++ -S -emit-llvm file.cpp -o file.ll")
    } else if begins(&["#include", "#define"]) || lines().any(is_statement) {
        ("C source", FROM_C)
    } else if begins(&[".text", ".globl", ".section", ".file", "mov", "push", "lea", "ldr", "stp"])
        || holds(&["%rax", "%eax", "%rbp", " eax", "\teax", " rax", "\trax", " w0,"])
    {
        let message = format!("this is assembly, not LLVM IR; compile its source with `{FROM_C}`");
        return Some(Diagnostic::error(Span::at(first.span.start), message));
    } else if items.iter().any(|item| item.kind == Kind::Banner) {
        let message = "this dump holds no whole function; add `-print-module-scope` to the command that wrote it";
        return Some(Diagnostic::error(Span::at(first.span.start), message));
    } else {
        return Some(stray(text, first.span));
    };
    let message = format!("this is {what}, not LLVM IR; get the IR with `{command}`");
    Some(Diagnostic::error(Span::at(first.span.start), message))
}

/// The error for text between the items.
pub fn stray(text: &str, span: Span) -> Diagnostic {
    let cursor = Cursor::new(&text[..span.end as usize], span.start as usize);
    let is_label = cursor.byte(cursor.token().end as usize) == b':';
    let message = if is_label || cursor.peek() == b'%' || cursor.word().parse::<Opcode>().is_ok() {
        "this is outside any function; instructions go in one, as in `define i32 @f(i32 %x) { … }`".to_owned()
    } else {
        cursor.mismatch("`define`, `declare`, a global or another line of LLVM IR")
    };
    Diagnostic::error(cursor.token(), message)
}
