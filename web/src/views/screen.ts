import { type StreamInfo, StreamState } from "fovea/v1/catalog_pb";

import { type Component, element, notice, Slot } from "../dom";
import type { Daemon } from "../link/daemon";
import { BodiesView } from "./bodies_view";
import { FrameView } from "./frame_view";

/** Stands for a simulation's positions among a stream's outputs. No stage can be named so. */
export const BODIES = ":bodies";

/** Pictures a second, at most. */
const MAX_RATES = { preview: 30, close: 60 };

export function outputNames(stream: StreamInfo): string[] {
  const images = stream.outputs.map((output) => output.name);
  return stream.source.startsWith("nbody:") ? [BODIES, ...images] : images;
}

/** What shows a stream best: its bodies, or else the source, on which findings are drawn. */
export function previewOutput(stream: StreamInfo): string | undefined {
  return outputNames(stream)[0];
}

function whyNoPicture({ state, source }: StreamInfo): string {
  if (state !== StreamState.STARTING) return "No picture";
  return source.startsWith("push:") ? "Waiting for a client to push frames" : "Waiting for a frame";
}

/** The dark box that shows one output of a stream, through the view that suits it. */
export class Screen implements Component {
  readonly root = element("div", { className: "screen" });
  private readonly views = new Slot(this.root);

  constructor(
    private readonly daemon: Daemon,
    private readonly use: keyof typeof MAX_RATES,
  ) {}

  show(stream: StreamInfo, output: string | undefined): void {
    const maxRate = MAX_RATES[this.use];
    if (output === undefined) {
      const text = whyNoPicture(stream);
      this.views.show(`notice/${text}`, () => notice(text));
    } else if (output === BODIES) {
      const options = { maxRate, interactive: this.use === "close" };
      this.views.show(output, () => new BodiesView(this.daemon, stream.name, options));
    } else {
      this.views.show(output, () => new FrameView(this.daemon, stream, output, maxRate));
    }
  }

  dispose(): void {
    this.views.dispose();
  }
}
