import type { Param, Value } from "fovea/v1/catalog_pb";

import { button, element, refusalLine, setReason, setText } from "../dom";
import { PATH_PLACEHOLDER, valueOf } from "./editors";
import { typedValue } from "./named_param_fields";
import type { Apply } from "./param_control";

const MAX_ROWS = 16;
/** About as many as fit a row. */
const ROW_CHARACTERS = 40;
/** How the daemon answers an unknown name in a formula. */
const ADVICE = /For a parameter, add (\S+) = (\S+) to the stage/;

/**
 * The box for a user's code, or for the path of a file that it needs. An edit acts only when it is
 * applied, and a refused one stays in the box to be mended.
 */
export class CodeControl {
  readonly root: HTMLElement;
  private readonly box = element("textarea", { spellcheck: false, autocapitalize: "off" });
  private readonly submit = button("Apply", () => void this.send(), { title: "Ctrl+Enter" });
  private readonly undo = button("Revert", () => this.revert(), { title: "Show what is running" });
  private readonly buttons = element("div", { className: "buttons" }, this.undo, this.submit);
  private readonly note = element("p", { className: "hint" });
  private readonly refusal = refusalLine();
  private readonly advice = element("div", { className: "advice", hidden: true });
  private names = "";
  private inForce = "";
  private isSending = false;

  constructor(
    param: Param,
    private readonly apply: Apply,
    private readonly addParam: (name: string, value: Value) => Promise<string>,
  ) {
    const { box } = this;
    box.ariaLabel = param.name;
    if (param.isPath) box.placeholder = PATH_PLACEHOLDER;
    box.oninput = () => this.refresh();
    box.onkeydown = (event) => {
      // Ctrl+S goes on to save, and that must include what is in the box.
      const applies = event.key === "Enter" || event.key.toLowerCase() === "s";
      if (applies && (event.ctrlKey || event.metaKey) && !event.altKey) this.submit.click();
    };
    const name = element("span", { className: "explained", title: param.help }, param.name);
    this.root = element("div", { className: "param code" }, name, this.buttons, box);
    this.root.append(this.note, this.refusal, this.advice);
  }

  /** Takes the daemon's value, which does not disturb an edit. */
  update({ kind }: Value): void {
    // A text area has only line feeds.
    const text = kind.case === "text" ? kind.value.replace(/\r\n?/g, "\n") : "";
    if (text !== this.inForce && this.box.value === this.inForce) this.box.value = text;
    this.inForce = text;
    this.refresh();
  }

  setEditable(isEditable: boolean, note: string): void {
    this.box.readOnly = this.buttons.hidden = !isEditable;
    this.root.hidden = !isEditable && this.inForce === "";
    setText(this.note, note);
  }

  /** Those of the stage's parameters. A compiler's message may not hold once they change. */
  setNames(names: string[]): void {
    if (names.join() !== this.names && !this.isSending) this.showRefusal("");
    this.names = names.join();
  }

  private showRefusal(reason: string): void {
    setReason(this.refusal, reason);
    const [, name, value] = ADVICE.exec(reason) ?? [];
    this.advice.hidden = !name;
    if (!name || !value) return;
    const follow = () => void this.send(() => this.addParam(name, typedValue(value)));
    this.advice.replaceChildren(button(`Add ${name} = ${value} and apply`, follow));
  }

  private refresh(): void {
    const { value } = this.box;
    const lines = value.trimEnd().split("\n");
    // A formula or a path is wrapped, and a program keeps its lines.
    const isProgram = lines.length > 1;
    this.box.classList.toggle("wrapped", !isProgram);
    const rows = isProgram ? lines.length + 1 : Math.ceil((value.length + 1) / ROW_CHARACTERS);
    this.box.rows = Math.min(rows, MAX_ROWS);
    if (value === this.inForce) this.showRefusal("");
    this.submit.disabled = this.undo.disabled = this.isSending || value === this.inForce;
  }

  private revert(): void {
    if (this.box.value !== this.inForce) this.box.value = this.inForce;
    this.refresh();
  }

  private async send(prepare?: () => Promise<string>): Promise<void> {
    if (this.isSending) return;
    const { value } = this.box;
    this.isSending = true;
    this.refresh();
    const refusal = prepare ? await prepare() : "";
    const error = refusal || (await this.apply(valueOf({ case: "text", value })));
    this.isSending = false;
    this.showRefusal(error);
    this.refresh();
    if (error) this.refusal.scrollIntoView({ block: "nearest" });
  }
}
