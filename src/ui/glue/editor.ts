// CodeMirror, spoken to in lines. It counts UTF-16 units where the compiler counts bytes, and lines mean the same to both.

import { history, historyKeymap, insertNewlineKeepIndent, isolateHistory, standardKeymap } from "@codemirror/commands";
import { type Diagnostic, linter, nextDiagnostic, setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, Text, Transaction } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
  type ViewUpdate,
} from "@codemirror/view";
import { encode, type Lines, type Send } from "./events.ts";
import { hasMarks, lightLines, type Mark, marks, showMarks } from "./gutter.ts";
import { highlighting, showColours } from "./language.ts";
import { plainTyping } from "./typing.ts";

/** `Problem` in src/view/page/frame.rs. Columns are UTF-16 units, from 0. */
export interface Problem {
  severity: "error" | "warning" | "note";
  line: number;
  from: number;
  to: number;
  message: string;
}

export interface Listener {
  /** The user changed the text. */
  edited(replacedAll: boolean): void;
  selected(lines: Lines | undefined): void;
}

/** More lines than a screen has. */
const SCREEN_LINES = 100;

const loading = Annotation.define<boolean>();
/** On a change whose text the compiler has been sent. */
const sent = Annotation.define<boolean>();

/** CodeMirror's own pattern for line ends takes several times as long as a plain split. */
const toLines = (text: string): Text => Text.of(text.split(text.includes("\r") ? /\r\n?|\n/ : "\n"));

export class Editor {
  private readonly view: EditorView;
  private hasProblems = false;

  constructor(
    parent: Element,
    private readonly send: Send,
    private readonly listener: Listener,
  ) {
    const openMark = (line: number, kind: string) => {
      this.goTo(line);
      send({ Marked: kind });
    };
    this.view = new EditorView({
      parent,
      extensions: [
        lineNumbers(),
        marks(openMark),
        highlighting,
        highlightActiveLine(),
        highlightSpecialChars(),
        plainTyping,
        // Otherwise the first diagnostic would add it, and have every style computed again.
        linter(null),
        history(),
        search({ top: true }),
        keymap.of([
          // The standard Enter needs a syntax tree, which the page is bundled without.
          { key: "Enter", run: insertNewlineKeepIndent, shift: insertNewlineKeepIndent },
          ...standardKeymap,
          ...historyKeymap,
          ...searchKeymap,
          { key: "F8", run: nextDiagnostic },
        ]),
        placeholder("Paste LLVM IR here, or drop a file."),
        EditorView.contentAttributes.of({ "aria-label": "LLVM IR", tabindex: "0" }),
        EditorView.domEventHandlers({
          paste: (event) => this.pasted(event),
        }),
        EditorView.updateListener.of((update) => this.updated(update)),
      ],
    });
  }

  /** The text as it is now. It is joined into one string only when asked for. */
  snapshot(): () => string {
    const { doc } = this.view.state;
    return () => doc.toString();
  }

  get length(): number {
    return this.view.state.doc.length;
  }

  /** Replaces the text, as one step that can be undone. */
  load(text: string, isFromWorker: boolean): void {
    if (isFromWorker) this.send("Adopted");
    else this.send("Replaced", encode(text));
    const insert = toLines(text);
    // The first function is about to be shown, and the data above it has the lines that take longest to draw.
    const first = text.indexOf("\ndefine ") + 1;
    const isFar = isFromWorker && insert.lineAt(first).number > SCREEN_LINES;
    this.view.dispatch({
      changes: { from: 0, to: this.length, insert },
      selection: { anchor: 0 },
      effects: [
        showMarks([]),
        lightLines([]),
        isFar ? this.scrollTo(first) : EditorView.scrollIntoView(0, { y: "start" }),
      ],
      annotations: [loading.of(true), isolateHistory.of("full"), Transaction.addToHistory.of(this.length > 0)],
    });
    this.listener.selected(undefined);
  }

  /** Drawing the editor's lines again takes long, so the answer goes first. An edit meanwhile brings a newer one. */
  afterPaint(work: () => void): void {
    const { doc } = this.view.state;
    requestAnimationFrame(() => setTimeout(() => doc === this.view.state.doc && work()));
  }

  /** Puts the cursor on a line. */
  goTo(line: number): void {
    this.view.dispatch({ selection: { anchor: this.line(line).from } });
    this.reveal(line);
  }

  /** Scrolls to a line, unless it is in view. */
  reveal(line: number): void {
    const { from } = this.line(line);
    const { top, bottom } = this.view.lineBlockAt(from);
    const { scrollTop, clientHeight } = this.view.scrollDOM;
    if (top >= scrollTop && bottom <= scrollTop + clientHeight) return;
    this.view.dispatch({ effects: this.scrollTo(from) });
  }

  lineAt(event: MouseEvent): number | undefined {
    if (!this.view.scrollDOM.contains(event.target as Node)) return undefined;
    const height = event.clientY - this.view.documentTop;
    const block = this.view.lineBlockAtHeight(height);
    return height <= block.bottom ? this.view.state.doc.lineAt(block.from).number : undefined;
  }

  light(lines: number[]): void {
    this.view.dispatch({ effects: lightLines(lines) });
  }

  annotate(problems: Problem[], found: Mark[]): void {
    showColours(this.view);
    const diagnostics = problems.map(({ severity, line, from, to, message }): Diagnostic => {
      const range = this.line(line);
      const at = (column: number) => Math.min(range.from + column, range.to);
      return { from: at(from), to: at(to), severity: severity === "note" ? "info" : severity, message };
    });
    if (!this.hasProblems && problems.length === 0 && hasMarks(this.view.state, found)) return;
    const lint = this.hasProblems || problems.length > 0 ? setDiagnostics(this.view.state, diagnostics) : {};
    this.hasProblems = problems.length > 0;
    this.view.dispatch(lint, { effects: showMarks(found) });
  }

  private scrollTo(position: number) {
    return EditorView.scrollIntoView(position, { y: "start", yMargin: this.view.scrollDOM.clientHeight / 4 });
  }

  /** A paste over the whole text reaches the compiler first, which then works while the editor takes it in. */
  private pasted({ clipboardData }: ClipboardEvent): boolean {
    const [text, { from, to }] = [clipboardData?.getData("text/plain"), this.view.state.selection.main];
    if (!text || to - from < this.length) return false;
    this.send("Replaced", encode(text));
    // The app hears of events in a microtask.
    queueMicrotask(() => {
      const paste = { userEvent: "input.paste", scrollIntoView: true, annotations: sent.of(true) };
      this.view.dispatch(this.view.state.replaceSelection(toLines(text)), paste);
    });
    return true;
  }

  private line(number: number) {
    const { doc } = this.view.state;
    return doc.line(Math.max(1, Math.min(number, doc.lines)));
  }

  private updated(update: ViewUpdate): void {
    const { doc, selection } = update.state;
    const lines = ({ from, to }: { from: number; to: number }) => ({
      first: doc.lineAt(from).number,
      last: doc.lineAt(to).number,
    });
    if (!update.transactions.some((transaction) => transaction.annotation(loading))) {
      if (update.docChanged) this.reportEdit(update);
      if (update.docChanged || update.selectionSet) {
        this.send({ Cursor: doc.lineAt(selection.main.head).number });
        this.listener.selected(lines(selection.main));
      }
    }
    if (update.viewportChanged) this.send({ Scrolled: lines(update.view.viewport) });
  }

  /** Sends only the lines from the first change to the last, as a module may have a million others. */
  private reportEdit({ changes, startState, state, transactions }: ViewUpdate): void {
    const before = startState.doc;
    let [from, to] = [before.length, 0];
    changes.iterChangedRanges((start, end) => {
      [from, to] = [Math.min(from, start), end];
    });
    const [first, last] = [before.lineAt(from), before.lineAt(to)];
    const replacedAll = from === 0 && to === before.length;
    if (!transactions.some((transaction) => transaction.annotation(sent))) {
      const text = state.doc.sliceString(first.from, last.to + state.doc.length - before.length);
      this.send(replacedAll ? "Replaced" : { Edited: { first: first.number, last: last.number } }, encode(text));
    }
    if (replacedAll) this.send("Pasted");
    this.listener.edited(replacedAll);
  }
}
