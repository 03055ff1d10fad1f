// Keeps the address equal to the case, or else empty. It is never left stale.

/** Browsers ignore or refuse more than about ten changes of the history a second. */
const CHANGES = 80;
const WINDOW_MS = 10_000;
const SLOW_MS = 600;
/** A new link usually comes within this time, and clearing the old one first would make the address flicker. */
const GRACE_MS = 150;
/** A change of the history keeps the browser busy for milliseconds, so the panes are drawn first. */
const FRAME_MS = 17;

let timer: number | undefined;
let changes: number[] = [];

/** An empty fragment clears the address. `undefined` says that the next one is still being made. */
export function setAddress(fragment: string | undefined): void {
  window.clearTimeout(timer);
  const now = performance.now();
  changes = changes.filter((time) => now - time < WINDOW_MS);
  const throttled = changes.length < CHANGES ? 0 : (changes.at(-1) ?? now) + SLOW_MS - now;
  timer = window.setTimeout(write, Math.max(throttled, fragment === undefined ? GRACE_MS : FRAME_MS), fragment ?? "");
}

function write(fragment: string): void {
  if (location.hash.slice(1) === fragment) return;
  changes.push(performance.now());
  history.replaceState(null, "", location.pathname + location.search + (fragment && `#${fragment}`));
}

/** Without its fragment. */
export function pageAddress(): string {
  return location.href.replace(/#.*/s, "");
}
