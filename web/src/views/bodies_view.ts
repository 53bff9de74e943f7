import type { Bodies } from "fovea/v1/result_pb";

import type { Component } from "../dom";
import type { Cancel, Daemon } from "../link/daemon";
import { Orbit } from "./orbit";
import { type Size, Surface } from "./surface";

/** Where bodies overlap, this adds up through light blue to white. */
const BODY_COLOR = "#7fb0ff";
/** The view holds this share of the bodies, so that a few that escape do not shrink the rest. */
const FRAMED_SHARE = 0.9;
const FRAMING_SAMPLES = 512;
/** How far the framing moves towards the bodies' present spread with each result. */
const FRAMING_EASE = 0.01;

/** An n-body simulation, drawn from its positions. */
export class BodiesView implements Component {
  readonly root: HTMLElement;
  private readonly surface: Surface;
  private readonly orbit = new Orbit(() => this.surface.repaint());
  private readonly cancel: Cancel;
  private positions: number[] = [];
  private radius?: number;

  constructor(daemon: Daemon, stream: string, options: { maxRate: number; interactive: boolean }) {
    this.surface = new Surface(`${stream}: bodies`, {
      paint: (context, size) => this.paint(context, size),
    });
    this.root = this.surface.root;
    if (options.interactive) this.orbit.attach(this.surface.canvas);
    this.cancel = daemon.subscribeResults(stream, options.maxRate, ({ bodies }) => {
      if (bodies) this.show(bodies);
    });
  }

  dispose(): void {
    this.cancel();
    this.surface.dispose();
  }

  private show({ count, positions, time, totalEnergy }: Bodies): void {
    this.positions = positions;
    const radius = framingRadius(positions);
    this.radius ??= radius;
    this.radius += FRAMING_EASE * (radius - this.radius);
    this.surface.setCaption(
      `${count.toLocaleString("en")} bodies · time ${time.toFixed(2)} · ` +
        `energy ${totalEnergy.toPrecision(6)}`,
    );
    this.surface.repaint();
  }

  private paint(context: CanvasRenderingContext2D, { width, height }: Size): void {
    if (this.radius === undefined) return;
    const { positions, orbit } = this;
    const side = Math.min(width, height);
    const scale = (orbit.zoom * side) / (2 * this.radius);
    const [cosSpin, sinSpin] = [Math.cos(orbit.spin), Math.sin(orbit.spin)];
    const [cosTilt, sinTilt] = [Math.cos(orbit.tilt), Math.sin(orbit.tilt)];
    const { size, opacity } = dotStyle(side / Math.sqrt(positions.length / 3));

    context.translate((width - size) / 2, (height - size) / 2);
    context.globalCompositeOperation = "lighter";
    context.globalAlpha = opacity;
    context.fillStyle = BODY_COLOR;
    for (let i = 0; i < positions.length; i += 3) {
      const x = positions[i] ?? 0;
      const y = positions[i + 1] ?? 0;
      const z = positions[i + 2] ?? 0;
      const across = cosSpin * x - sinSpin * y;
      const down = cosTilt * (sinSpin * x + cosSpin * y) - sinTilt * z;
      context.fillRect(scale * across, scale * down, size, size);
    }
  }
}

/** Crowded bodies get smaller and fainter dots. `spacing` is in pixels, were they spread evenly. */
function dotStyle(spacing: number): { size: number; opacity: number } {
  return {
    size: Math.min(Math.max(spacing / 8, 1.25), 5),
    opacity: Math.min(Math.max(spacing / 8, 0.15), 0.9),
  };
}

function framingRadius(positions: number[]): number {
  const step = 3 * Math.ceil(positions.length / 3 / FRAMING_SAMPLES);
  const radii: number[] = [];
  for (let i = 0; i < positions.length; i += step) {
    radii.push(Math.hypot(...positions.slice(i, i + 3)));
  }
  radii.sort((a, b) => a - b);
  const radius = radii[Math.floor(FRAMED_SHARE * radii.length)] ?? 0;
  return Number.isFinite(radius) && radius > 0 ? radius / FRAMED_SHARE : 1;
}
