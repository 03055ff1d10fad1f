// All that the app imports. src/ui/bridge.rs declares the same on the Rust side.

export { pageAddress, setAddress } from "./address.ts";
export { chooseFile, copy, download } from "./files.ts";
export { toggleTheme } from "./theme.ts";
export { Workspace } from "./workspace.ts";

/** A file of the same release. */
export function assetAddress(name: string): string {
  return new URL(name, import.meta.url).href;
}
export { setStatus } from "./status.ts";
