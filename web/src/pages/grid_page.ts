import { type StreamInfo, StreamState } from "fovea/v1/catalog_pb";

import { mayPush } from "../camera/camera";
import { cameraOffer, CameraPanel } from "../camera/camera_panel";
import { element, setText } from "../dom";
import { FleetList } from "../fleet/fleet_list";
import { StreamLocator } from "../fleet/stream_locator";
import type { Daemon } from "../link/daemon";
import type { FleetWatch } from "../link/fleet_watch";
import { currentRoute, linkToPage } from "../route";
import { BODIES, outputNames, tracksEllipse } from "../streams/kinds";
import { BodiesView } from "../views/bodies_view";
import { FrameView, defaultDisplay } from "../views/frame_view";
import { Screen } from "../views/screen";
import type { Page } from "./page";
import { StreamStatus } from "./stream_status";

/** One stream's picture and status, all of which is a link to it. */
class Card {
  readonly root: HTMLElement;
  readonly screen: Screen;
  private readonly status = new StreamStatus();
  private readonly link: HTMLAnchorElement;
  private readonly cameraButton: HTMLElement;

  constructor(
    private readonly daemon: Daemon,
    stream: string,
  ) {
    const target = { daemon, stream, use: "card" } as const;
    this.screen = new Screen((output) =>
      output === BODIES ? new BodiesView(target) : new FrameView(target, output, defaultDisplay()),
    );
    this.link = element("a", { ariaLabel: `Open ${stream}` });
    this.cameraButton = cameraOffer(() => {
      CameraPanel.requestedFor = stream;
      this.link.click();
    });
    this.root = element("article", { className: "card", ariaLabel: stream });
    this.root.append(this.link, this.screen.root, this.status.root, this.cameraButton);
  }

  update(stream: StreamInfo): void {
    this.link.href = linkToPage(stream.name);
    this.screen.show(stream, outputNames(stream)[0]);
    this.status.update(stream);
    const isIdle = stream.state !== StreamState.FAILED && !stream.stats?.framesPerSecond;
    this.cameraButton.hidden = !mayPush(this.daemon, stream.name) || !isIdle;
    this.cameraButton.querySelector("button")?.classList.toggle("primary", tracksEllipse(stream));
  }
}

/** Every stream at a glance, and below them the daemon's fleet, if it is in one. */
export class GridPage implements Page {
  readonly root: HTMLElement;
  private readonly notice = element("p", { className: "notice", role: "status" });
  private readonly grid = element("div", { className: "grid" }, this.notice);
  private readonly list = new FleetList();
  private readonly locator: StreamLocator;
  private readonly cards = new Map<string, Card>();

  /** `departed` is the stream that was on show before this page. */
  constructor(
    private readonly daemon: Daemon,
    private readonly watch: FleetWatch,
    departed?: string,
  ) {
    this.locator = new StreamLocator(departed);
    this.root = element("div");
    this.root.append(this.locator.root, this.list.summary, this.grid, this.list.root);
  }

  update(): void {
    for (const [name, card] of this.cards) {
      if (this.daemon.streams.has(name)) continue;
      card.screen.dispose();
      card.root.remove();
      this.cards.delete(name);
    }
    for (const stream of this.daemon.streams.values()) {
      (this.cards.get(stream.name) ?? this.addCard(stream.name)).update(stream);
    }
    const { fleet, failure } = this.watch;
    this.locator.update(fleet);
    this.list.update(fleet, failure);
    const asked = fleet ? undefined : currentRoute().stream;
    const lack = asked ? `stream named "${asked}"` : "streams";
    this.notice.hidden = !asked && this.cards.size > 0;
    setText(this.notice, fleet ? "No stream runs on this node." : `This daemon has no ${lack}.`);
  }

  press(key: string, event: Event): void {
    if (key !== "f" || !this.watch.fleet) return;
    // The letter would land in the field.
    event.preventDefault();
    this.list.focusFilter();
  }

  dispose(): void {
    for (const { screen } of this.cards.values()) screen.dispose();
  }

  private addCard(stream: string): Card {
    const card = new Card(this.daemon, stream);
    this.grid.append(card.root);
    this.cards.set(stream, card);
    return card;
  }
}
