// The lists from which a new stream's source is picked.
import { element } from "../dom";
import type { Daemon } from "../link/daemon";
import type { Types } from "./declarations";
import { LimitNotice } from "./limit_notice";
import { ask } from "./requests";

/** `name` is what the stream might be called. An empty `uri` takes the choice back. */
export type Choose = (uri: string, name: string) => void;

interface CameraSearch {
  cameras: { title: string; source: string; refusal: string }[];
  notes: string[];
}

export function choiceButton(title: string, detail: string, onclick: () => void) {
  const properties = { type: "button", className: "entry", ariaLabel: title, onclick } as const;
  return element("button", properties, element("span", {}, title), element("small", {}, detail));
}

/** A button that stays pressed until another in its list is. */
export function sourceButton(title: string, detail: string, onPick: () => void): HTMLElement {
  const node = choiceButton(title, detail, () => {
    node.parentElement?.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", "false");
    node.ariaPressed = "true";
    onPick();
  });
  node.ariaPressed = "false";
  return node;
}

/** The sources that need no file, device or address. */
export function presetList({ sources }: Types, choose: Choose): HTMLElement {
  // The registry ends with the synthetic scenes, which are the best to begin with.
  const buttons = [...sources].reverse().flatMap(({ name, form, presets, help }) =>
    (form === "exact" ? [name] : presets).map((uri) =>
      sourceButton(uri, help, () => choose(uri, uri.split(":").filter(Boolean).at(-1) ?? "")),
    ),
  );
  return element("div", { className: "choices" }, ...buttons);
}

export function addressField({ sources }: Types, choose: Choose): HTMLElement {
  const field = element("input", { type: "text", ariaLabel: "Address", spellcheck: false });
  Object.assign(field, { placeholder: "rtsp://camera.example/stream", autocapitalize: "none" });
  // File managers copy a path with quotes around it.
  field.oninput = () => choose(field.value.trim().replace(/^(["'])(.*)\1$/, "$2"), "camera");
  const kinds = sources
    .filter(({ form }) => form !== "exact")
    .flatMap(({ name, form, help }) => [
      element("dt", {}, { path: "a path", address: `${name}//`, named: name, exact: name }[form]),
      element("dd", {}, help),
    ]);
  const row = element("div", { className: "row" }, field);
  return element("div", {}, row, element("dl", { className: "hint" }, ...kinds));
}

/** The daemon's cameras. A search may broadcast, so there is none until the user asks. */
export class CameraList {
  readonly root: HTMLElement;
  private readonly status = element("p", { className: "hint", role: "status" });
  private readonly list = element("div", { className: "choices" });
  private readonly notes = element("div", { className: "notes" });
  private isSearching = false;

  constructor(
    private readonly daemon: Daemon,
    private readonly choose: Choose,
  ) {
    const detail = "On the daemon's machine, and on its network if the config allows that";
    const search = choiceButton("Search for cameras", detail, () => void this.search());
    search.classList.add("search");
    this.root = element("div", {}, search, this.status, this.list, this.notes);
  }

  private async search(): Promise<void> {
    if (this.isSearching) return;
    this.isSearching = true;
    this.status.textContent = "Searching…";
    const { value, error } = await ask<CameraSearch>(this.daemon, "POST", "api/cameras");
    this.isSearching = false;
    const { cameras, notes } = value ?? { cameras: [], notes: [error] };
    this.status.textContent = value && cameras.length === 0 ? "No camera was found." : "";
    this.list.replaceChildren(
      ...cameras.map(({ title, source, refusal }) => {
        const detail = refusal ? `${source} (not allowed yet)` : source;
        return sourceButton(title, detail, () => this.choose(source, "camera"));
      }),
    );
    const refusals = cameras.map(({ refusal }) => refusal).filter(Boolean);
    this.notes.replaceChildren(...[...refusals, ...notes].map((text) => this.note(text)));
  }

  private note(text: string): HTMLElement {
    const notice = new LimitNotice(this.daemon, () => void this.search());
    void notice.show(text);
    return notice.root;
  }
}
