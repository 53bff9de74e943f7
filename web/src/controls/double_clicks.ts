/** Some phones count no clicks, so a second tap this soon is taken for a double one. */
const DOUBLE_TAP_MS = 350;
const DOUBLE_TAP_PX = 20;

/**
 * A click on a button such as Remove may bring another control under the pointer. This keeps the
 * second half of a double click from reaching it.
 */
export function guardDoubleClicks(): void {
  let first: { button: Element | null; click: MouseEvent } | undefined;
  const guard = (event: MouseEvent) => {
    const button = event.target instanceof Element ? event.target.closest("button") : null;
    if (first?.button && first.button !== button && isRepeat(event, first.click)) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.type === "click") {
      first = { button, click: event };
    }
  };
  addEventListener("mousedown", guard, true);
  addEventListener("click", guard, true);
}

function isRepeat(event: MouseEvent, first: MouseEvent): boolean {
  const isTap = first instanceof PointerEvent && first.pointerType === "touch";
  const isNear = Math.hypot(event.x - first.x, event.y - first.y) < DOUBLE_TAP_PX;
  return event.detail > 1 || (isTap && isNear && event.timeStamp - first.timeStamp < DOUBLE_TAP_MS);
}
