import { button, element, setText } from "../dom";
import { callApi } from "../link/api";
import type { Daemon } from "../link/daemon";
import { LIMIT_LISTS, type Limits, loadLimits } from "./requests";

/** A refusal that a line under [api] would lift ends with that line. */
const LINE_TO_ADD = /^(.*\[api\][^:]*): (\w+) = (\[".*"\]|\d+)$/s;
/** The daemon names the place of a mistake, and here there is only one. */
const PLACE = /^the request: /gm;

/** TOML allows a key only once, so the line keeps the entries that are there. */
function wholeLine(key: string, value: string, limits: Limits): { line: string; isNew: boolean } {
  const list = LIMIT_LISTS.find((name) => name === key);
  if (!list) return { line: `${key} = ${value}`, isNew: false };
  const present = limits.config ? limits[list].map((entry) => JSON.stringify(entry)) : [];
  const entries = new Set([...present, value.slice(1, -1)]);
  return { line: `${key} = [${[...entries].join(", ")}]`, isNew: present.length === 0 };
}

/** Why the daemon refused something or lists nothing, with the line of the config that helps. */
export class LimitNotice {
  private readonly reason = element("p", { className: "refusal", role: "alert" });
  private readonly advice = element("div", { className: "advice" });
  readonly root = element("div", { className: "limit-notice" }, this.reason, this.advice);
  private showings = 0;

  /** `onReload` follows a reload of the config from here. */
  constructor(
    private readonly daemon: Daemon,
    private readonly onReload?: () => void,
  ) {}

  /** An empty text clears it. */
  async show(text: string): Promise<void> {
    const showing = ++this.showings;
    const [, reason = "", key, value] = LINE_TO_ADD.exec(text) ?? [];
    const limits = key ? await loadLimits(this.daemon) : undefined;
    if (showing !== this.showings) return;
    setText(this.reason, (limits ? reason : text).replace(PLACE, ""));
    this.advice.replaceChildren(...(limits && key && value ? this.advise(key, value, limits) : []));
  }

  private advise(key: string, value: string, limits: Limits): HTMLElement[] {
    const { line, isNew } = wholeLine(key, value, limits);
    if (!limits.config) {
      const advice = "This daemon has no config. Save these lines as rig.toml, and start it with " +
        "“fovea serve rig.toml”.";
      return [element("p", {}, advice), element("pre", {}, `[api]\n${line}`)];
    }
    const place = `under [api] in ${limits.config}`;
    const advice = isNew
      ? `Add this line ${place}. If there is no [api] table, add that at the end first.`
      : `Put this line ${place}, in place of any ${key} that is there.`;
    const reload = button("Reload the config", () => void this.reload());
    return [element("p", {}, advice), element("pre", {}, line), reload];
  }

  private async reload(): Promise<void> {
    const { error } = await callApi(this.daemon.access, "POST", "api/reload");
    if (error) {
      setText(this.reason, error);
      return;
    }
    await this.show("");
    this.onReload?.();
  }
}
