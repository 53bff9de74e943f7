import type { StreamInfo } from "fovea/v1/catalog_pb";

import { controlOnly } from "../controls/control_only";
import { RecordButton, type ShowMessage } from "../controls/record_button";
import { button, element, picker, setText } from "../dom";
import type { Daemon } from "../link/daemon";
import { COLOR_MAPS, CONTRASTS } from "../pixels/tone";
import { changeRoute } from "../route";
import { BODIES, outputNames } from "../streams/kinds";
import { canClearRegion, canSetRegion } from "../streams/region";
import type { InspectorState } from "../views/inspector";
import { hasMarksOn } from "../views/marks";
import { MarkButtons } from "./mark_buttons";

export interface Actions {
  compare(): void;
  toggleMarks(): void;
  pickRegion(): void;
  clearRegion(): void;
  snapshot(): void;
}

/** The buttons above the picture, and the line in which they answer. */
export class Toolbar {
  readonly root = element("div", { className: "toolbar" });
  readonly message = element("div", { className: "message", hidden: true });
  private readonly text = element("p", { role: "status" });
  private readonly map = picker("Colours", COLOR_MAPS, (map) => changeRoute({ map }));
  private readonly contrast = picker("Contrast", CONTRASTS, (to) => changeRoute({ contrast: to }));
  private readonly buttons: Record<"compare" | "marks" | "region" | "clear", HTMLElement>;
  private readonly details = new MarkButtons();
  private readonly snapshot: HTMLButtonElement;
  private readonly record: RecordButton;

  constructor(daemon: Daemon, stream: StreamInfo, actions: Actions) {
    this.buttons = {
      compare: button("Compare", () => actions.compare(), {
        icon: "compare",
        title: "Show two stages side by side (C)",
      }),
      marks: button("Marks", () => actions.toggleMarks(), {
        icon: "marks",
        title: "Draw what was found (M)",
      }),
      region: button("Region", () => actions.pickRegion(), {
        icon: "region",
        title: "Drag out a region of interest (R)",
      }),
      clear: button("Clear region", () => actions.clearRegion(), {
        icon: "close",
        className: "clear",
      }),
    };
    this.snapshot = button("Snapshot", () => actions.snapshot(), {
      icon: "snapshot",
      title: "Save the picture as it is shown (S)",
    });
    this.record = new RecordButton(daemon, stream, this.showMessage, (text) => {
      if (this.text.textContent === text) this.showMessage("");
    });
    this.root.append(
      this.buttons.compare,
      this.buttons.marks,
      controlOnly(this.buttons.region, this.buttons.clear),
      element("div", { className: "tones" }, this.map.root, this.contrast.root),
      this.snapshot,
      controlOnly(this.record.root),
    );
    this.buttons.marks.after(this.details.root);
    const dismiss = button("Dismiss", () => this.showMessage(""), {
      icon: "close",
      className: "bare",
    });
    this.message.append(this.text, dismiss);
  }

  readonly showMessage: ShowMessage = (text, isRefusal = false) => {
    this.message.hidden = text === "";
    this.message.classList.toggle("refused", isRefusal);
    setText(this.text, text);
  };

  clearRefusal(): void {
    if (this.message.classList.contains("refused")) this.showMessage("");
  }

  /** `shown` names the outputs that are on show. */
  update(stream: StreamInfo, shown: string[], state: InspectorState): void {
    const { compare, marks, region, clear } = this.buttons;
    const anyShown = (test: (stream: StreamInfo, output: string) => boolean) =>
      shown.some((output) => test(stream, output));
    compare.hidden = outputNames(stream).length < 2;
    compare.ariaPressed = String(shown.length > 1);
    marks.hidden = !anyShown(hasMarksOn);
    marks.ariaPressed = String(state.marks);
    this.details.update(stream, shown, state.marks);
    region.hidden = !anyShown(canSetRegion);
    region.ariaPressed = String(state.isPickingRegion);
    clear.hidden = !anyShown(canClearRegion);
    this.snapshot.disabled = shown.length === 0;
    this.map.root.hidden = this.contrast.root.hidden = shown.every((name) => name === BODIES);
    this.map.select.value = state.toning.map;
    this.contrast.select.value = state.toning.contrast;
    this.record.update(stream);
  }
}
