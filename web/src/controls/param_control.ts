import { equals } from "@bufbuild/protobuf";
import { type Param, type Value, ValueSchema } from "fovea/v1/catalog_pb";

import { element, refusalLine, setReason, setText } from "../dom";
import { type Editor, type EditOptions, makeEditor } from "./editors";

/** Resolves to the reason for a refusal, which is empty on success. */
export type Apply = (value: Value, gesture?: object) => Promise<string>;

/** The part of a parameter's help that says what 0 stands for. */
const MEANING_OF_ZERO = /[;.] (0 .*)/;

/** One parameter's row. Edits act at once; a refused one is undone, and the row says why. */
export class ParamControl {
  readonly root: HTMLElement;
  private readonly editor: Editor;
  private readonly refusal = refusalLine();
  private inForce?: Value;
  /** The newest edit that is not sent yet. A drag makes them faster than a daemon replans. */
  private waiting?: EditOptions & { value: Value };
  private sending = false;

  constructor(
    param: Param,
    private readonly apply: Apply,
    isReadOnly = false,
  ) {
    this.editor = makeEditor(param, {
      onEdit: (value, options) => void this.send({ value, ...options }),
      onMistake: (reason) => setReason(this.refusal, reason),
    });
    for (const input of this.editor.inputs) {
      input.ariaLabel = param.name;
      input.toggleAttribute("readonly", isReadOnly);
    }
    const brief = MEANING_OF_ZERO.exec(param.help)?.[1] ?? "";
    const help = element("p", { className: "hint" }, brief);
    // A finger gets no tooltip.
    const onclick = () => setText(help, help.textContent === brief ? param.help : brief);
    this.root = element(
      "div",
      { className: "param", title: param.help },
      element("span", { className: "explained", onclick }, param.name),
      element("div", {}, ...this.editor.inputs),
      help,
      this.refusal,
    );
    this.root.onkeydown = ({ key }) => {
      if (key === "Escape") setReason(this.refusal, "");
    };
  }

  /** Takes the daemon's value, which does not disturb the user's typing. */
  update(value: Value): void {
    if (this.inForce && equals(ValueSchema, value, this.inForce)) return;
    this.inForce = value;
    if (!this.sending) this.editor.show(value);
  }

  private hasWaitingEdit(): boolean {
    return this.waiting !== undefined;
  }

  private async send(edit: EditOptions & { value: Value }): Promise<void> {
    this.waiting = edit;
    if (this.sending) return;
    this.sending = true;
    while (this.waiting) {
      const { value, gesture, onRefused } = this.waiting;
      this.waiting = undefined;
      const before = this.inForce;
      const error = await this.apply(value, gesture);
      // The daemon may have told of a newer value meanwhile, such as another client's.
      if (!error && this.inForce === before) this.inForce = value;
      setReason(this.refusal, error);
      if (error && !this.hasWaitingEdit()) onRefused?.();
    }
    this.sending = false;
    if (this.inForce) this.editor.show(this.inForce);
  }
}
