// Says whether the page is ready, busy or stopped. Most answers come at once, so the signs of waiting show only after
// a moment, and until then no style changes at all.

const PATIENCE_MS = 250;

let timer: number | undefined;

export function setStatus(status: string): void {
  const { dataset, classList } = document.body;
  if (dataset.state === status) return;
  dataset.state = status;
  window.clearTimeout(timer);
  classList.toggle("waiting", false);
  if (status === "busy") timer = window.setTimeout(() => classList.add("waiting"), PATIENCE_MS);
}
