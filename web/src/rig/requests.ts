// What the viewer asks the daemon in order to set up a stream.
import { callApi, streamPath } from "../link/api";
import type { Daemon } from "../link/daemon";

/** A parameter's value, as JSON has it. */
export type Plain = boolean | number | string | number[];
export type Settings = Record<string, Plain>;

/** An answer, or else the reason for a refusal. */
export interface Reply<Answer> {
  value?: Answer;
  error: string;
}

export const LIMIT_LISTS = ["read_paths", "record_paths", "socket_paths", "addresses"] as const;

/** The lists under [api], and the path of the config, which is empty if there is none. */
export type Limits = Record<(typeof LIMIT_LISTS)[number], string[]> & { config: string };

/** What a camera accepts for a live parameter, and what it has now. */
export interface Range {
  min: number;
  max: number;
  value?: number;
}

export interface SinkSettings {
  type: string;
  /** The stream's key that holds it. Empty for one from the command line. */
  key: string;
  params: Settings;
  /** The parameters whose passwords the daemon has left out. */
  redacted: string[];
}

export interface StreamIo {
  source: { type: string; params: Settings; ranges: Record<string, Range | undefined> };
  sinks: SinkSettings[];
}

export async function ask<Answer>(
  daemon: Daemon,
  method: string,
  path: string,
  body?: object,
): Promise<Reply<Answer>> {
  const { text, error } = await callApi(daemon.access, method, path, body);
  return { value: error ? undefined : (JSON.parse(text) as Answer), error };
}

export async function loadLimits(daemon: Daemon): Promise<Limits | undefined> {
  return (await ask<Limits>(daemon, "GET", "api/limits")).value;
}

export function loadIo(daemon: Daemon, stream: string): Promise<Reply<StreamIo>> {
  return ask(daemon, "GET", streamPath(stream, "io"));
}
