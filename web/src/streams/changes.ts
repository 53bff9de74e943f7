// Every change of a stream's settings goes through changeStream(), so that it can be undone.
import type { Stage, Value } from "fovea/v1/catalog_pb";

import { callApi, streamPath } from "../link/api";
import type { Daemon } from "../link/daemon";
import { historyOf, type Outcome } from "./edit_history";

export type Change = {
  /** For the Undo button, as in "Remove pupil". */
  label: string;
  /** Changes in a row with the same object here are one step, as those of a drag are. */
  gesture?: object;
} & (
  | { stage: string; params: Record<string, Value> } // The stage may be "source".
  | { stages: (present: Stage[]) => Stage[] }
  | { patch: object } // The body of PATCH /api/streams/NAME.
  | { revert: true } // Back to the saved settings.
);

/** One for the stages, and one for the source's live parameters. */
const MAX_REVISIONS_PER_REQUEST = 2;

/** Resolves to the reason for a refusal, which is empty on success. */
export function changeStream(daemon: Daemon, stream: string, change: Change): Promise<string> {
  const make = () => send(daemon, stream, change);
  return historyOf(daemon.access, stream).record(change.label, make, change.gesture);
}

async function send(daemon: Daemon, stream: string, change: Change): Promise<Outcome> {
  if ("patch" in change || "revert" in change) {
    const { error } = await ("patch" in change
      ? callApi(daemon.access, "PATCH", streamPath(stream), change.patch)
      : callApi(daemon.access, "POST", streamPath(stream, "revert")));
    return { error, revisions: MAX_REVISIONS_PER_REQUEST };
  }
  if ("params" in change) {
    const value = { stream, stage: change.stage, params: change.params };
    return { error: (await daemon.command({ case: "setParams", value })).error, revisions: 1 };
  }
  const { stages = [], revision } = daemon.streams.get(stream) ?? {};
  const value = { stream, stages: change.stages(stages), ifRevision: revision };
  return { error: (await daemon.command({ case: "setStages", value })).error, revisions: 1 };
}
