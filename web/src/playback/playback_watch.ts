import type { StreamInfo } from "fovea/v1/catalog_pb";

import { callApi, streamPath } from "../link/api";
import type { Daemon } from "../link/daemon";

/** A file's answer to /api/streams/NAME/playback. */
export interface PlaybackStatus {
  seekable: boolean;
  state: "playing" | "paused" | "ended";
  busy: boolean;
  frame: number | null;
  time_s: number | null;
  frames: number | null;
  last_time_s: number | null;
  sinks_ended: boolean;
  seek_refusal: string;
}

export interface PlaybackRequest {
  paused?: boolean;
  frame?: number;
  time_s?: number;
  step?: number;
}

const POLL_MS = { busy: 50, playing: 250, still: 1000 };

/** Follows a stream's place in its file, and moves it. A live stream is asked once. */
export class PlaybackWatch {
  /** Absent unless the stream plays a file. */
  status?: PlaybackStatus;
  /** Of the last request, while its cause lasts. */
  refusal = "";
  private key = "";
  private state?: StreamInfo["state"];
  private timer?: number;
  /** Requests are made one after another, so that no answer overtakes another. */
  private calls = Promise.resolve();
  private readonly waiting: PlaybackRequest[] = [];
  private disposed = false;

  constructor(
    private readonly daemon: Daemon,
    private readonly stream: string,
    private readonly onChange: () => void,
  ) {}

  get isMoving(): boolean {
    return this.waiting.length > 0 || this.status?.busy === true;
  }

  update({ restarts, state }: StreamInfo): void {
    const key = `${restarts}/${this.daemon.connectionCount}`;
    if (key !== this.key || (this.status && state !== this.state)) this.poll();
    this.key = key;
    this.state = state;
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.timer);
  }

  send(request: PlaybackRequest): void {
    // A slider outruns the daemon, and only its newest place matters.
    const last = this.waiting.slice(1).at(-1);
    if (last?.frame !== undefined && request.frame !== undefined) {
      Object.assign(last, request);
      return;
    }
    this.waiting.push(request);
    this.calls = this.calls.then(async () => {
      const { text, error } = await this.call("POST", request);
      this.waiting.shift();
      this.take(text);
      this.refusal = error;
      if (!this.disposed) this.onChange();
    });
  }

  private poll(): void {
    this.calls = this.calls.then(async () => {
      this.take((await this.call("GET")).text);
      if (!this.disposed) this.onChange();
    });
  }

  private call(method: string, body?: object) {
    return callApi(this.daemon.access, method, streamPath(this.stream, "playback"), body);
  }

  /** `text` is empty if there was no answer. */
  private take(text: string): void {
    if (text) {
      const status = JSON.parse(text) as PlaybackStatus;
      if (status.seek_refusal !== this.status?.seek_refusal) this.refusal = "";
      this.status = status.seekable ? status : undefined;
    }
    clearTimeout(this.timer);
    if (this.disposed || (text && !this.status)) return;
    const isPlaying = text !== "" && this.status?.state === "playing" && !document.hidden;
    const otherwise = isPlaying ? POLL_MS.playing : POLL_MS.still;
    const delayMs = text && this.status?.busy ? POLL_MS.busy : otherwise;
    this.timer = setTimeout(() => this.poll(), delayMs);
  }
}
