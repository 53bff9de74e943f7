import type { StreamInfo } from "fovea/v1/catalog_pb";

import { element, setText } from "../dom";
import { matches } from "../filter_field";
import { FleetList } from "../fleet/fleet_list";
import { StreamLocator } from "../fleet/stream_locator";
import { Card } from "../grid/card";
import { GridBar, isCompact } from "../grid/grid_bar";
import { ANY_TROUBLE, type Trouble, TroubleWatch } from "../grid/trouble";
import type { Daemon } from "../link/daemon";
import type { FleetWatch } from "../link/fleet_watch";
import { currentRoute } from "../route";
import type { Page } from "./page";
import { STATE_NAMES } from "./stream_status";

function passes(filter: string, stream: StreamInfo, troubles: Trouble[]): boolean {
  const { name, source, device, state } = stream;
  const any = troubles.length > 0 ? ANY_TROUBLE : "";
  return matches(filter, name, source, device, STATE_NAMES[state], any, ...troubles);
}

/**
 * Every stream at a glance, and below them the daemon's fleet, if it is in one. There is one for
 * the viewer's whole life, so that the user comes back to the same place.
 */
export class GridPage implements Page {
  readonly root = element("div");
  /** The stream that was on show last. */
  departed?: string;
  readonly bar = new GridBar(() => this.update());
  private readonly notice = element("p", { className: "notice", role: "status" });
  private readonly grid = element("div", { className: "grid" }, this.notice);
  private readonly list = new FleetList((words) => this.bar.filter.set(words));
  private readonly locator = new StreamLocator();
  private readonly cards = new Map<string, Card>();
  private readonly troubles: TroubleWatch;
  /** While another page is on show. */
  private place?: { scrollY: number; focus: Element | null };

  constructor(
    private readonly daemon: Daemon,
    private readonly watch: FleetWatch,
  ) {
    this.troubles = new TroubleWatch(daemon);
    const { locator, bar, list } = this;
    this.root.append(locator.root, bar.root, list.summary, this.grid, list.root);
  }

  update(): void {
    const filter = this.bar.filter.read();
    const shown = this.updateCards(filter);
    const { fleet, failure } = this.watch;
    this.locator.update(fleet, this.departed);
    this.list.update(fleet, failure, filter);
    const asked = fleet ? undefined : currentRoute().stream;
    const lack = asked ? `stream named "${asked}"` : "streams";
    const none = fleet ? "No stream runs on this node." : `This daemon has no ${lack}.`;
    const noMatch = `No stream${fleet ? " on this node" : ""} matches the filter.`;
    this.notice.hidden = !asked && shown > 0;
    setText(this.notice, !asked && this.cards.size > 0 ? noMatch : none);
    this.returnToPlace();
  }

  press(key: string, event: Event): void {
    if (key === "f") this.bar.filter.focus(event);
    else if (key === "l") this.bar.toggleList();
  }

  dispose(): void {
    this.place = { scrollY, focus: document.activeElement };
    this.departed = undefined;
    for (const card of this.cards.values()) card.hide();
  }

  /** Returns how many pass the filter. */
  private updateCards(filter: string): number {
    for (const [name, card] of this.cards) {
      if (this.daemon.streams.has(name)) continue;
      card.hide();
      card.root.remove();
      this.cards.delete(name);
    }
    const compact = isCompact();
    this.grid.classList.toggle("compact", compact);
    let shown = 0;
    const all = [...this.daemon.streams.values()].map((stream) => {
      const card = this.cards.get(stream.name) ?? this.addCard(stream.name);
      const troubles = this.troubles.of(stream);
      if (passes(filter, stream, troubles)) {
        card.update(stream, troubles, compact);
        shown++;
      } else {
        card.hide();
      }
      return troubles;
    });
    this.bar.update(all, shown);
    return shown;
  }

  private addCard(stream: string): Card {
    const card = new Card(this.daemon, stream);
    this.grid.append(card.root);
    this.cards.set(stream, card);
    return card;
  }

  private returnToPlace(): void {
    const { place } = this;
    this.place = undefined;
    // What became of a stream that has gone is told at the top.
    if (!place || currentRoute().stream !== undefined) return;
    scrollTo(0, place.scrollY);
    // Not every browser focuses a link that is clicked.
    const card = this.cards.get(this.departed ?? "")?.link;
    const inFleet = this.list.root.contains(place.focus);
    const focus = inFleet ? place.focus : (card ?? place.focus);
    if (focus instanceof HTMLElement) focus.focus({ preventScroll: true });
  }
}
