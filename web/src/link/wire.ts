import { fromBinary } from "@bufbuild/protobuf";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { BodiesSchema, ResultSchema } from "fovea/v1/result_pb";
import { ImageDeliverySchema, type ServerMessage, ServerMessageSchema } from "fovea/v1/session_pb";

/** A message from the daemon, and what it weighed. */
export interface Received {
  kind: ServerMessage["kind"];
  bytes: number;
  /** Of the Result within it, or 0. */
  resultBytes: number;
  /** An n-body result's positions, which the message itself then lacks. */
  positions?: Float32Array;
}

/** The one-byte tag of a field that Bodies does not have. */
const UNKNOWN_TAG = (15 << 3) | WireType.LengthDelimited;

export function decodeMessage(data: Uint8Array): Received {
  const delivery = findField(data, ServerMessageSchema.field.image.number)?.value;
  const result = delivery
    ? findField(delivery, ImageDeliverySchema.field.result.number)?.value
    : findField(data, ServerMessageSchema.field.result.number)?.value;
  const positions = result && takePositions(result);
  const { kind } = fromBinary(ServerMessageSchema, data, { readUnknownFields: false });
  return { kind, bytes: data.length, resultBytes: result?.length ?? 0, positions };
}

/** Copies the packed floats in one go, and hides them from the decoder, which goes one by one. */
function takePositions(result: Uint8Array): Float32Array | undefined {
  const bodies = findField(result, ResultSchema.field.bodies.number)?.value;
  const positions = bodies && findField(bodies, BodiesSchema.field.positions.number);
  if (!positions) return undefined;
  bodies[positions.tagAt] = UNKNOWN_TAG;
  return new Float32Array(positions.value.slice().buffer);
}

function findField(message: Uint8Array, wanted: number) {
  const reader = new BinaryReader(message);
  while (reader.pos < reader.len) {
    const tagAt = reader.pos;
    const [field, type] = reader.tag();
    if (field === wanted) return { tagAt, value: reader.bytes() };
    reader.skip(type, field);
  }
  return undefined;
}
