import { button, element, refusalLine, setReason, setText } from "../dom";
import type { Access } from "../link/access";
import { callApi, streamPath } from "../link/api";

const ADVICE = "in place of this stream's table in your config.";

/** Copy as TOML: the whole stream, as the daemon writes it. */
export class TomlExport {
  private readonly toml = element("textarea", { readOnly: true, ariaLabel: "TOML", hidden: true });
  private readonly note = element("p", { className: "hint", role: "status" });
  private readonly refusal = refusalLine();
  private readonly start = button("Copy as TOML", () => void this.copy(), { icon: "copy" });
  readonly root = element("div", {}, element("div", { className: "row" }, this.start));

  constructor(
    private readonly access: Access,
    private readonly stream: string,
  ) {
    this.root.append(this.refusal, this.note, this.toml);
  }

  /** For when the stream has changed. */
  hide(): void {
    this.toml.hidden = true;
    setText(this.note, "");
  }

  private async copy(): Promise<void> {
    const { text, error } = await callApi(this.access, "GET", streamPath(this.stream, "toml"));
    setReason(this.refusal, error);
    if (error) return;
    const { toml } = JSON.parse(text) as { toml: string };
    Object.assign(this.toml, { value: toml, rows: toml.split("\n").length, hidden: false });
    try {
      await navigator.clipboard.writeText(toml);
      setText(this.note, `Copied. Paste it ${ADVICE}`);
    } catch {
      // A page without TLS has no clipboard.
      this.toml.select();
      setText(this.note, `Copy this, and paste it ${ADVICE}`);
    }
    this.toml.scrollIntoView({ block: "nearest" });
  }
}
