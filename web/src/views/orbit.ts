const RADIANS_PER_PIXEL = 0.008;
const ZOOM_PER_WHEEL_PIXEL = 0.0015;
const ZOOM_LIMIT = 20;
const KEY_STEP_PIXELS = 12;
const KEY_ZOOM = 1.2;
/** Enough to show a disc in the x-y plane as a disc. */
const FIRST_TILT = 0.6;

const ARROWS: Record<string, readonly [number, number] | undefined> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
const ZOOM_KEYS: Record<string, number | undefined> = { "+": KEY_ZOOM, "-": 1 / KEY_ZOOM };

/** A camera that circles the origin. */
export class Orbit {
  /** About the z axis, in radians. */
  spin = 0;
  /** Away from looking along the z axis, in radians. */
  tilt = FIRST_TILT;
  zoom = 1;

  constructor(private readonly onChange: () => void) {}

  /** Lets the pointer, the wheel and the keys move the camera. */
  attach(target: HTMLElement): void {
    target.tabIndex = 0;
    target.title = "Drag to rotate, scroll to zoom";
    target.classList.add("rotatable");

    // Positions are compared because a touch reports no movementX in some browsers.
    let last = { clientX: 0, clientY: 0 };
    target.onpointerdown = (event) => {
      if (!event.isPrimary) return;
      target.setPointerCapture(event.pointerId);
      last = event;
    };
    target.onpointermove = (event) => {
      if (!event.isPrimary || !target.hasPointerCapture(event.pointerId)) return;
      this.turn(event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    };
    target.onwheel = (event) => {
      event.preventDefault();
      this.magnify(Math.exp(-event.deltaY * ZOOM_PER_WHEEL_PIXEL));
    };
    target.onkeydown = (event) => this.press(event);
  }

  private press(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const arrow = ARROWS[event.key];
    const factor = ZOOM_KEYS[event.key];
    if (arrow) this.turn(arrow[0] * KEY_STEP_PIXELS, arrow[1] * KEY_STEP_PIXELS);
    if (factor) this.magnify(factor);
    if (arrow ?? factor) event.preventDefault();
  }

  private turn(dx: number, dy: number): void {
    this.spin -= dx * RADIANS_PER_PIXEL;
    this.tilt = Math.min(Math.max(this.tilt - dy * RADIANS_PER_PIXEL, 0), Math.PI);
    this.onChange();
  }

  private magnify(factor: number): void {
    this.zoom = Math.min(Math.max(this.zoom * factor, 1 / ZOOM_LIMIT), ZOOM_LIMIT);
    this.onChange();
  }
}
