import type { StreamInfo } from "fovea/v1/catalog_pb";

import { button, type Component, element, refusalLine, setReason, setText } from "../dom";
import { callApi, streamPath } from "../link/api";
import type { Daemon } from "../link/daemon";
import { changeStream } from "../streams/changes";
import { type EditHistory, historyOf } from "../streams/edit_history";
import { controlOnly } from "./control_only";

/** Nothing announces another client's Save, or a reload that changes no stream. */
const POLL_MS = 2000;
/** A drag makes revisions faster than anyone reads this list. */
const MIN_GAP_MS = 200;
const NO_BREAK_SPACE = "\u00a0";

/** GET /api/streams/NAME/unsaved */
interface Report {
  changes: string[];
  is_new: boolean;
  cannot_save: string;
  accepts_code: boolean;
  reloads: number;
}

/** Undo, Redo and Save, with their keys, and what the daemon has that is not saved. */
export class SaveBar implements Component {
  readonly root: HTMLElement;
  /** Rises when the daemon's config is reloaded. */
  reloads = 0;
  private daemonReloads?: number;
  private readonly history: EditHistory;
  private readonly undo = button("Undo", () => void this.run(this.history.undo()), {
    icon: "undo",
  });
  private readonly redo = button("Redo", () => void this.run(this.history.redo()), {
    icon: "redo",
  });
  private readonly save = button("Save", () => void this.run(this.history.save()), {
    title: "Keep these settings when the daemon restarts (Ctrl+S)",
  });
  private readonly revert = button("Go back to the saved settings", () => this.goBack());
  private readonly summary = element("summary", { ariaLive: "polite" });
  private readonly changes = element("ul");
  private readonly details = element("details", { hidden: true }, this.summary, this.changes);
  private readonly obstacle = element("p", { className: "hint" });
  private readonly note = element("p", { className: "hint", role: "status" });
  private readonly refusal = refusalLine();
  private readonly timer = setInterval(() => void this.fetchReport(), POLL_MS);
  private report?: Report;
  private state = "";
  private isFetching = false;
  private isOutdated = false;

  /** `onReload` follows each reload of the daemon's config. */
  constructor(
    private readonly daemon: Daemon,
    private readonly stream: string,
    private readonly onReload: () => void,
  ) {
    this.history = historyOf(daemon.access, stream);
    this.history.listeners.add(this.refresh);
    addEventListener("keydown", this.press);
    this.details.append(this.obstacle, this.revert);
    const buttons = element("div", { className: "buttons" }, this.undo, this.redo, this.save);
    this.root = element("section", { className: "save-bar", ariaLabel: "Changes" });
    this.root.append(controlOnly(buttons, this.details), this.note, this.refusal);
  }

  update({ restarts, revision }: StreamInfo): void {
    const { connectionCount, access } = this.daemon;
    const state = [connectionCount, access.role, restarts, revision].join();
    if (state === this.state) return;
    this.state = state;
    if (access.role === "view") this.report = undefined;
    this.refresh();
  }

  dispose(): void {
    clearInterval(this.timer);
    this.history.listeners.delete(this.refresh);
    removeEventListener("keydown", this.press);
  }

  private readonly refresh = () => {
    this.show();
    void this.fetchReport();
  };

  private readonly press = (event: KeyboardEvent) => {
    if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
    if (this.daemon.access.role !== "control" || document.querySelector("dialog[open]")) return;
    const key = event.key.toLowerCase();
    const target = event.target instanceof HTMLElement ? event.target : undefined;
    if (key === "s") {
      // Leaving a field applies what was typed there.
      target?.blur();
      target?.focus();
      void this.run(this.history.save());
    } else if ((key === "z" || key === "y") && !(target && hasOwnUndo(target))) {
      void this.run(key === "y" || event.shiftKey ? this.history.redo() : this.history.undo());
    } else {
      return;
    }
    event.preventDefault();
  };

  private goBack(): void {
    const change = { label: "Go back to the saved settings", revert: true } as const;
    void this.run(changeStream(this.daemon, this.stream, change));
  }

  private async run(request: Promise<string>): Promise<void> {
    setReason(this.refusal, await request);
  }

  private async fetchReport(): Promise<void> {
    const { access, connected } = this.daemon;
    if (!connected || access.role !== "control" || document.hidden) return;
    this.isOutdated = true;
    if (this.isFetching) return;
    this.isFetching = true;
    while (this.isOutdated) {
      this.isOutdated = false;
      const { text, error } = await callApi(access, "GET", streamPath(this.stream, "unsaved"));
      this.take(error ? undefined : (JSON.parse(text) as Report));
      await new Promise((resolve) => setTimeout(resolve, MIN_GAP_MS));
    }
    this.isFetching = false;
  }

  private take(report?: Report): void {
    this.report = report;
    this.show();
    if (!report) return;
    const isReloaded = report.reloads !== (this.daemonReloads ?? report.reloads);
    this.daemonReloads = report.reloads;
    this.daemon.acceptsCode = report.accepts_code;
    if (!isReloaded) return;
    this.reloads++;
    this.onReload();
  }

  private show(): void {
    const { undoLabel, redoLabel } = this.history;
    this.undo.disabled = undoLabel === undefined;
    this.redo.disabled = redoLabel === undefined;
    this.undo.title = `Undo${undoLabel ? `: ${undoLabel}` : ""} (Ctrl+Z)`;
    this.redo.title = `Redo${redoLabel ? `: ${redoLabel}` : ""} (Ctrl+Shift+Z)`;

    const { changes = [], is_new: isNew = false, cannot_save: obstacle = "" } = this.report ?? {};
    const isUnsaved = isNew || changes.length > 0;
    this.save.disabled = !isUnsaved || obstacle !== "";
    this.save.classList.toggle("primary", !this.save.disabled);
    this.details.hidden = changes.length === 0;
    setText(this.summary, `${changes.length} unsaved change${changes.length === 1 ? "" : "s"}`);
    if (changes.join("") !== this.changes.textContent) {
      this.changes.replaceChildren(...changes.map((line) => element("li", {}, line)));
    }
    this.note.title = obstacle;
    setText(this.obstacle, obstacle && `They cannot be saved: ${obstacle}.`);
    // Always one line, so that the controls below stay where they are.
    this.note.hidden = !this.details.hidden;
    setText(this.note, this.report ? noteFor(this.report) : NO_BREAK_SPACE);
  }
}

function noteFor({ is_new: isNew, cannot_save: obstacle }: Report): string {
  if (obstacle) return "Changes to this stream cannot be saved.";
  return isNew ? "This stream is not saved yet." : "All changes are saved.";
}

/** Text that is being typed keeps the browser's undo. A parameter's field says when it is not. */
function hasOwnUndo(target: HTMLElement): boolean {
  const isField = target.matches("textarea, input:not([type=range], [type=checkbox])");
  return isField && target.dataset.typing !== "false";
}
