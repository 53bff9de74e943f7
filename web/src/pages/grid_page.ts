import { element, notice } from "../dom";
import type { Daemon } from "../link/daemon";
import { linkTo } from "../route";
import { previewOutput, Screen } from "../views/screen";
import type { Page } from "./page";
import { StreamStatus } from "./stream_status";

interface Card {
  root: HTMLElement;
  screen: Screen;
  status: StreamStatus;
}

/** Every stream at a glance. */
export class GridPage implements Page {
  private readonly empty = notice("This daemon has no streams.").root;
  readonly root = element("div", { className: "grid" }, this.empty);
  private readonly cards = new Map<string, Card>();

  constructor(private readonly daemon: Daemon) {}

  update(): void {
    for (const [name, card] of this.cards) {
      if (this.daemon.streams.has(name)) continue;
      card.screen.dispose();
      card.root.remove();
      this.cards.delete(name);
    }
    for (const stream of this.daemon.streams.values()) {
      const card = this.cards.get(stream.name) ?? this.addCard(stream.name);
      card.screen.show(stream, previewOutput(stream));
      card.status.update(stream);
    }
    this.empty.hidden = this.cards.size > 0;
  }

  dispose(): void {
    for (const { screen } of this.cards.values()) screen.dispose();
  }

  private addCard(stream: string): Card {
    const screen = new Screen(this.daemon, "preview");
    const status = new StreamStatus();
    const link = { className: "card", href: linkTo({ stream }), ariaLabel: stream };
    const card = { root: element("a", link, screen.root, status.root), screen, status };
    this.root.append(card.root);
    this.cards.set(stream, card);
    return card;
  }
}
