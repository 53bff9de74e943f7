import type { Result } from "fovea/v1/result_pb";

import { setText } from "../dom";
import type { Delivery } from "../link/image_feed";
import type { WantedImage } from "../link/quality_levels";
import { RouteField } from "../route_field";
import { SOURCE } from "../streams/stage_edits";
import { defaultDisplay } from "./frame_view";
import { attachGestures } from "./gestures";
import { LiveView, type ViewTarget } from "./live_view";
import { Orbit } from "./orbit";
import { StarRenderer } from "./star_renderer";
import type { Size } from "./surface";

/** The view holds this share of the bodies, so that a few that escape do not shrink the rest. */
const FRAMED_SHARE = 0.9;
const FRAMING_SAMPLES = 512;
/** How far the framing moves towards the bodies' present spread with each result. */
const FRAMING_EASE = 0.02;

/** An n-body simulation, drawn from its positions, or else as the daemon's flat picture. */
export class BodiesView extends LiveView {
  private readonly orbit = new Orbit(() => {
    this.surface.repaint();
    this.orbitField.saveSoon();
  });
  private readonly orbitField: RouteField = new RouteField("orbit", this.orbit);
  private readonly flat = defaultDisplay();
  private radius?: number;

  constructor(target: ViewTarget) {
    super(target, SOURCE, "bodies");
    if (target.use !== "main") return;
    attachGestures(this.surface.canvas, this.orbit);
    this.surface.canvas.classList.add("rotatable");
  }

  override dispose(): void {
    this.orbitField.dispose();
    super.dispose();
  }

  protected wanted({ width, height }: Size): WantedImage {
    const bodies = StarRenderer.get() !== undefined;
    // Without WebGL, the results still give the energy.
    const result = !bodies && this.target.use === "main" ? "optional" : "none";
    return { width, height, raw: false, bodies, result };
  }

  protected onShown({ result, positions }: Delivery): void {
    if (positions) {
      const radius = framingRadius(positions);
      this.radius ??= radius;
      this.radius += FRAMING_EASE * (radius - this.radius);
      this.orbit.drift();
    }
    setText(this.caption, this.target.use === "main" ? describe(result) : "");
  }

  protected paint(context: CanvasRenderingContext2D, size: Size, shown: Delivery): void {
    if (this.target.use === "main") this.orbitField.follow();
    const { image, positions } = shown;
    const { radius, orbit, flat } = this;
    const renderer = StarRenderer.get();
    if (renderer && positions && radius) {
      renderer.draw(context, size, { positions, radius, orbit });
    } else {
      const { x, y, width, height } = flat.viewport.boxOf(image, size);
      context.drawImage(this.picture.render(image, flat.toning), x, y, width, height);
    }
  }
}

function describe(result: Result | undefined): string {
  const hasWebGl = StarRenderer.get() !== undefined;
  const parts = hasWebGl ? [] : ["Flat, since this browser has no WebGL 2"];
  if (!result?.bodies) return parts[0] ?? "Flat, until the link can carry the bodies";
  const { count, time, totalEnergy } = result.bodies;
  parts.push(`${count.toLocaleString("en")} bodies`, `time ${time.toFixed(2)}`);
  return [...parts, `energy ${totalEnergy.toPrecision(6)}`].join(" · ");
}

function framingRadius(positions: Float32Array): number {
  const step = 3 * Math.ceil(positions.length / 3 / FRAMING_SAMPLES);
  const radii: number[] = [];
  for (let i = 0; i < positions.length; i += step) {
    radii.push(Math.hypot(...positions.slice(i, i + 3)));
  }
  radii.sort((a, b) => a - b);
  const radius = radii[Math.floor(FRAMED_SHARE * radii.length)] ?? 0;
  return Number.isFinite(radius) && radius > 0 ? radius / FRAMED_SHARE : 1;
}
