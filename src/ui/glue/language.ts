// Highlighting for LLVM IR. It needs no state between lines, so only the visible ones are ever read.

import { RangeSetBuilder, StateEffect } from "@codemirror/state";
import { Decoration, type DecorationSet, type EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";

const NAME = String.raw`(?:"[^"]*"|[-\w$.]+)`;
const OPCODES = `define declare attributes ret br switch indirectbr invoke callbr resume unreachable fneg f?add f?sub
  f?mul [usf]div [usf]rem shl [la]shr and x?or (?:extract|insert)(?:element|value) shufflevector alloca load store
  fence cmpxchg atomicrmw getelementptr (?:fp)?trunc [zs]ext fpext fpto[us]i [us]itofp ptrto(?:int|addr) inttoptr
  (?:bit|addrspace)cast [if]cmp phi select freeze call va_arg landingpad`;

/** In the order in which they are tried. */
const TOKENS = {
  comment: ";.*",
  label: `^${NAME}:`,
  local: `%${NAME}`,
  global: `[@$]${NAME}`,
  meta: String.raw`[!#][-\w$.]+`,
  string: String.raw`(?:\bc)?"[^"]*"`,
  opcode: String.raw`\b(?:${OPCODES.split(/\s+/).join("|")})\b`,
  type: String.raw`\b(?:i\d+|ptr|void|half|b?float|double|x86_fp80|fp128|label|metadata|token)\b`,
  number: String.raw`-?\b(?:0x[\dA-Za-z]+|\d+(?:\.\d*(?:e[-+]?\d+)?)?|true|false|null|undef|poison|zeroinitializer)\b`,
};

/** Tables of data have thousands of tokens on a line, and each would be an element. */
const MOST_TOKENS = 80;
/** Colours triple the cost of drawing a text, so a long one shows without them until it is compiled, or this long. */
const [LONG_TEXT, PLAIN_MS] = [100_000, 1000];

/** A local has no colour. It is matched so that no part of its name gets one. */
const marks = Object.keys(TOKENS).map((kind) =>
  kind === "local" ? null : Decoration.mark({ class: `token-${kind}` }),
);
const groups = Object.values(TOKENS).map((pattern) => `(${pattern})`);
const token = new RegExp(groups.join("|"), "g");

function tokensOf({ viewport, state: { doc } }: EditorView): DecorationSet {
  const tokens = new RangeSetBuilder<Decoration>();
  for (let number = doc.lineAt(viewport.from).number; number <= doc.lineAt(viewport.to).number; number++) {
    const { from, text } = doc.line(number);
    for (const match of text.matchAll(token).take(MOST_TOKENS)) {
      const mark = marks.find((_, index) => match[index + 1] !== undefined);
      if (mark) tokens.add(from + match.index, from + match.index + match[0].length, mark);
    }
  }
  return tokens.finish();
}

const colour = StateEffect.define();

class Highlighter {
  tokens = Decoration.none;
  /** Set while the text is plain. */
  timer: number | undefined;

  update({ view, changes, docChanged, viewportChanged, transactions }: ViewUpdate): void {
    let inserted = 0;
    changes.iterChangedRanges((_from, _to, from, to) => (inserted += to - from));
    if (inserted > LONG_TEXT) {
      window.clearTimeout(this.timer);
      this.timer = window.setTimeout(() => showColours(view), PLAIN_MS);
      this.tokens = Decoration.none;
    } else if (transactions.some(({ effects }) => effects.some((effect) => effect.is(colour)))) {
      window.clearTimeout(this.timer);
      [this.timer, this.tokens] = [undefined, tokensOf(view)];
    } else if (this.timer === undefined && (docChanged || viewportChanged)) {
      this.tokens = tokensOf(view);
    }
  }
}

export const highlighting = ViewPlugin.fromClass(Highlighter, { decorations: (plugin) => plugin.tokens });

export function showColours(view: EditorView): void {
  if (view.plugin(highlighting)?.timer !== undefined) view.dispatch({ effects: colour.of(null) });
}
