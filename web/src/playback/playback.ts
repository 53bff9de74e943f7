import { type StreamInfo, StreamState } from "fovea/v1/catalog_pb";
import { Encoding } from "fovea/v1/image_pb";

import { button, type Component, element } from "../dom";
import { icon } from "../icons";
import type { Daemon } from "../link/daemon";
import type { Delivery } from "../link/image_feed";
import { setPause } from "../link/pause";
import { BODIES } from "../streams/kinds";
import { SOURCE } from "../streams/stage_edits";
import { FrameGrab, isOneFrame } from "./frame_grab";
import { PlaybackWatch } from "./playback_watch";
import { SeekBar } from "./seek_bar";

/** Below this rate, the next frame is too long in coming to stand for the one on show. */
const STILLS_PER_SECOND = 2;

/**
 * Pauses a stream's page. The control role pauses a file in the daemon. Otherwise the stream runs
 * on, and only the page's pictures are frozen.
 */
export class Playback implements Component {
  /** The bar for a file. */
  readonly root: HTMLElement;
  /** For the toolbar. It is hidden while the bar has its own. */
  readonly button = button("Pause", () => this.toggle());
  private readonly barButton = button("Pause", () => this.toggle());
  private readonly watch: PlaybackWatch;
  private readonly bar: SeekBar;
  private frozen?: Map<string, Delivery>;
  private grab?: FrameGrab;
  private stages: string[] = [];

  /** `onShow` gives what the panes show. `onChange` must call update(). */
  constructor(
    private readonly daemon: Daemon,
    private stream: StreamInfo,
    private readonly onShow: () => Delivery[],
    private readonly onChange: () => void,
  ) {
    this.watch = new PlaybackWatch(daemon, stream.name, () => this.render());
    this.bar = new SeekBar(this.watch, this.barButton);
    this.root = this.bar.root;
  }

  /** Whether the page's pictures stand still while the stream runs on. */
  get isFrozen(): boolean {
    return this.frozen !== undefined;
  }

  update(stream: StreamInfo, shown: string[]): void {
    if (stream.restarts !== this.stream.restarts) this.thaw();
    this.stream = stream;
    this.stages = shown.map((output) => (output === BODIES ? SOURCE : output));
    this.grab?.update(stream);
    this.watch.update(stream);
    this.render();
  }

  dispose(): void {
    this.watch.dispose();
    this.thaw();
    setPause();
  }

  press(key: string, event: Event): void {
    // Space presses the button that has the focus.
    const { target } = event;
    const isTaken = target instanceof Element && target.matches("button, summary, [type=checkbox]");
    if (key === "k" || (key === " " && !isTaken)) {
      event.preventDefault();
      this.toggle();
    } else if ((key === "," || key === ".") && this.controlsFile()) {
      this.watch.send({ step: key === "," ? -1 : 1 });
    }
  }

  private controlsFile(): boolean {
    return this.watch.status !== undefined && this.daemon.access.role !== "view";
  }

  private toggle(): void {
    const isPlaying = this.watch.status?.state === "playing";
    if (this.frozen) this.thaw();
    else if (this.controlsFile()) this.watch.send({ paused: isPlaying });
    else if (this.canFreeze()) this.freeze();
    this.onChange();
  }

  private canFreeze(): boolean {
    const { state } = this.stream;
    return this.stages.length > 0 && state !== StreamState.ENDED && state !== StreamState.FAILED;
  }

  private freeze(): void {
    const shown = this.onShow();
    const isWhole = ({ image }: Delivery) =>
      image.encoding === Encoding.RAW &&
      image.width === this.stream.outputs.find(({ name }) => name === image.stage)?.width;
    const isSlow = (this.stream.stats?.framesPerSecond ?? 0) < STILLS_PER_SECOND;
    const isComplete = shown.length === this.stages.length && shown.every(isWhole);
    if (isSlow && isComplete && isOneFrame(shown)) {
      this.frozen = new Map(shown.map((delivery) => [delivery.image.stage, delivery]));
      return;
    }
    this.frozen = new Map();
    this.grab = new FrameGrab(this.daemon, this.stream, this.stages, (frames) => {
      this.grab = undefined;
      this.frozen = frames;
      this.render();
    });
  }

  private thaw(): void {
    this.grab?.dispose();
    this.grab = this.frozen = undefined;
  }

  private render(): void {
    const { frozen } = this;
    const { status } = this.watch;
    const isPaused = frozen !== undefined || status?.state === "paused";
    setPause(isPaused ? { stream: this.stream.name, frozen } : undefined);
    this.root.hidden = !status;
    this.button.hidden = status !== undefined;
    if (status && !frozen) this.bar.update(status, this.controlsFile());
    for (const each of [this.button, this.barButton]) this.label(each);
  }

  private label(node: HTMLButtonElement): void {
    const state = this.controlsFile() ? this.watch.status?.state : undefined;
    const ofFile = state && { playing: "Pause", paused: "Play", ended: "Play again" }[state];
    const label = this.frozen ? "Resume" : (ofFile ?? "Pause");
    const effect = ofFile ? "for everyone" : "on this page alone";
    node.disabled = !this.frozen && !ofFile && !this.canFreeze();
    node.title = `${label}, ${effect} (Space)`;
    node.ariaBusy = String(this.grab !== undefined);
    node.classList.toggle("paused", label !== "Pause");
    if (node.ariaLabel === label && node.children.length > 1) return;
    node.ariaLabel = label;
    node.replaceChildren(icon(label === "Pause" ? "pause" : "play"), element("span", {}, label));
  }
}
