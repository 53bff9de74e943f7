import { element, refusalLine, setText } from "../dom";
import type { Access } from "../link/access";
import type { Page } from "./page";

/** Asks for a token. */
export class TokenPage implements Page {
  readonly root: HTMLElement;
  private readonly field = element("input", { type: "password", ariaLabel: "Token" });
  private readonly refusal = refusalLine();

  constructor(
    private readonly access: Access,
    onToken: (token: string) => void,
  ) {
    const connect = element("button", { className: "primary" }, "Connect");
    const form = element(
      "form",
      { className: "status" },
      element("h2", {}, "Enter a token"),
      element("small", {}, "Ask whoever runs this daemon. It is kept until this tab closes."),
      element(
        "div",
        { className: "param" },
        element("span", {}, "Token"),
        element("div", {}, this.field, connect),
        this.refusal,
      ),
    );
    form.onsubmit = (event) => {
      event.preventDefault();
      onToken(this.field.value.trim());
    };
    this.field.size = 14;
    this.root = element("div", { className: "token" }, form);
    requestAnimationFrame(() => this.field.focus());
  }

  update(): void {
    const isRefused = this.access.role === "none" && this.access.token !== "";
    setText(this.refusal, isRefused ? "The daemon does not accept this token." : "");
  }

  dispose(): void {
    this.field.value = "";
  }
}
