import type { StreamInfo } from "fovea/v1/catalog_pb";

import { type Component, download, element } from "../dom";
import type { Daemon } from "../link/daemon";
import type { Delivery } from "../link/image_feed";
import { changeRoute } from "../route";
import { BODIES, outputNames } from "../streams/kinds";
import { BodiesView } from "../views/bodies_view";
import { Inspector, type InspectorState } from "../views/inspector";
import type { LiveView } from "../views/live_view";
import { Screen } from "../views/screen";
import { labelOf } from "./output_strip";

const SIDES = [
  { field: "output", label: "First picture" },
  { field: "beside", label: "Second picture" },
] as const;

/** The large picture, or two side by side. */
export class Panes implements Component {
  readonly root = element("div", { className: "panes" });
  private readonly panes;

  constructor(
    daemon: Daemon,
    private readonly stream: string,
    state: InspectorState,
  ) {
    const target = { daemon, stream, use: "main" } as const;
    this.panes = SIDES.map(({ field, label }) => {
      const screen = new Screen((output) =>
        output === BODIES ? new BodiesView(target) : new Inspector(target, output, state),
      );
      const choice = element("select", { className: "badge choice", ariaLabel: label });
      choice.onchange = () => changeRoute({ [field]: choice.value });
      screen.root.append(choice);
      this.root.append(screen.root);
      return { screen, choice };
    });
  }

  /** Shows this with the reason why there is no picture. */
  addToNotice(node: HTMLElement): void {
    this.panes[0]?.screen.notice.append(node);
  }

  update(stream: StreamInfo, shown: string[]): void {
    const names = outputNames(stream);
    this.root.classList.toggle("pair", shown.length > 1);
    this.panes.forEach(({ screen, choice }, index) => {
      screen.root.hidden = index > 0 && index >= shown.length;
      screen.show(stream, shown[index]);
      screen.view?.surface.repaint();
      if (names.join() !== Array.from(choice.options, ({ value }) => value).join()) {
        choice.replaceChildren(...names.map((name) => new Option(labelOf(name), name)));
      }
      choice.hidden = shown.length < 2;
      choice.value = shown[index] ?? "";
    });
  }

  deliveries(): Delivery[] {
    return this.views().flatMap(({ shown }) => shown ?? []);
  }

  focus(index = 0): void {
    this.views()[index]?.surface.canvas.focus();
  }

  /** Saves what is on show, marks included, as a PNG. */
  snapshot(): void {
    const views = this.views();
    const [first] = views;
    if (!first?.shown) return;
    const parts = views.map((view) => {
      const { x, y, width, height } = view.area();
      const pixels = (length: number) => Math.max(Math.round(length * devicePixelRatio), 0);
      const context = view.surface.canvas.getContext("2d");
      return context?.getImageData(pixels(x), pixels(y), pixels(width) || 1, pixels(height) || 1);
    }).flatMap((part) => part ?? []);
    const sheet = element("canvas", {
      width: parts.reduce((sum, { width }) => sum + width, 0),
      height: Math.max(...parts.map(({ height }) => height)),
    });
    let left = 0;
    for (const part of parts) {
      sheet.getContext("2d")?.putImageData(part, left, 0);
      left += part.width;
    }
    const name = `${this.stream}-${first.shown.image.frameId}.png`;
    sheet.toBlob((png) => {
      if (png) download(png, name);
    });
  }

  dispose(): void {
    for (const { screen } of this.panes) screen.dispose();
  }

  private views(): LiveView[] {
    return this.panes.flatMap(({ screen }) => screen.view ?? []);
  }
}
