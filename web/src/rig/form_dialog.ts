import { button, element } from "../dom";
import type { Daemon } from "../link/daemon";
import { LimitNotice } from "./limit_notice";

/** Resolves to the reason for a refusal, which is empty on success. */
type Submit = () => Promise<string>;

/** A modal form. It opens at once, and stays open with the reason if the daemon refuses it. */
export class FormDialog {
  readonly body = element("div", { className: "body" });
  readonly submitButton: HTMLButtonElement;
  readonly notice: LimitNotice;
  private readonly root: HTMLDialogElement;
  private isSending = false;

  constructor(daemon: Daemon, title: string, action: string, private readonly submit: Submit) {
    this.notice = new LimitNotice(daemon, () => this.submitButton.focus());
    this.submitButton = element("button", { className: "primary", ariaLabel: action }, action);
    const cancel = button("Cancel", () => this.root.close());
    const form = element("form", { noValidate: true }, element("h2", {}, title), this.body);
    form.append(this.notice.root, element("footer", {}, cancel, this.submitButton));
    form.onsubmit = (event) => {
      event.preventDefault();
      void this.send();
    };
    this.root = element("dialog", { className: "rig", ariaLabel: title }, form);
    this.root.onclose = () => this.root.remove();
    document.body.append(this.root);
    this.root.showModal();
  }

  private async send(): Promise<void> {
    if (this.isSending) return;
    const mistake = this.body.querySelector(".param .refusal:not(:empty)");
    if (mistake) {
      mistake.closest("details")?.setAttribute("open", "");
      mistake.parentElement?.querySelector<HTMLElement>("input:not([type=range])")?.focus();
      return;
    }
    this.isSending = true;
    this.submitButton.ariaBusy = "true";
    const error = await this.submit();
    this.isSending = false;
    this.submitButton.ariaBusy = null;
    if (error) await this.notice.show(error);
    else this.root.close();
  }
}

/** A row of a form that is no declared parameter. */
export function fieldRow(label: string, field: HTMLElement): HTMLElement {
  field.ariaLabel = label;
  const name = element("span", {}, label);
  return element("label", { className: "param" }, name, element("div", {}, field));
}
