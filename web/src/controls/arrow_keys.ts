import type { EditOptions } from "./editors";

const DIRECTIONS: Record<string, number | undefined> = { ArrowDown: -1, ArrowUp: 1 };
const SLIDER_DIRECTIONS: typeof DIRECTIONS = { ...DIRECTIONS, ArrowLeft: -1, ArrowRight: 1 };
/** Refused values that one press passes over, such as the even widths of a filter. */
const MAX_SKIPS = 3;

type Next = (from: number, direction: number) => number;

/** Steps a number with the arrow keys. After a refusal they go on from the refused value. */
export class ArrowKeys {
  private last?: { direction: number; number: number };
  private inForce?: number;
  /** A key that is held makes one step to undo. */
  private gesture = {};

  constructor(
    private readonly field: HTMLInputElement,
    private readonly edit: (number: number, options: EditOptions) => void,
  ) {}

  listen(input: HTMLInputElement, next: Next): void {
    const directions = input.type === "range" ? SLIDER_DIRECTIONS : DIRECTIONS;
    input.addEventListener("keydown", (event) => {
      const direction = directions[event.key];
      if (!direction) return;
      event.preventDefault();
      if (!event.repeat) this.gesture = {};
      this.step(next, direction, MAX_SKIPS);
    });
    for (const type of ["input", "blur"]) {
      input.addEventListener(type, () => (this.last = undefined));
    }
  }

  /** Takes the value in force. */
  follow(number: number): void {
    if (number !== this.inForce) this.last = undefined;
    this.inForce = number;
  }

  private step(next: Next, direction: number, skips: number): void {
    const from = this.last?.direction === direction ? this.last.number : this.field.valueAsNumber;
    const number = next(from, direction);
    if (number === from) return;
    const attempt = (this.last = { direction, number });
    const onRefused = () => {
      if (skips > 0 && this.last === attempt) this.step(next, direction, skips - 1);
    };
    this.edit(number, { gesture: this.gesture, onRefused });
  }
}
