import { type StreamInfo, StreamState } from "fovea/v1/catalog_pb";

import { mayPush } from "../camera/camera";
import { cameraOffer, CameraPanel } from "../camera/camera_panel";
import { element, setText } from "../dom";
import type { Daemon } from "../link/daemon";
import { StreamStatus } from "../pages/stream_status";
import { linkToPage } from "../route";
import { BODIES, outputNames, tracksEllipse } from "../streams/kinds";
import { BodiesView } from "../views/bodies_view";
import { FrameView, defaultDisplay } from "../views/frame_view";
import { Screen } from "../views/screen";
import type { Trouble } from "./trouble";

/** One stream's picture and status, all of which is a link to it. In the list it is one row. */
export class Card {
  readonly root: HTMLElement;
  readonly link: HTMLAnchorElement;
  private readonly screen: Screen;
  private readonly status = new StreamStatus();
  private readonly trouble = element("p", { className: "trouble" });
  private readonly cameraButton: HTMLElement;
  private shown?: { stream: StreamInfo; key: string };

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
    this.status.root.append(this.trouble);
  }

  /** Each stream's news updates the whole grid, so a card without any does nothing. */
  update(stream: StreamInfo, troubles: Trouble[], isCompact: boolean): void {
    const { access, connected } = this.daemon;
    const key = [location.hash, access.role, connected, ...troubles].join();
    if (this.shown?.stream === stream && this.shown.key === key) return;
    this.shown = { stream, key };
    this.root.hidden = false;
    this.root.dataset.trouble = troubles[0] ?? "";
    this.link.href = linkToPage(stream.name);
    if (isCompact) this.screen.dispose();
    else this.screen.show(stream, outputNames(stream)[0]);
    this.status.update(stream);
    // The picture's box tells of an outage, and a row has none.
    const isOut = stream.state === StreamState.WAITING || stream.state === StreamState.FAILED;
    setText(this.trouble, isOut ? (isCompact ? stream.reason : "") : troubles.join(", "));
    const isIdle = stream.state !== StreamState.FAILED && !stream.stats?.framesPerSecond;
    this.cameraButton.hidden = !mayPush(this.daemon, stream.name) || !isIdle || isCompact;
    this.cameraButton.querySelector("button")?.classList.toggle("primary", tracksEllipse(stream));
  }

  /** Gives up its picture until the next update. */
  hide(): void {
    if (this.root.hidden) return;
    this.root.hidden = true;
    this.shown = undefined;
    this.screen.dispose();
  }
}
