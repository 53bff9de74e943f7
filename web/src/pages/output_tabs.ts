import type { Output, StreamInfo } from "fovea/v1/catalog_pb";
import { PixelFormat } from "fovea/v1/image_pb";

import { element } from "../dom";
import { linkTo } from "../route";
import { BODIES, outputNames } from "../views/screen";

/** A link to each thing that a stream can show, in the order of its stages. */
export class OutputTabs {
  readonly root = element("nav", { className: "tabs", ariaLabel: "Output" });
  private contents = "";

  update(stream: StreamInfo, chosen: string | undefined): void {
    const tabs = outputNames(stream).map((name) => ({
      name,
      detail: describe(stream.outputs.find((output) => output.name === name)),
    }));
    // Links are replaced only when they change, so that they keep the focus.
    const contents = JSON.stringify(tabs);
    if (contents !== this.contents) {
      this.contents = contents;
      this.root.replaceChildren(...tabs.map(({ name, detail }) => tab(stream, name, detail)));
    }
    for (const link of this.root.querySelectorAll("a")) {
      const isChosen = link.dataset.output === chosen;
      if (isChosen && link.ariaCurrent !== "true") link.scrollIntoView({ block: "nearest" });
      link.ariaCurrent = String(isChosen);
    }
  }
}

function describe(output: Output | undefined): string {
  if (!output) return "positions";
  return `${output.width}×${output.height} ${PixelFormat[output.format].toLowerCase()}`;
}

function tab(stream: StreamInfo, output: string, detail: string): HTMLElement {
  const href = linkTo({ stream: stream.name, output });
  const label = output === BODIES ? "bodies" : output;
  const link = element("a", { href }, label, element("small", {}, detail));
  link.dataset.output = output;
  return link;
}
