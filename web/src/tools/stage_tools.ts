import type { Output, Stage, StageType, StreamInfo } from "fovea/v1/catalog_pb";

import type { MakeStageTool, StageTool } from "../controls/stage_tool";
import { element, setText } from "../dom";
import type { Daemon } from "../link/daemon";
import { type Change, changeStream } from "../streams/changes";
import { inputOf } from "../streams/stage_edits";
import type { ToolHolder } from "./picture_tool";

/** The stage that a tool changes, as the daemon last described it. */
export class ToolTarget {
  /** For the tool's advice and refusals, which over the picture would be in the way. */
  readonly status = element("p", { className: "hint", role: "status" });

  constructor(
    private readonly daemon: Daemon,
    private readonly stream: string,
    readonly name: string,
    readonly holder: ToolHolder,
  ) {}

  stage(): Stage | undefined {
    return this.info()?.stages.find(({ name }) => name === this.name);
  }

  /** Absent until the stream has had a frame. */
  input(): Output | undefined {
    const stage = this.stage();
    return stage && this.output(inputOf(this.info()?.stages ?? [], stage));
  }

  output(output: string): Output | undefined {
    return this.info()?.outputs.find(({ name }) => name === output);
  }

  isEditable(): boolean {
    return this.input() !== undefined && this.daemon.access.role !== "view";
  }

  say(text: string, isRefusal = false): void {
    this.status.classList.toggle("refusal", isRefusal);
    setText(this.status, text);
  }

  /** Shows `done`, or else the reason for a refusal. Resolves to whether the change was made. */
  async change(change: Change, done: string): Promise<boolean> {
    const refusal = await changeStream(this.daemon, this.stream, change);
    this.say(refusal || done, refusal !== "");
    return refusal === "";
  }

  private info(): StreamInfo | undefined {
    return this.daemon.streams.get(this.stream);
  }
}

export interface ToolKind {
  suits(stage: Stage, type: StageType): boolean;
  new (target: ToolTarget, type: StageType): StageTool;
}

/** A stage keeps its tool when its panel is rebuilt, so that a drawing goes on. */
export function toolMaker(
  kind: ToolKind,
  daemon: Daemon,
  stream: string,
  holder: ToolHolder,
): MakeStageTool {
  const made = new Map<string, StageTool>();
  return (stage, type) => {
    if (!kind.suits(stage, type)) return undefined;
    const target = new ToolTarget(daemon, stream, stage.name, holder);
    if (!made.has(stage.name)) made.set(stage.name, new kind(target, type));
    return made.get(stage.name);
  };
}
