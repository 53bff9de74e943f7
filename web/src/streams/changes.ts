// Every change of a stream's settings goes through changeStream(), so that it can be undone.
import type { Stage, Value } from "fovea/v1/catalog_pb";

import { callApi, streamPath } from "../link/api";
import type { Daemon } from "../link/daemon";

export type Change = {
  /** For the Undo button, as in "Remove pupil". */
  label: string;
  /** Changes in a row with the same object here are one step, as those of a drag are. */
  gesture?: object;
} & (
  | { stage: string; params: Record<string, Value> } // The stage may be "source".
  | { stages: (present: Stage[]) => Stage[] }
  | { patch: object } // The body of PATCH /api/streams/NAME.
);

/** Resolves to the reason for a refusal, which is empty on success. */
export async function changeStream(daemon: Daemon, stream: string, change: Change) {
  if ("patch" in change) {
    return (await callApi(daemon.access, "PATCH", streamPath(stream), change.patch)).error;
  }
  if ("params" in change) {
    const value = { stream, stage: change.stage, params: change.params };
    return (await daemon.command({ case: "setParams", value })).error;
  }
  const { stages = [], revision } = daemon.streams.get(stream) ?? {};
  const value = { stream, stages: change.stages(stages), ifRevision: revision };
  return (await daemon.command({ case: "setStages", value })).error;
}
