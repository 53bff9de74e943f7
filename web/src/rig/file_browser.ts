import { button, element, setText } from "../dom";
import type { Daemon } from "../link/daemon";
import { LimitNotice } from "./limit_notice";
import { ask } from "./requests";
import { type Choose, choiceButton, sourceButton } from "./source_choices";

const MAX_SHOWN = 200;
const NOTHING_ALLOWED =
  "The daemon offers only the files and folders that exist and are allowed under [api]. " +
  'Write your own folder in place of /srv/clips: read_paths = ["/srv/clips"]';

interface Listing {
  folders: string[];
  files: string[];
  truncated: boolean;
}

function lastName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The folders that the daemon allows, from which a file or a folder of stills is picked. */
export class FileBrowser {
  readonly root: HTMLElement;
  private readonly up = button("Back", () => void this.open(this.trail.slice(0, -1)), {
    icon: "left",
  });
  private readonly filter = element("input", { type: "text", ariaLabel: "Filter the files" });
  private readonly place = element("p", { className: "hint place-name" });
  private readonly list = element("div", { className: "choices" });
  private readonly status = element("p", { className: "hint", role: "status" });
  private readonly notice: LimitNotice;
  /** The folders that were opened on the way here. */
  private trail: string[] = [];
  private listing: Listing = { folders: [], files: [], truncated: false };
  private requests = 0;

  constructor(
    private readonly daemon: Daemon,
    private readonly choose: Choose,
  ) {
    this.notice = new LimitNotice(daemon, () => void this.open([]));
    this.filter.placeholder = "Filter";
    this.filter.oninput = () => this.draw();
    const row = element("div", { className: "row" }, this.filter, this.up);
    this.root = element("div", {}, row, this.place, this.list, this.status, this.notice.root);
    void this.open([]);
  }

  private async open(trail: string[]): Promise<void> {
    const request = ++this.requests;
    const path = trail.at(-1) ?? "";
    const { value, error } = await ask<Listing>(this.daemon, "POST", "api/browse", { path });
    if (request !== this.requests) return;
    const offersNothing = value && !path && value.folders.length + value.files.length === 0;
    void this.notice.show(offersNothing ? NOTHING_ALLOWED : error);
    if (!value) return;
    const hadFocus = this.root.contains(document.activeElement);
    [this.trail, this.listing, this.filter.value] = [trail, value, ""];
    this.up.disabled = !path;
    setText(this.place, path);
    this.choose("", "");
    this.draw();
    if (hadFocus) (this.list.querySelector("button") ?? this.up).focus();
  }

  private draw(): void {
    const { folders, files, truncated } = this.listing;
    const here = this.trail.at(-1);
    const title = (path: string) => (here ? lastName(path) : path);
    const wanted = this.filter.value.trim().toLowerCase();
    const paths = [...folders, ...files].filter((path) =>
      title(path).toLowerCase().includes(wanted),
    );
    const pick = (path: string) => () => this.choose(path, lastName(path).replace(/\.\w+$/, ""));
    const isFolder = new Set(folders);
    const buttons = paths.slice(0, MAX_SHOWN).map((path) =>
      isFolder.has(path)
        ? choiceButton(`${title(path)}/`, "", () => void this.open([...this.trail, path]))
        : sourceButton(title(path), "", pick(path)),
    );
    if (here && files.length > 1) {
      buttons.unshift(sourceButton("This whole folder", "Its stills, in order", pick(here)));
    }
    this.list.replaceChildren(...buttons);
    const remarks = [
      here && folders.length + files.length === 0 && "This folder is empty. Copy a video into it.",
      wanted && paths.length === 0 && "No name matches the filter.",
      paths.length > MAX_SHOWN && `${MAX_SHOWN} of ${paths.length} are shown. Use the filter.`,
      truncated && "The folder holds more than can be listed. Type a path under Address.",
    ];
    setText(this.status, remarks.filter(Boolean).join(" "));
  }
}
