import { button, element, refusalLine, setText } from "../dom";
import { type Access, REFUSED } from "../link/access";
import type { TokenChange } from "../link/token_change";
import { changeRoute } from "../route";
import type { Page } from "./page";

/** Asks for a token. */
export class TokenPage implements Page {
  readonly root: HTMLElement;
  private readonly field = element("input", { type: "password", ariaLabel: "Token", size: 14 });
  private readonly refusal = refusalLine();
  private readonly cancel = button("Cancel", () => this.leave());

  constructor(
    private readonly access: Access,
    private readonly change: TokenChange,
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
        element("div", {}, this.field),
        this.refusal,
      ),
      element("footer", {}, connect, this.cancel),
    );
    form.onsubmit = (event) => {
      event.preventDefault();
      void change.offer(this.field.value.trim());
    };
    // The page's keys do not reach it from a field.
    this.field.onkeydown = ({ key }) => this.press(key);
    this.root = element("div", { className: "token" }, form);
    requestAnimationFrame(() => this.field.focus());
  }

  update(): void {
    const isLockedOut = this.access.role === "none";
    const isRefused = isLockedOut && this.access.token !== "";
    this.cancel.hidden = isLockedOut;
    setText(this.refusal, this.change.refusal || (isRefused ? REFUSED : ""));
  }

  press(key: string): void {
    if (key === "Escape" && !this.cancel.hidden) this.leave();
  }

  dispose(): void {
    this.field.value = "";
    this.change.refusal = "";
  }

  private leave(): void {
    this.change.cancel();
    changeRoute({ access: undefined });
  }
}
