import type { StreamInfo } from "fovea/v1/catalog_pb";

/** Changes when a stream's stages do, but not with their parameters. */
export function stageListKey(stream: StreamInfo): string {
  return JSON.stringify(stream.stages.map(({ name, type, input }) => [name, type, input]));
}
