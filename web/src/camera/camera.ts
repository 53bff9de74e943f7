import { Encoding } from "fovea/v1/image_pb";

import { element } from "../dom";
import type { Daemon } from "../link/daemon";
import type { Received } from "../link/wire";
import { takesPushes } from "../streams/kinds";

/** The size of what is pushed. The demo's `webcam` stream is tuned to it. */
const FRAME = { width: 480, height: 360 };
const WANTED = { facingMode: "user", width: { ideal: 1280 }, height: { ideal: 720 } };
const QUALITY = 0.85;
const SLOW_LINK_QUALITY = 0.3;
const SLOW_BYTES_PER_SECOND = 250_000;
const MIN_INTERVAL_MS = 33;
const REFUSED_INTERVAL_MS = 500;
/** An outcome can get lost, as in a `gap`. The next frame is then pushed without it. */
const OUTCOME_TIMEOUT_MS = 4000;

const REFUSALS: Record<string, string | undefined> = {
  NotAllowedError: "The camera is blocked. Allow it in the address bar, and try again.",
  NotFoundError: "This device has no camera.",
  NotReadableError: "The camera cannot be opened. Close any other program that uses it.",
};
const INSECURE =
  "Browsers offer the camera only on localhost or over TLS. Open this page as localhost, " +
  "or give the daemon a certificate.";

/** This device's camera, of which a mirrored part is pushed to a stream, one frame at a time. */
export class Camera {
  readonly video = element("video", { muted: true, playsInline: true });
  zoom = 3;
  /** The middle of the part, as shares of the camera's width and height. */
  aim = { x: 0.5, y: 0.45 };
  private readonly canvas = element("canvas", FRAME);
  private media?: MediaStream;
  /** Rises with each start and stop, which ends whatever the one before set going. */
  private run = 0;
  private frameId = 0n;
  private refusal = "";

  /** `onChange` follows each start and stop, and each change in why no frames get through. */
  constructor(
    private readonly daemon: Daemon,
    private readonly stream: string,
    private readonly onChange: (problem: string) => void,
  ) {}

  get isOn(): boolean {
    return this.media !== undefined;
  }

  async start(): Promise<void> {
    const run = ++this.run;
    try {
      if (!("mediaDevices" in navigator)) throw new Error(INSECURE);
      const media = await navigator.mediaDevices.getUserMedia({ video: WANTED });
      if (run !== this.run) {
        release(media);
        return;
      }
      this.video.srcObject = this.media = media;
      for (const track of media.getTracks()) track.onended = () => this.stop("The camera is gone.");
      this.onChange((this.refusal = ""));
      await this.video.play();
      while (run === this.run) await this.pushNext(run);
    } catch (error) {
      const { name, message } = error as Error;
      if (run === this.run) this.stop(REFUSALS[name] ?? message);
    }
  }

  stop(problem = ""): void {
    this.run++;
    if (this.media) release(this.media);
    this.media = undefined;
    this.video.srcObject = null;
    this.onChange(problem);
  }

  /** The part that is pushed, in the camera's pixels. */
  part(): DOMRect {
    const { videoWidth, videoHeight } = this.video;
    const scale = Math.min(videoWidth / FRAME.width, videoHeight / FRAME.height) / this.zoom;
    const [width, height] = [scale * FRAME.width, scale * FRAME.height];
    const x = Math.min(Math.max(this.aim.x * videoWidth - width / 2, 0), videoWidth - width);
    const y = Math.min(Math.max(this.aim.y * videoHeight - height / 2, 0), videoHeight - height);
    return new DOMRect(x, y, width, height);
  }

  private async pushNext(run: number): Promise<void> {
    const pause = sleep(MIN_INTERVAL_MS);
    const data = this.daemon.connected && !document.hidden ? await this.capture() : undefined;
    const refusal = data && run === this.run ? await this.push(data) : "";
    if (run !== this.run) return;
    // Other refusals pass, such as that of a stream that is restarting.
    if (refusal && !mayPush(this.daemon, this.stream)) throw new Error(refusal);
    if (refusal !== this.refusal) this.onChange((this.refusal = refusal));
    await (refusal ? sleep(REFUSED_INTERVAL_MS) : pause);
  }

  private async capture(): Promise<Uint8Array | undefined> {
    const { x, y, width, height } = this.part();
    const context = this.canvas.getContext("2d");
    if (!context || width === 0) return undefined;
    context.setTransform(-1, 0, 0, 1, FRAME.width, 0);
    context.drawImage(this.video, x, y, width, height, 0, 0, FRAME.width, FRAME.height);
    const isSlow = this.daemon.pacer.bytesPerSecond() < SLOW_BYTES_PER_SECOND;
    const jpeg = await new Promise<Blob | null>((resolve) => {
      this.canvas.toBlob(resolve, "image/jpeg", isSlow ? SLOW_LINK_QUALITY : QUALITY);
    });
    return jpeg ? new Uint8Array(await jpeg.arrayBuffer()) : undefined;
  }

  /** Resolves once the frame has its outcome, or can get none, to the reason if it is refused. */
  private async push(data: Uint8Array): Promise<string> {
    const { daemon, stream } = this;
    const frameId = this.frameId++;
    let settle: () => void = () => undefined;
    const outcome = new Promise<void>((resolve) => (settle = resolve));
    const listener = ({ kind }: Received) => {
      const isOutcome = kind.case === "result" || kind.case === "frameLost";
      const isOurs = isOutcome && kind.value.stream === stream && kind.value.frameId === frameId;
      if (isOurs || kind.case === "hello") settle();
    };
    daemon.listeners.add(listener);
    try {
      const captureTimeNs = BigInt(Date.now()) * 1_000_000n;
      const value = { stream, frameId, captureTimeNs, encoding: Encoding.JPEG, data };
      const { error } = await daemon.command({ case: "push", value });
      if (!error) await Promise.race([outcome, sleep(OUTCOME_TIMEOUT_MS)]);
      return daemon.connected ? error : "";
    } finally {
      daemon.listeners.delete(listener);
    }
  }
}

/** Whether this page may push frames to a stream. */
export function mayPush(daemon: Daemon, stream: string): boolean {
  const info = daemon.streams.get(stream);
  return info !== undefined && takesPushes(info) && daemon.access.role !== "view";
}

function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

function release(media: MediaStream): void {
  for (const track of media.getTracks()) track.stop();
}
