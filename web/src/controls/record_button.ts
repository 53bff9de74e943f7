import type { StreamInfo } from "fovea/v1/catalog_pb";

import { button, setText } from "../dom";
import type { Daemon } from "../link/daemon";

/** Shows a sentence beside the button. */
export type ShowMessage = (text: string, isRefusal?: boolean) => void;

/** Starts and stops the daemon's recording of a stream. */
export class RecordButton {
  readonly root = button("Record", () => void this.toggle(), {
    icon: "record",
    className: "record",
  });
  private problem = "";
  /** The message about the recording that this button began. */
  private news?: { text: string; path: string; wasActive: boolean };

  constructor(
    private readonly daemon: Daemon,
    private stream: StreamInfo,
    private readonly showMessage: ShowMessage,
    /** Takes a message away, unless another has replaced it. */
    private readonly withdraw: (text: string) => void,
  ) {}

  update(stream: StreamInfo): void {
    this.stream = stream;
    const { active = false, problem = "" } = stream.recording ?? {};
    this.root.ariaPressed = String(active);
    const label = this.root.querySelector("span");
    if (label) setText(label, active ? "Recording" : "Record");
    if (problem !== this.problem) {
      this.withdraw(this.problem);
      if (problem) this.showMessage(problem, true);
    }
    this.problem = problem;
    this.followRecording();
  }

  private followRecording(): void {
    const { news, stream: { recording } } = this;
    if (!news) return;
    const isSameFile = recording?.path === news.path;
    // A description from before the start may still be on its way.
    const isBehind = recording && !isSameFile && !news.wasActive;
    if (isSameFile && recording.active) news.wasActive = true;
    else if (!isBehind) this.withdraw(news.text);
  }

  private async toggle(): Promise<void> {
    const { name, recording } = this.stream;
    if (!recording) {
      const key = 'record = { path = "recordings", start = false }';
      const advice = `To record, press Add sink and choose recording, or add ${key} to this ` +
        "stream in the daemon's config and reload.";
      this.showMessage(advice, true);
      return;
    }
    const value = { stream: name };
    const { error, path } = await this.daemon.command(
      recording.active ? { case: "stopRecording", value } : { case: "startRecording", value },
    );
    const news = `${recording.active ? "Saved" : "Recording to"} ${path} on the daemon's machine.`;
    this.showMessage(error || news, error !== "");
    this.news = recording.active || error ? undefined : { text: news, path, wasActive: false };
  }
}
