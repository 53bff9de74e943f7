import type { Result } from "fovea/v1/result_pb";
import { ColumnRole } from "fovea/v1/table_pb";

import type { Rows } from "../results/tables";
import { columnOf } from "./mark_shapes";
import type { Mark } from "./marks";
import { byColor, type Context, hairline } from "./pen";
import type { Placement } from "./placement";

/** The pictures that a trail reaches back. */
const MAX_STEPS = 90;
/** For all of a table's trails in view, which are shorter in a crowd. */
const MAX_DRAWN_STEPS = 16_000;
/** An item that is missing from more pictures begins a new trail. */
const MAX_ABSENCE = 10;
const OPACITY = 0.75;

interface Trail {
  /** The x and y of each place in turn, oldest first. */
  places: number[];
  lastSeen: number;
}

type Moment = Pick<Result, "runId" | "revision" | "frameId" | "mediaTimeNs">;

/** Where the items with ids were in the last pictures. */
export class Trails {
  /** By table, and then by id. */
  private readonly tables = new Map<string, Map<number, Trail>>();
  private last?: Moment;
  private pictures = 0;

  add({ runId, revision, frameId, mediaTimeNs }: Result, tables: Rows[]): void {
    const [last, now] = [this.last, { runId, revision, frameId, mediaTimeNs }];
    if (last?.runId === runId && last.frameId === frameId) return;
    if (!last || !continues(last, now)) this.tables.clear();
    this.last = now;
    this.pictures++;
    for (const rows of tables) {
      if (rows.indexOf(ColumnRole.ID) >= 0) this.extend(rows);
    }
  }

  clear(): void {
    this.tables.clear();
    this.last = undefined;
  }

  draw(context: Context, rows: Rows, marks: Mark[], placement: Placement): void {
    const trails = this.tables.get(keyOf(rows));
    if (!trails) return;
    const steps = Math.ceil(MAX_DRAWN_STEPS / marks.length);
    context.save();
    context.globalAlpha = OPACITY;
    context.lineWidth = steps < MAX_STEPS ? hairline(context) : 1;
    for (const [color, group] of byColor(marks, (mark) => mark.color)) {
      context.beginPath();
      for (const mark of group) {
        traceTrail(context, mark, trails.get(mark.id)?.places ?? [], steps, placement);
      }
      context.strokeStyle = color;
      context.stroke();
    }
    context.restore();
  }

  private extend(rows: Rows): void {
    const trails = this.tables.get(keyOf(rows)) ?? new Map<number, Trail>();
    this.tables.set(keyOf(rows), trails);
    const [id, x, y] = [columnOf(rows, ColumnRole.ID), columnOf(rows, "x"), columnOf(rows, "y")];
    for (let row = 0; row < rows.count; row++) {
      if (!id(row)) continue;
      const trail = trails.get(id(row)) ?? { places: [], lastSeen: 0 };
      if (trail.places.length === 0) trails.set(id(row), trail);
      trail.lastSeen = this.pictures;
      // Old places go in batches, so that they are seldom copied.
      if (trail.places.push(x(row), y(row)) > 4 * MAX_STEPS) trail.places.splice(0, 2 * MAX_STEPS);
    }
    for (const [each, { lastSeen }] of trails) {
      if (this.pictures - lastSeen > MAX_ABSENCE) trails.delete(each);
    }
  }
}

function keyOf({ info }: Rows): string {
  return `${info.stage}.${info.name}`;
}

/** Not after a restart, a seek or the end of a loop, nor a change that may give ids out afresh. */
function continues(last: Moment, now: Moment): boolean {
  const isSameRun = now.runId === last.runId && now.revision === last.revision;
  return isSameRun && now.frameId > last.frameId && now.mediaTimeNs >= last.mediaTimeNs;
}

/** Backwards from the mark, leaving out steps within it: they would hide the item. */
function traceTrail(path: CanvasPath, mark: Mark, places: number[], steps: number, to: Placement) {
  const { centre, outline } = mark;
  const radius = Math.min(outline.halfWidth, outline.halfHeight);
  const distanceOf = (x: number, y: number) => Math.hypot(x - centre.x, y - centre.y);
  const first = Math.max(places.length - 2 * (Math.min(steps, MAX_STEPS) + 1), 0);
  let isInside = true;
  for (let at = places.length - 4; at >= first; at -= 2) {
    const { x, y } = to.fromSource({ x: places[at] ?? NaN, y: places[at + 1] ?? NaN });
    const share = radius / distanceOf(x, y);
    if (share < 1 && isInside) {
      path.moveTo(centre.x + share * (x - centre.x), centre.y + share * (y - centre.y));
    }
    isInside = !(share < 1);
    if (!isInside) path.lineTo(x, y);
  }
}
