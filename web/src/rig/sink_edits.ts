// Adds, changes and removes a stream's sinks.
import type { Daemon } from "../link/daemon";
import { changeStream } from "../streams/changes";
import type { SinkType } from "./declarations";
import { loadIo, type Settings, type SinkSettings } from "./requests";

const LIST_KEY = "sinks";

export interface SinkEdit {
  type: SinkType;
  /** The sink as the user saw it. Absent to add one. */
  before?: SinkSettings;
  /** The values that change. Absent to remove it. */
  edits?: Settings;
}

/** Resolves to the reason for a refusal, which is empty on success. */
export async function changeSink(daemon: Daemon, stream: string, edit: SinkEdit): Promise<string> {
  const { type, before, edits } = edit;
  // A PATCH replaces the whole list, which another client may have changed.
  const { value: io, error } = await loadIo(daemon, stream);
  if (!io) return error;
  const key = before?.key ?? (type.key || LIST_KEY);
  if (!key) return "This sink was given on the daemon's command line, so it cannot be changed.";
  if (!before && type.key && io.sinks.some((sink) => sink.type === type.name)) {
    return `A stream has one ${type.name} sink at most. Edit the one that it has.`;
  }
  const sinks = io.sinks.filter((sink) => sink.key === key);
  const text = JSON.stringify(before);
  const index = before ? sinks.findIndex((sink) => JSON.stringify(sink) === text) : sinks.length;
  if (index < 0) return "This sink has been changed or removed meanwhile. Open it again.";
  const after = edits && {
    type: type.name,
    key,
    params: { ...before?.params, ...edits },
    redacted: before?.redacted.filter((name) => !(name in edits)) ?? [],
  };
  sinks.splice(index, 1, ...(after ? [after] : []));
  const secret = sinks.find(({ redacted }) => redacted.length > 0);
  if (secret) {
    return `A ${secret.type} sink has a password, which this change would lose. Use the config.`;
  }
  const list = sinks.map((sink) => ({ type: sink.type, ...sink.params }));
  const patch = { [key]: key === LIST_KEY ? list : (after?.params ?? null) };
  const verb = !before ? "Add" : after ? "Change" : "Remove";
  return changeStream(daemon, stream, { label: `${verb} the ${type.name} sink`, patch });
}
