// A client on @foxglove/ws-protocol that knows messages by their advertised schemas alone. It
// prints each event as a line of JSON, and stops reading its socket while nobody reads those.
//
//   node tool.js URL SUBPROTOCOL...
//
// Each line of its input is {"subscribe": TOPIC}, {"unsubscribe": TOPIC}, {"send": TEXT}, or
// {"compare": TOPIC}, which holds that channel's schema against the one in @foxglove/schemas.
import { Buffer } from "node:buffer";
import process from "node:process";
import { createInterface } from "node:readline";

import official from "@foxglove/schemas/internal.js";
import protocol from "@foxglove/ws-protocol";
import protobuf from "protobufjs";
import descriptor from "protobufjs/ext/descriptor/index.js";
import WebSocket from "ws";

const [url, ...subprotocols] = process.argv.slice(2);
const socket = new WebSocket(url, subprotocols);
const client = new protocol.FoxgloveClient({ ws: socket });
const channels = new Map();
const subscriptions = new Map();

function print(event, fields) {
  if (!process.stdout.write(`${JSON.stringify({ event, ...fields })}\n`)) socket.pause();
}

function advertisedType({ schema, schemaName }) {
  const files = descriptor.FileDescriptorSet.decode(Buffer.from(schema, "base64"));
  return protobuf.Root.fromDescriptor(files).resolveAll().lookupType(schemaName);
}

function officialType(name) {
  const root = protobuf.Root.fromJSON(protobuf.common.get("google/protobuf/timestamp.proto"));
  const enums = Object.values(official.foxgloveEnumSchemas);
  root.addJSON(protobuf.common.get("google/protobuf/duration.proto").nested);
  for (const schema of Object.values(official.foxgloveMessageSchemas)) {
    const nested = enums.filter(({ parentSchemaName }) => parentSchemaName === schema.name);
    protobuf.parse(official.generateProto(schema, nested), root, { keepCase: true });
  }
  return root.resolveAll().lookupType(name);
}

// One line for each field and enum value that a message can hold.
function outline(type) {
  if (type instanceof protobuf.Enum) {
    return Object.entries(type.values).map(([name, id]) => `${type.fullName}.${name} = ${id}`);
  }
  return type.fieldsArray.flatMap(({ name, id, repeated, resolvedType, type: scalar }) => [
    `${type.fullName}.${name} = ${id}: ${resolvedType?.fullName ?? scalar}${repeated ? "[]" : ""}`,
    ...(resolvedType ? outline(resolvedType) : []),
  ]);
}

const commands = {
  subscribe: (topic) => subscriptions.set(client.subscribe(channels.get(topic).id), topic),
  unsubscribe(topic) {
    client.unsubscribe([...subscriptions].findLast(([, name]) => name === topic)[0]);
  },
  send: (text) => socket.send(text),
  compare(topic) {
    const { type, schemaName } = channels.get(topic);
    print("comparison", { ours: outline(type), official: outline(officialType(schemaName)) });
  },
};

client.on("open", () => print("open", { subprotocol: socket.protocol }));
client.on("error", (error) => print("error", { message: error.message }));
client.on("close", ({ code, reason }) => print("close", { code, reason }));
for (const event of ["serverInfo", "status", "removeStatus"]) {
  client.on(event, (fields) => print(event, fields));
}
client.on("advertise", (added) => {
  for (const channel of added) {
    channels.set(channel.topic, { ...channel, type: advertisedType(channel) });
  }
  print("advertise", { channels: added });
});
client.on("unadvertise", (ids) => print("unadvertise", { ids }));
client.on("message", ({ subscriptionId, timestamp, data }) => {
  const topic = subscriptions.get(subscriptionId);
  const { type } = channels.get(topic);
  const decoded = type.decode(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  const forms = { defaults: true, longs: String, enums: String, bytes: String };
  print("message", { topic, time_ns: String(timestamp), ...type.toObject(decoded, forms) });
});
process.stdout.on("drain", () => socket.resume());

for await (const line of createInterface({ input: process.stdin })) {
  const [[name, argument]] = Object.entries(JSON.parse(line));
  commands[name](argument);
}
socket.terminate();
