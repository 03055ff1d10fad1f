// The editor with all that surrounds its text, as one object for the app.

import { Editor, type Problem } from "./editor.ts";
import { encode, type Send } from "./events.ts";
import { watchFiles } from "./files.ts";
import type { Mark } from "./gutter.ts";
import { Keeper } from "./keeper.ts";
import { watchKeys } from "./keys.ts";
import { Lights } from "./lights.ts";
import { watchSplitters } from "./splitters.ts";

export class Workspace {
  private readonly editor: Editor;
  private readonly keeper: Keeper;

  constructor(parent: Element, send: Send, inputLimit: number) {
    const lights = new Lights();
    this.editor = new Editor(parent, send, {
      edited: (replacedAll) => this.keeper.edited(replacedAll),
      selected: (lines) => lights.select(lines),
    });
    this.keeper = new Keeper(this.editor, send);
    lights.watch(this.editor);
    watchFiles(send, inputLimit);
    watchKeys();
    watchSplitters();
    // On a phone the panes are one column, and what a counter or a mark opens would be out of view.
    addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.closest(".counter, .mark, .function button")) {
        document.querySelector(".explanation")?.scrollIntoView({ block: "nearest" });
      }
    });

    const open = (address: string) => new URL(address).hash && send({ Open: "" }, encode(address));
    // By the time of the event, a delayed change of the address may have replaced the link.
    addEventListener("hashchange", ({ newURL }) => open(newURL));
    void this.keeper.resume().then((resumed) => {
      if (!resumed) location.hash ? open(location.href) : send("NothingToRestore");
    });
  }

  loadExample(text: string): void {
    this.keeper.load(text);
  }

  loadOpened(bytes: Uint8Array, fileName: string): void {
    this.keeper.load(new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes), fileName);
  }

  /** The whole text, for a new worker. */
  bytes(): Uint8Array {
    return encode(this.editor.snapshot()());
  }

  annotate(problems: Problem[], marks: Mark[]): void {
    this.editor.afterPaint(() => this.editor.annotate(problems, marks));
  }

  reveal(line: number): void {
    this.editor.afterPaint(() => this.editor.reveal(line));
  }

  remember(setup: unknown): void {
    this.keeper.remember(setup);
  }

  listDrafts(): void {
    void this.keeper.list();
  }

  openDraft(id: string): void {
    void this.keeper.open(id);
  }

  deleteDraft(id: string): void {
    void this.keeper.delete(id);
  }
}
