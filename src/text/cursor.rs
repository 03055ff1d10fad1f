//! The tokens of LLVM's text, read straight from its bytes.
//!
//! A cursor always rests on the first byte of a token, so one look at that byte picks the rule to follow.

use std::borrow::Cow;
use std::fmt;

use bstr::ByteSlice;
use wide::u8x16;

use crate::ir::Spelled;
use crate::report::{Diagnostic, Span};

/// The error is boxed so that a success fits in registers.
pub type Parsed<T = ()> = Result<T, Box<Diagnostic>>;

#[cold]
pub fn fail<T>(span: Span, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Diagnostic::error(span, message)))
}

const WORD: u8 = 1;
const NAME: u8 = 2;
/// May begin a space or a comment.
const GAP: u8 = 4;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => WORD | NAME,
            b'-' | b'$' | b'.' => NAME,
            b' ' | b'\t'..=b'\r' | b';' | b'/' | 0xC2.. => GAP,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// Whether it may stand in a name without quotes.
#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    CLASSES[byte as usize] & NAME != 0
}

#[inline(always)]
pub fn may_begin_gap(byte: u8) -> bool {
    CLASSES[byte as usize] & GAP != 0
}

/// Spaces of every kind, and the invisible marks that copying from a web page leaves behind.
pub fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200B}' | '\u{2060}' | '\u{FEFF}')
}

/// What follows a `%`, `@` or `$`, without quotes or escapes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name<'a> {
    pub text: Cow<'a, [u8]>,
    /// Tells `%0` from `%"0"`.
    pub numbered: bool,
}

impl Name<'_> {
    pub fn into_owned(self) -> Name<'static> {
        Name { text: Cow::Owned(self.text.into_owned()), numbered: self.numbered }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        Spelled::name(&self.text, self.numbered).fmt(out)
    }
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// The whole text up to the end of what is being read, so that offsets need no translating.
    pub text: &'a str,
    pub at: usize,
    /// Where the previous token ended.
    pub last: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        let mut cursor = Self { text, at, last: at };
        cursor.move_to(at);
        cursor
    }

    /// Zero past the end.
    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next bytes, for a shortcut to match on. Where fewer are left, they are all zero.
    #[inline(always)]
    pub fn ahead<const N: usize>(&self) -> &'a [u8; N] {
        self.chunk(self.at).unwrap_or(const { &[0; N] })
    }

    #[inline(always)]
    fn chunk<const N: usize>(&self, at: usize) -> Option<&'a [u8; N]> {
        self.text.as_bytes().get(at..at.wrapping_add(N))?.first_chunk()
    }

    /// Takes a token of `len` bytes that a shortcut has seen, with the `spaces` up to the next one.
    #[inline(always)]
    pub fn advance(&mut self, len: usize, spaces: usize) {
        self.last = self.at + len;
        self.at = self.last + spaces;
    }

    pub fn is_done(&self) -> bool {
        self.at == self.text.len()
    }

    /// Ends a token at `end`, and goes on to the next.
    #[inline(always)]
    pub fn move_to(&mut self, end: usize) {
        self.last = end;
        self.at = end + usize::from(self.byte(end) == b' ');
        if CLASSES[self.peek() as usize] & GAP != 0 {
            self.skip_gap();
        }
    }

    #[inline(never)]
    fn skip_gap(&mut self) {
        match *self.ahead() {
            [b'\n', b' ', b' ', next] if !may_begin_gap(next) => self.at += 3,
            _ => self.skip_long_gap(),
        }
    }

    #[inline(never)]
    #[cfg_attr(hot_paths, optimize(speed))]
    fn skip_long_gap(&mut self) {
        let mut at = self.at;
        loop {
            match self.byte(at) {
                b' ' if self.chunk(at) == Some(b"        ") => at += 8,
                b' ' | b'\t'..=b'\r' => at += 1,
                b';' => at = self.line_end(at),
                b'/' if self.byte(at + 1) == b'*' => match self.text.as_bytes()[at + 2..].find("*/") {
                    Some(len) => at += len + 4,
                    None => break,
                },
                0xC2.. => match self.text[at..].chars().next().filter(|&character| is_blank(character)) {
                    Some(blank) => at += blank.len_utf8(),
                    None => break,
                },
                _ => break,
            }
        }
        self.at = at;
    }

    /// The offset of the next line feed, or of the end.
    #[inline]
    pub fn line_end(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[from..]).map_or(self.text.len(), |len| from + len)
    }

    /// Whether a line ended since the previous token.
    pub fn is_on_new_line(&self) -> bool {
        self.text.as_bytes()[self.last..self.at].contains(&b'\n')
    }

    /// Steps over one byte of punctuation.
    #[inline(always)]
    pub fn bump(&mut self) {
        self.move_to(self.at + 1);
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.bump();
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Parsed {
        if self.eat(byte) { Ok(()) } else { self.lacks(byte) }
    }

    #[cold]
    fn lacks(&self, byte: u8) -> Parsed {
        self.expected(format_args!("`{}`", byte as char))
    }

    #[inline(always)]
    fn run_end(&self, at: usize, class: u8) -> usize {
        match self.chunk(at).map(|chunk| run_length(chunk, class)) {
            Some(len @ ..16) => at + len,
            _ => self.long_run_end(at, class),
        }
    }

    #[inline(never)]
    #[cfg_attr(hot_paths, optimize(speed))]
    fn long_run_end(&self, mut at: usize, class: u8) -> usize {
        while self.chunk(at).is_some_and(|chunk| run_length(chunk, class) == 16) {
            at += 16;
        }
        if let Some(chunk) = self.chunk(at) {
            return at + run_length(chunk, class);
        }
        while CLASSES[self.byte(at) as usize] & class != 0 {
            at += 1;
        }
        at
    }

    #[inline(always)]
    pub fn name_end(&self, from: usize) -> usize {
        self.run_end(from, NAME)
    }

    /// The keyword that is next, without taking it. It is empty if something else is.
    #[inline(always)]
    pub fn word(&self) -> &'a str {
        &self.text[self.at..self.run_end(self.at, WORD)]
    }

    /// Takes the word that [`Self::word`] gave.
    #[inline(always)]
    pub fn skip(&mut self, word: &str) {
        self.move_to(self.at + word.len());
    }

    #[inline(always)]
    pub fn sees(&self, word: &str) -> bool {
        self.rest().starts_with(word.as_bytes()) && CLASSES[self.byte(self.at + word.len()) as usize] & WORD == 0
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.sees(word);
        if found {
            self.skip(word);
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Parsed {
        if self.eat_word(word) { Ok(()) } else { self.expected(format_args!("`{word}`")) }
    }

    /// Takes the next word if it is one of an enum's.
    pub fn keyword<T: std::str::FromStr>(&mut self) -> Option<T> {
        let word = self.word();
        word.parse().ok().inspect(|_| self.skip(word))
    }

    /// The digits from an offset on, as a number that wraps past 19 of them, and where they end.
    #[inline(always)]
    pub fn digits(&self, mut at: usize) -> (u64, usize) {
        let mut number = 0_u64;
        while let digit @ 0..=9 = self.byte(at).wrapping_sub(b'0') {
            number = number.wrapping_mul(10).wrapping_add(u64::from(digit));
            at += 1;
        }
        (number, at)
    }

    /// An unsigned decimal number.
    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        let (number, end) = self.digits(self.at);
        let number = match end - self.at {
            0 => return self.expected("a number"),
            1..=19 => Some(number),
            _ => self.text[self.at..end].parse().ok(),
        };
        match number.and_then(|number| T::try_from(number).ok()) {
            Some(number) => {
                self.move_to(end);
                Ok(number)
            }
            None => fail(self.token(), "this number is too large"),
        }
    }

    /// Just past the quote that closes the string that opens at `open`.
    pub fn string_end(&self, open: usize) -> Option<usize> {
        Some(open + 2 + memchr::memchr(b'"', &self.text.as_bytes()[open + 1..])?)
    }

    pub fn string(&mut self) -> Parsed<Cow<'a, [u8]>> {
        if self.peek() != b'"' {
            return self.expected("a string in quotes");
        }
        let (open, rest) = (self.at, &self.rest()[1..]);
        if let Some(len) = memchr::memchr2(b'"', b'\\', rest).filter(|&len| rest[len] == b'"') {
            self.move_to(open + len + 2);
            return Ok(Cow::Borrowed(&rest[..len]));
        }
        let Some(end) = self.string_end(open) else {
            return fail(Span::at(open as u32), "this string has no closing quote");
        };
        self.move_to(end);
        Ok(crate::ir::unescape(&self.text.as_bytes()[open + 1..end - 1]))
    }

    /// A name, with the sigil that the cursor is on.
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn name(&mut self) -> Parsed<Name<'a>> {
        let start = self.at + 1;
        if self.byte(start) == b'"' {
            self.at = start;
            return Ok(Name { text: self.string()?, numbered: false });
        }
        let text = &self.text.as_bytes()[start..self.name_end(start)];
        if text.is_empty() {
            return fail(self.token(), format!("expected a name after `{}`", self.peek() as char));
        }
        self.move_to(start + text.len());
        Ok(Name { text: Cow::Borrowed(text), numbered: text.iter().all(u8::is_ascii_digit) })
    }

    /// Steps over a bracket and all that it encloses.
    pub fn skip_group(&mut self) -> Parsed {
        let (open, mut depth) = (self.token(), 0_usize);
        loop {
            match self.peek() {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ if self.is_done() => return fail(open, "this bracket is never closed"),
                _ => {}
            }
            self.skip_token();
            if depth == 0 {
                return Ok(());
            }
        }
    }

    pub fn skip_token(&mut self) {
        self.move_to(self.token().end as usize);
    }

    /// The span of the next token.
    pub fn token(&self) -> Span {
        let body = self.at + usize::from(matches!(self.peek(), b'%' | b'@' | b'!' | b'#'));
        let end = match self.byte(body) {
            b'"' => self.string_end(body).unwrap_or_else(|| self.line_end(body)),
            _ => self.name_end(body).max(self.text.ceil_char_boundary((self.at + 1).min(self.text.len()))),
        };
        Span::new(self.at, end)
    }

    /// From `start` to the end of the previous token.
    pub fn since(&self, start: usize) -> Span {
        Span::new(start, self.last.max(start))
    }

    /// The text of a span, short enough for a message.
    pub fn excerpt(&self, span: Span) -> String {
        let text = &self.text[span.range()];
        let shown = text[..text.floor_char_boundary(60)].lines().next().unwrap_or_default();
        if shown.len() < text.len() { format!("{shown}…") } else { shown.to_owned() }
    }

    #[cold]
    pub fn expected<T>(&self, what: impl fmt::Display) -> Parsed<T> {
        // What is missing belongs on the line that stopped short, not on the one after it.
        if self.is_done() || self.is_on_new_line() {
            let end = Span::new(self.text.floor_char_boundary(self.last.saturating_sub(1)), self.last);
            return fail(end, format!("expected {what}, but the line ends here"));
        }
        self.unexpected(what)
    }

    /// As [`Self::expected`], where a new line may begin.
    #[cold]
    pub fn unexpected<T>(&self, what: impl fmt::Display) -> Parsed<T> {
        fail(self.token(), self.mismatch(what))
    }

    /// Says that the next token is not `what`.
    pub fn mismatch(&self, what: impl fmt::Display) -> String {
        match self.excerpt(self.token()) {
            found if found.starts_with(['“', '”']) => {
                format!("expected {what}, found `{found}`; write straight quotes")
            }
            found if found.starts_with('\x1B') => {
                format!("expected {what}, found a terminal's colour code; save the text without colours")
            }
            found => format!("expected {what}, found `{found}`"),
        }
    }
}

/// How many of the bytes, from the first on, are of the class [`WORD`] or [`NAME`]. Testing all at once spares the
/// mispredicted branch that would end a loop over them.
#[inline(always)]
fn run_length(chunk: &[u8; 16], class: u8) -> usize {
    let bytes = u8x16::from(*chunk);
    let is = |byte| bytes.simd_eq(u8x16::splat(byte));
    let within = |bytes: u8x16, first: u8, last: u8| {
        let offsets = bytes - u8x16::splat(first);
        offsets.min(u8x16::splat(last - first)).simd_eq(offsets)
    };
    let word = within(bytes | u8x16::splat(b' '), b'a', b'z') | within(bytes, b'0', b'9') | is(b'_');
    let members = if class == NAME { word | within(bytes, b'-', b'.') | is(b'$') } else { word };
    members.to_bitmask().trailing_ones() as usize
}

/// Text to be kept as written, on one line with plain spaces, and without the `metadata` keywords of before LLVM 3.6.
pub fn tidy(text: &str) -> String {
    let (mut cursor, mut tidied) = (Cursor::new(text, 0), String::with_capacity(text.len()));
    while !cursor.is_done() {
        let token = &text[cursor.token().range()];
        cursor.skip(token);
        if token != "metadata" {
            tidied.push_str(token);
            if cursor.at > cursor.last && !cursor.is_done() {
                tidied.push(' ');
            }
        }
    }
    tidied
}
