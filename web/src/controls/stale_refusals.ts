import { setReason } from "../dom";

/**
 * Takes the refusals out of a part of the page once what they were judged by has changed: the
 * stream, the config, the role or the connection.
 */
export class StaleRefusals {
  private state?: string;

  /** Returns whether it has. */
  update(root: HTMLElement, ...state: unknown[]): boolean {
    const before = this.state;
    this.state = state.join();
    if (before === undefined || before === this.state) return false;
    // A compiler's message is about the text in its box, which is still there to be mended.
    for (const line of root.querySelectorAll<HTMLElement>(".refusal:not(.code > .listing)")) {
      setReason(line, "");
    }
    return true;
  }
}
