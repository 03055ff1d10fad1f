// The gutter's marks for misses, divisions and loops, and the lines that are lit from another pane.

import { type EditorState, RangeSet, type RangeValue, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter } from "@codemirror/view";

/** `Mark` in src/view/page/frame.rs. */
export interface Mark {
  line: number;
  kind: "miss" | "division" | "loop";
  about: string;
}

const GLYPHS = { miss: "▲", division: "÷", loop: "↻" };

class Glyph extends GutterMarker {
  constructor(readonly mark: Mark) {
    super();
  }

  override eq({ mark }: Glyph): boolean {
    return mark.kind === this.mark.kind && mark.about === this.mark.about;
  }

  override toDOM(): Node {
    const glyph = document.createElement("span");
    glyph.className = `mark mark-${this.mark.kind}`;
    glyph.dataset.mark = this.mark.kind;
    glyph.textContent = GLYPHS[this.mark.kind];
    glyph.title = this.mark.about;
    return glyph;
  }
}

/** Values on lines, which follow edits until the next effect replaces them all. */
function onLines<T extends RangeValue>() {
  const replace = StateEffect.define<[line: number, value: T][]>();
  const place = ({ doc }: EditorState, values: [number, T][]) => {
    const ranges = values.flatMap(([line, value]) => (line <= doc.lines ? value.range(doc.line(line).from) : []));
    return RangeSet.of(ranges, true);
  };
  const field = StateField.define<RangeSet<T>>({
    create: () => RangeSet.empty,
    update(values, { effects, changes, state }) {
      const effect = effects.find((effect) => effect.is(replace));
      return effect ? place(state, effect.value) : values.map(changes);
    },
  });
  return { replace, place, field };
}

const glyphs = onLines<Glyph>();
const lit = onLines<Decoration>();
const litLine = Decoration.line({ class: "lit" });

const asGlyphs = (marks: Mark[]) => marks.map((mark): [number, Glyph] => [mark.line, new Glyph(mark)]);

export const showMarks = (marks: Mark[]) => glyphs.replace.of(asGlyphs(marks));
export const hasMarks = (state: EditorState, marks: Mark[]) =>
  RangeSet.eq([state.field(glyphs.field)], [glyphs.place(state, asGlyphs(marks))]);
export const lightLines = (lines: number[]) => lit.replace.of(lines.map((line) => [line, litLine]));

export function marks(open: (line: number, kind: string) => void) {
  const click = (view: EditorView, line: { from: number }, { target }: Event) => {
    const kind = (target as HTMLElement).dataset.mark;
    if (kind) open(view.state.doc.lineAt(line.from).number, kind);
    return kind !== undefined;
  };
  return [
    glyphs.field,
    lit.field,
    EditorView.decorations.from(lit.field),
    gutter({ class: "marks", markers: (view) => view.state.field(glyphs.field), domEventHandlers: { click } }),
  ];
}
