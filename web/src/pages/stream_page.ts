import type { StreamInfo } from "fovea/v1/catalog_pb";

import { StagePanel } from "../controls/stage_panel";
import { element } from "../dom";
import type { Daemon } from "../link/daemon";
import { currentRoute } from "../route";
import { outputNames, previewOutput, Screen } from "../views/screen";
import { OutputTabs } from "./output_tabs";
import type { Page } from "./page";
import { StreamStatus } from "./stream_status";

/** One stream up close: any of its outputs, beside the controls of its stages. */
export class StreamPage implements Page {
  readonly root: HTMLElement;
  private readonly name: string;
  private readonly screen: Screen;
  private readonly tabs = new OutputTabs();
  private readonly status = new StreamStatus();
  private readonly panels: Map<string, StagePanel>;

  constructor(
    private readonly daemon: Daemon,
    stream: StreamInfo,
  ) {
    this.name = stream.name;
    this.screen = new Screen(daemon, "close");
    this.panels = new Map(
      stream.stages.map((stage) => [stage.name, new StagePanel(daemon, stream.name, stage)]),
    );
    const panels = [...this.panels.values()].map((panel) => panel.root);
    this.root = element(
      "div",
      { className: "close-up" },
      element("div", { className: "picture" }, this.screen.root, this.tabs.root),
      element("aside", {}, this.status.root, ...panels),
    );
  }

  update(): void {
    const stream = this.daemon.streams.get(this.name);
    if (!stream) return;
    const asked = currentRoute().output;
    const output = outputNames(stream).find((name) => name === asked) ?? previewOutput(stream);
    this.screen.show(stream, output);
    this.tabs.update(stream, output);
    this.status.update(stream);
    for (const stage of stream.stages) this.panels.get(stage.name)?.update(stage);
  }

  dispose(): void {
    this.screen.dispose();
  }
}
