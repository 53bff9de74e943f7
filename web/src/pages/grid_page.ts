import { element, notice } from "../dom";
import type { Daemon } from "../link/daemon";
import { linkTo } from "../route";
import { previewOutput, Screen } from "../views/screen";
import type { Page } from "./page";
import { StreamStatus } from "./stream_status";

/** Every stream at a glance. */
export class GridPage implements Page {
  readonly root = element("div", { className: "grid" });
  private readonly cards = new Map<string, { screen: Screen; status: StreamStatus }>();

  constructor(private readonly daemon: Daemon) {
    for (const stream of daemon.streams.keys()) {
      const screen = new Screen(daemon, "preview");
      const status = new StreamStatus();
      const link = { className: "card", href: linkTo({ stream }), ariaLabel: stream };
      this.root.append(element("a", link, screen.root, status.root));
      this.cards.set(stream, { screen, status });
    }
    if (this.cards.size === 0) this.root.append(notice("This daemon has no streams.").root);
  }

  update(): void {
    for (const stream of this.daemon.streams.values()) {
      const card = this.cards.get(stream.name);
      card?.screen.show(stream, previewOutput(stream));
      card?.status.update(stream);
    }
  }

  dispose(): void {
    for (const { screen } of this.cards.values()) screen.dispose();
  }
}
