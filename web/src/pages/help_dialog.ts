import { button, element } from "../dom";
import { changeRoute, currentRoute } from "../route";

const KEYS = [
  ["[ ]", "The stage before or after"],
  ["Space K", "Pause or play"],
  [", .", "A file's frame before or after"],
  ["C", "Compare two stages"],
  ["M", "Show or hide the marks"],
  ["R", "Set the region of interest, as Shift and a drag does"],
  ["S", "Save a snapshot"],
  ["P", "Go to the picture"],
  ["+ − 0", "Zoom the picture, as the wheel and a pinch do"],
  ["← ↑ → ↓", "Move or turn the picture, as a drag does"],
  ["Ctrl+Z", "Undo the last change, or with Shift redo it"],
  ["Ctrl+S", "Save the stream's settings"],
  ["Esc", "Back to all streams"],
  ["F", "Filter the streams or the events"],
  ["L", "Show all streams as a list, or as pictures"],
  ["E", "Show the recent events"],
] as const;

function keyRows(keys: readonly (readonly [string, string])[]): HTMLElement[] {
  return keys.flatMap(([names, meaning]) => [
    element("dt", {}, ...names.split(" ").map((key) => element("kbd", {}, key))),
    element("dd", {}, meaning),
  ]);
}

/** The keys, and the one setting. */
export class HelpDialog {
  readonly root = element("dialog", { ariaLabel: "Help" });
  private readonly keys = element("dl", {}, ...keyRows(KEYS));
  private readonly full = element("input", { type: "checkbox" });

  constructor() {
    const close = button("Close", () => this.root.close(), { icon: "close", className: "bare" });
    this.full.onchange = () => changeRoute({ quality: this.full.checked ? "full" : undefined });
    this.root.append(
      element("header", {}, element("h2", {}, "Keys"), close),
      this.keys,
      element("label", {}, this.full, "Full quality, even if a slow link makes pictures late"),
    );
  }

  open(): void {
    this.full.checked = currentRoute().quality === "full";
    this.root.showModal();
  }
}
