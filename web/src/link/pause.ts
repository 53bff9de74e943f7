import type { Delivery } from "./image_feed";

/** How the pictures of the stream on show stand still. */
export interface Pause {
  stream: string;
  /**
   * Absent if the daemon has paused the stream. Otherwise it runs on, and the page shows these
   * pictures of one frame, by stage. There are none until they have all arrived.
   */
  frozen?: Map<string, Delivery>;
}

let current: Pause | undefined;

export function pauseOf(stream: string): Pause | undefined {
  return current?.stream === stream ? current : undefined;
}

export function setPause(pause?: Pause): void {
  current = pause;
}
