import { type StreamInfo, StreamState } from "fovea/v1/catalog_pb";

import { type Component, element, notice, setText, Slot } from "../dom";
import type { Daemon } from "../link/daemon";
import { stageListKey } from "../stage_list";
import { BodiesView } from "./bodies_view";
import { FrameView } from "./frame_view";

/** Stands for a simulation's positions among a stream's outputs. No stage can be named so. */
export const BODIES = ":bodies";

/** Pictures a second, at most. */
const MAX_RATES = { preview: 30, close: 60 };

/** In these states the picture is an old one. */
const OUTAGES: Partial<Record<StreamState, string>> = {
  [StreamState.WAITING]: "Waiting for the camera",
  [StreamState.FAILED]: "This stream has failed",
};
const OLD_PICTURE_OPACITY = "0.2";

export function outputNames(stream: StreamInfo): string[] {
  const images = stream.outputs.map((output) => output.name);
  return stream.source.startsWith("nbody:") ? [BODIES, ...images] : images;
}

/** What shows a stream best: its bodies, or else the source, on which findings are drawn. */
export function previewOutput(stream: StreamInfo): string | undefined {
  return outputNames(stream)[0];
}

function whyNoPicture({ state, source }: StreamInfo): string {
  if (state in OUTAGES) return "";
  if (state !== StreamState.STARTING) return "No picture";
  return source.startsWith("push:") ? "Waiting for a client to push frames" : "Waiting for a frame";
}

/** The dark box that shows one output of a stream, through the view that suits it. */
export class Screen implements Component {
  readonly root = element("div", { className: "screen" });
  private readonly views = new Slot(this.root);
  private readonly headline = element("strong");
  private readonly reason = element("p", { className: "reason" });
  private readonly outage = element(
    "div",
    { className: "notice", role: "status" },
    this.headline,
    this.reason,
  );

  constructor(
    private readonly daemon: Daemon,
    private readonly use: keyof typeof MAX_RATES,
  ) {
    Object.assign(this.outage.style, { position: "relative", textAlign: "center" });
  }

  show(stream: StreamInfo, output: string | undefined): void {
    const view = this.viewOf(stream, output);
    const headline = OUTAGES[stream.state];
    view.root.style.opacity = headline ? OLD_PICTURE_OPACITY : "";
    setText(this.headline, headline ?? "");
    setText(this.reason, headline ? stream.reason : "");
    if (!headline) this.outage.remove();
    else if (!this.outage.parentNode) this.root.append(this.outage);
  }

  dispose(): void {
    this.views.dispose();
  }

  private viewOf(stream: StreamInfo, output: string | undefined): Component {
    if (output === undefined) {
      const text = whyNoPicture(stream);
      return this.views.show(`notice/${text}`, () => notice(text));
    }
    // After a restart, frame ids begin again, so the results that a view keeps would be mismatched.
    const key = `${output}/${stream.restarts}/${stageListKey(stream)}`;
    const maxRate = MAX_RATES[this.use];
    return this.views.show(key, () =>
      output === BODIES
        ? new BodiesView(this.daemon, stream.name, { maxRate, interactive: this.use === "close" })
        : new FrameView(this.daemon, stream, output, maxRate),
    );
  }
}
