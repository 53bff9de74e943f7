import { button, element, refusalLine, setText } from "../dom";
import { clockText, parseClock } from "./clock_text";
import type { PlaybackStatus, PlaybackWatch } from "./playback_watch";

const SINKS_ENDED = "The stream's sinks have ended, so playing it again writes and sends nothing.";

/** A field that follows the stream, except while the user is typing in it. */
class PlaceField {
  readonly root: HTMLElement;
  readonly input: HTMLInputElement;
  private readonly total = element("span");
  private isEdited = false;

  constructor(label: string, inputMode: string, onEnter: (text: string) => void) {
    const input = element("input", { type: "text", ariaLabel: label, inputMode });
    input.oninput = () => (this.isEdited = true);
    input.onblur = () => (this.isEdited = false);
    input.onfocus = () => input.select();
    input.onchange = () => {
      this.isEdited = false;
      onEnter(input.value);
    };
    this.input = input;
    this.root = element("label", { className: "picker" }, label, input, this.total);
  }

  show(value: string, last: string, isPlaying: boolean): void {
    const isInUse = this.isEdited || (isPlaying && document.activeElement === this.input);
    if (!isInUse && this.input.value !== value) this.input.value = value;
    this.input.style.width = `calc(${Math.max(last.length, value.length, 3)}ch + 20px)`;
    setText(this.total, last && `of ${last}`);
  }
}

/** The place in a file, and the controls that move it. */
export class SeekBar {
  readonly root = element("div", { className: "playback", role: "group", ariaLabel: "Playback" });
  private readonly slider = element("input", { type: "range", min: "0", ariaLabel: "Position" });
  private readonly frame = new PlaceField("Frame", "numeric", (text) => this.enterFrame(text));
  private readonly time = new PlaceField("Time", "text", (text) => this.enterTime(text));
  private readonly steps: [HTMLButtonElement, HTMLButtonElement];
  private readonly refusal = refusalLine();
  private readonly hint = element("p", { className: "hint" });
  private isDragged = false;

  constructor(
    private readonly watch: PlaybackWatch,
    pauseButton: HTMLElement,
  ) {
    const step = (by: number, label: string, key: string) =>
      button(label, () => watch.send({ step: by }), {
        icon: by < 0 ? "left" : "right",
        className: "bare",
        title: `${label} (${key})`,
      });
    this.steps = [step(-1, "Previous frame", ","), step(1, "Next frame", ".")];
    this.slider.oninput = () => this.goTo(this.slider.valueAsNumber);
    this.slider.onpointerdown = () => (this.isDragged = true);
    this.slider.onpointerup = this.slider.onpointercancel = () => (this.isDragged = false);
    const place = element("div", { className: "position" }, this.frame.root, this.time.root);
    this.root.append(pauseButton, ...this.steps, this.slider, place, this.refusal, this.hint);
  }

  update(status: PlaybackStatus, mayControl: boolean): void {
    const { frame, frames, time_s: time, last_time_s: lastTime, state } = status;
    for (const control of [...this.steps, this.frame.input, this.time.input]) {
      control.disabled = !mayControl;
    }
    this.steps[1].disabled ||= state === "ended";
    this.slider.disabled = !mayControl || frames === null;
    setText(this.refusal, this.watch.refusal);
    setText(this.hint, status.sinks_ended ? SINKS_ENDED : "");
    if (this.watch.isMoving) return;

    const last = frames === null ? undefined : Math.max(frames - 1, frame ?? 0);
    this.slider.max = String(last ?? 0);
    if (!this.isDragged) this.slider.value = String(frame ?? 0);
    this.slider.ariaValueText = `frame ${frame ?? 0}, ${clockText(time ?? 0)}`;
    const isPlaying = state === "playing";
    this.frame.show(String(frame ?? ""), String(last ?? ""), isPlaying);
    const texts = [time, lastTime].map((each) => (each === null ? "" : clockText(each)));
    this.time.show(texts[0] ?? "", texts[1] ?? "", isPlaying);
  }

  private goTo(frame: number): void {
    const { status, isMoving } = this.watch;
    // Unlike a seek, a step leaves the trackers their memory.
    const isNext = status?.state === "paused" && !isMoving && status.frame === frame - 1;
    this.watch.send(isNext ? { step: 1 } : { frame });
  }

  private enterFrame(text: string): void {
    const digits = /^\s*(\d+|\d{1,3}([, ]\d{3})+)\s*$/.test(text) ? text.replace(/\D/g, "") : "";
    if (digits) this.watch.send({ frame: Number(digits), paused: true });
    else this.refuse("Type a frame's number, such as 120.");
  }

  private enterTime(text: string): void {
    const seconds = parseClock(text);
    if (seconds === undefined) this.refuse("Type a time, such as 62.5 or 1:02.5.");
    else this.watch.send({ time_s: seconds, paused: true });
  }

  private refuse(reason: string): void {
    setText(this.refusal, (this.watch.refusal = reason));
  }
}
