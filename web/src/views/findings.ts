import type { Result } from "fovea/v1/result_pb";

import type { Placement, Point } from "./placement";

const MINIMUM_COLOR = "#5fd4ee";
const MAXIMUM_COLOR = "#ffc261";
/** Lies under each mark, so that it shows on a bright picture too. */
const OUTLINE_COLOR = "rgba(0, 0, 0, 0.6)";
const MARK_RADIUS = 7;
const TICK_LENGTH = 5;
const TICK_DIRECTIONS = [[1, 0], [0, 1], [-1, 0], [0, -1]] as const;
const LABEL_DISTANCE = 20;

/** Draws what was found in a frame over that frame's image. */
export function drawFindings(
  context: CanvasRenderingContext2D,
  result: Result,
  placement: Placement,
): void {
  const { box } = placement;
  context.beginPath();
  context.rect(box.x, box.y, box.width, box.height);
  context.clip();
  context.font = "600 11px system-ui, sans-serif";
  context.textAlign = "center";
  context.textBaseline = "middle";
  context.lineJoin = "round";

  // An extremum of zero means that nothing of that sign was found, and its place means nothing.
  // A reflection often lies within a pupil, so the two labels go to opposite sides.
  for (const { minimum, maximum } of result.extrema) {
    if (minimum?.value) drawMark(context, placement.fromSource(minimum), MINIMUM_COLOR, "min", 1);
    if (maximum?.value) drawMark(context, placement.fromSource(maximum), MAXIMUM_COLOR, "max", -1);
  }
}

/** A ring with ticks, which leaves the point itself in view. */
function drawMark(
  context: CanvasRenderingContext2D,
  { x, y }: Point,
  color: string,
  label: string,
  labelSide: 1 | -1,
): void {
  const mark = new Path2D();
  mark.arc(x, y, MARK_RADIUS, 0, 2 * Math.PI);
  for (const [dx, dy] of TICK_DIRECTIONS) {
    mark.moveTo(x + dx * MARK_RADIUS, y + dy * MARK_RADIUS);
    mark.lineTo(x + dx * (MARK_RADIUS + TICK_LENGTH), y + dy * (MARK_RADIUS + TICK_LENGTH));
  }
  const labelY = y + labelSide * LABEL_DISTANCE;

  context.strokeStyle = OUTLINE_COLOR;
  context.lineWidth = 3.5;
  context.stroke(mark);
  context.strokeText(label, x, labelY);

  context.strokeStyle = context.fillStyle = color;
  context.lineWidth = 1.5;
  context.stroke(mark);
  context.fillText(label, x, labelY);
}
