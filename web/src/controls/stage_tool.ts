import type { Stage, StageType, StreamInfo } from "fovea/v1/catalog_pb";

/** More controls in a stage's panel, above its parameters. A view token finds them disabled. */
export interface StageTool {
  readonly root: HTMLElement;
  /** Called with each description of the stream, the first included. */
  update(stream: StreamInfo, stage: Stage): void;
}

/** Asked once for each panel. It returns nothing for a stage that it has no tool for. */
export type MakeStageTool = (stage: Stage, type: StageType) => StageTool | undefined;
