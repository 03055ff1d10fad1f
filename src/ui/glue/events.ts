// What the glue tells the app: `Event` in src/ui/bridge.rs, as serde spells it. Lines count from 1.

export type AppEvent =
  /** The payload replaces the whole text. */
  | "Replaced"
  /** The editor now has the text that the worker opened. */
  | "Adopted"
  /** The payload replaces these lines. */
  | { Edited: Lines }
  /** It was the user who replaced the whole text. */
  | "Pasted"
  | { Cursor: number }
  | { Scrolled: Lines }
  /** A mark of this kind was clicked, on the cursor's line. */
  | { Marked: string }
  /** The payload is a file or a link, for the worker to open. */
  | { Open: string }
  /** A draft is back in the editor, and this goes with it. */
  | { Restored: unknown }
  | "NothingToRestore"
  | { Drafts: DraftLabel[] }
  | { Notice: string };

export interface Lines {
  first: number;
  last: number;
}

export interface DraftLabel {
  id: string;
  title: string;
  about: string;
}

export type Send = (event: AppEvent, payload?: Uint8Array) => void;

export const encode = (text: string): Uint8Array => new TextEncoder().encode(text);
