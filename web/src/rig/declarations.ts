// The kinds of sources and sinks, as /api/types declares them.
import { create } from "@bufbuild/protobuf";
import { type Param, ParamSchema, ParamType, type Value } from "fovea/v1/catalog_pb";

import { valueOf } from "../controls/editors";
import type { Daemon } from "../link/daemon";
import { ask, type Plain, type Reply } from "./requests";

const PARAM_TYPES = {
  flag: ParamType.FLAG,
  integer: ParamType.INTEGER,
  number: ParamType.NUMBER,
  choice: ParamType.CHOICE,
  text: ParamType.TEXT,
  integers: ParamType.INTEGERS,
  numbers: ParamType.NUMBERS,
};

export interface DeclaredParam {
  name: string;
  type: keyof typeof PARAM_TYPES;
  help: string;
  default: Plain;
  min: number;
  max: number;
  choices: string[];
}

export interface SourceType {
  name: string;
  help: string;
  form: "exact" | "named" | "address" | "path";
  path_prefixes: string[];
  presets: string[];
  params: DeclaredParam[];
  live_params: string[];
}

export interface SinkType {
  name: string;
  help: string;
  /** The stream's key that stands for such a sink, if there is one. */
  key: string;
  params: DeclaredParam[];
}

export interface Types {
  sources: SourceType[];
  sinks: SinkType[];
}

let known: { connection: number; types: Types } | undefined;

export async function loadTypes(daemon: Daemon): Promise<Reply<Types>> {
  const connection = daemon.connectionCount;
  if (known?.connection === connection) return { value: known.types, error: "" };
  const reply = await ask<Types>(daemon, "GET", "api/types");
  if (reply.value) known = { connection, types: reply.value };
  return reply;
}

/** The kind whose form to show. It is the daemon that judges the URI. */
export function sourceTypeOf({ sources }: Types, uri: string): SourceType | undefined {
  const takes = ({ name, form, path_prefixes }: SourceType) =>
    path_prefixes.some((prefix) => uri.startsWith(prefix)) ||
    (form === "exact" ? uri.split("?")[0] === name : form !== "path" && uri.startsWith(name));
  return sources.find(takes) ?? sources.find(({ form }) => form === "path");
}

export function toValue(param: DeclaredParam, plain: Plain): Value {
  if (typeof plain === "boolean") return valueOf({ case: "flag", value: plain });
  if (typeof plain === "string") return valueOf({ case: "text", value: plain });
  if (Array.isArray(plain)) return valueOf({ case: "list", value: { values: plain } });
  return param.type === "integer"
    ? valueOf({ case: "integer", value: BigInt(Math.round(plain)) })
    : valueOf({ case: "number", value: plain });
}

export function toPlain({ kind }: Value): Plain {
  if (kind.case === "list") return kind.value.values;
  return kind.case === "integer" ? Number(kind.value) : (kind.value ?? "");
}

export function toParam(param: DeclaredParam): Param {
  const { name, help, min, max, choices } = param;
  const [type, defaultValue] = [PARAM_TYPES[param.type], toValue(param, param.default)];
  return create(ParamSchema, { name, help, min, max, choices, type, defaultValue });
}
