// Sees to it that the editor's text is never lost: which draft it belongs to, when it is saved, and what a load brings back.

import { claim, type Draft, Drafts } from "./drafts.ts";
import type { Editor } from "./editor.ts";
import type { Send } from "./events.ts";
import { recall, retain } from "./web-storage.ts";

/** A longer text takes long enough to store that it waits for a pause in typing, and fits no session storage. */
const SMALL_TEXT = 1 << 20;
const [SMALL_DELAY_MS, LARGE_DELAY_MS] = [100, 1000];
const TAB_KEY = "backlit-tab";

/** What a tab leaves for its own reload. It is newer than the address and the drafts, which are written with a delay. */
interface Tab {
  fragment: string;
  id: string | undefined;
  text: string | undefined;
  setup: unknown;
}

export class Keeper {
  private readonly drafts = new Drafts(() => this.refused());
  /** The draft that has the editor's text. An untouched example has none. */
  private id: string | undefined;
  /** Set while this tab alone may write that draft. Otherwise an edit starts a new one. */
  private release: (() => void) | undefined;
  private fileName = "";
  private setup: unknown;
  /** Gives the text that is still to be saved. */
  private unsaved: (() => string) | undefined;
  private timer: number | undefined;
  private wasRefused = false;

  constructor(
    private readonly editor: Editor,
    private readonly send: Send,
  ) {
    addEventListener("pagehide", () => this.leave());
    document.addEventListener("visibilitychange", () => void this.save());
    addEventListener("beforeunload", (event) => {
      const fitsTab = this.leave() && editor.length <= SMALL_TEXT;
      const isSafe = this.drafts.areAllStored || fitsTab || location.hash !== "";
      if (!isSafe) event.preventDefault();
    });
  }

  /** Brings back this tab's text after a reload or, if the address has no case, the newest draft. */
  async resume(): Promise<boolean> {
    const tab: Tab | null = JSON.parse(recall("sessionStorage", TAB_KEY) ?? "null");
    const listed = this.list();
    // A reload takes the address as it was when it began, and the page may have written a newer one before it left.
    const [visit] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
    if (tab && (visit?.type === "reload" || tab.fragment === location.hash)) {
      const stored = tab.id && (await this.drafts.text(tab.id));
      const text = tab.text ?? stored;
      if (text) {
        await this.restore(tab.id, text, tab.setup);
        if (tab.id && text !== stored) this.edited(false);
        return true;
      }
    }
    const newest = location.hash ? undefined : (await listed)[0];
    return newest !== undefined && (await this.open(newest.id));
  }

  async open(id: string): Promise<boolean> {
    await this.save();
    const [text, drafts] = await Promise.all([this.drafts.text(id), this.drafts.list()]);
    if (text !== undefined) await this.restore(id, text, drafts.find((draft) => draft.id === id)?.setup);
    return text !== undefined;
  }

  /** Shows another text. What the worker opened has a `fileName`, perhaps empty, and is a draft though not edited. */
  load(text: string, fileName?: string): void {
    this.detach();
    this.editor.load(text, fileName !== undefined);
    this.fileName = fileName ?? "";
    if (fileName !== undefined) this.edited(false);
  }

  edited(replacedAll: boolean): void {
    if (replacedAll) this.detach();
    this.unsaved = this.editor.snapshot();
    this.saveSoon();
  }

  remember(setup: unknown): void {
    this.setup = setup;
    if (this.release) this.saveSoon();
  }

  async delete(id: string): Promise<void> {
    if (id === this.id) this.detach();
    await this.drafts.delete(id);
    await this.list();
  }

  /** Tells the app of the drafts, which other tabs may have changed. */
  async list(): Promise<Draft[]> {
    const drafts = await this.drafts.list();
    const label = ({ id, title, time, length }: Draft) => {
      const when = new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
      return { id, title, about: `${when} · ${Math.ceil(length / 1000).toLocaleString()} kB` };
    };
    this.send({ Drafts: drafts.map(label) });
    return drafts;
  }

  private async restore(id: string | undefined, text: string, setup: unknown): Promise<void> {
    this.detach();
    const release = id ? await claim(id) : undefined;
    this.load(text);
    [this.id, this.release] = [id, release];
    this.send({ Restored: setup ?? null });
  }

  /** Saves the current draft and lets go of it. */
  private detach(): void {
    void this.save();
    this.release?.();
    [this.id, this.release, this.fileName] = [undefined, undefined, ""];
  }

  private saveSoon(): void {
    window.clearTimeout(this.timer);
    const delay = this.editor.length > SMALL_TEXT ? LARGE_DELAY_MS : SMALL_DELAY_MS;
    this.timer = window.setTimeout(() => this.save(), delay);
  }

  private async save(): Promise<void> {
    if (this.timer === undefined) return;
    window.clearTimeout(this.timer);
    const [text, setup] = [this.unsaved?.(), this.setup];
    [this.timer, this.unsaved] = [undefined, undefined];
    if (text === undefined) {
      const id = this.id;
      const draft = (await this.drafts.list()).find((draft) => draft.id === id);
      if (draft) await this.drafts.save({ ...draft, setup });
    } else if (text.trim()) {
      const isNew = !this.release;
      const id = (!isNew && this.id) || this.startDraft();
      const title = this.fileName || (/^define [^@\n]*(@[^(\n]{1,80})/m.exec(text)?.[1] ?? text.trim().slice(0, 40));
      await this.drafts.save({ id, title, time: Date.now(), length: text.length, setup }, text);
      if (isNew) await this.dropCopies(id, text);
    }
  }

  private startDraft(): string {
    const id = crypto.getRandomValues(new BigUint64Array(1)).join();
    const claimed = claim(id);
    [this.id, this.release] = [id, () => void claimed.then((release) => release?.())];
    return id;
  }

  /** Opening the same link or file again would otherwise fill the list. */
  private async dropCopies(id: string, text: string): Promise<void> {
    for (const other of await this.drafts.list()) {
      const isCopy = other.id !== id && other.length === text.length && (await this.drafts.text(other.id)) === text;
      const release = isCopy && (await claim(other.id));
      if (release) await this.drafts.delete(other.id).finally(release);
    }
  }

  private leave(): boolean {
    void this.save();
    const text = this.editor.length <= SMALL_TEXT ? this.editor.snapshot()() : undefined;
    const tab: Tab = { fragment: location.hash, id: this.id, text, setup: this.setup };
    return retain("sessionStorage", TAB_KEY, JSON.stringify(tab));
  }

  private refused(): void {
    const Notice =
      "This browser refuses storage, so drafts last only while this tab is open. Keep the link or a case file.";
    if (!this.wasRefused) this.send({ Notice });
    this.wasRefused = true;
  }
}
