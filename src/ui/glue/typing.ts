// Inserts plain keys directly. Otherwise the browser edits and lays out the lines first, and CodeMirror then looks for
// the difference, at times in the whole text. Input methods and on-screen keyboards need the browser's own editing.

import { EditorView } from "@codemirror/view";

const PLAIN = /^[\n -~]+$/;
const touchScreen = matchMedia("(pointer: coarse)");

export const plainTyping = EditorView.domEventHandlers({
  beforeinput(event, view) {
    const text = event.data ?? "";
    const isPlain = event.inputType === "insertText" && event.cancelable && !event.isComposing && PLAIN.test(text);
    if (!isPlain || touchScreen.matches || !knowsSelection(view)) return false;
    view.dispatch(view.state.replaceSelection(text), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** The browser's selection may have moved since the editor last heard of it. */
function knowsSelection(view: EditorView): boolean {
  const [found, { anchor, head }] = [getSelection(), view.state.selection.main];
  if (!found?.anchorNode || !found.focusNode) return false;
  const isAnchored = view.posAtDOM(found.anchorNode, found.anchorOffset) === anchor;
  return isAnchored && view.posAtDOM(found.focusNode, found.focusOffset) === head;
}
