import { StreamState } from "fovea/v1/catalog_pb";
import type { Fleet, FleetStream } from "fovea/v1/fleet_pb";

import { element, setText } from "../dom";
import { rateText, STATE_NAMES } from "../pages/stream_status";
import { setLink } from "./node_link";
import type { Row, TableKind } from "./paged_table";

export const CANNOT_RUN = "cannot run";
export const UNOWNED = "unowned";
export const UNKNOWN = "unknown";

/** Whether it comes from its node's config, and so never moves. */
export function isFromConfig({ node, epoch }: FleetStream): boolean {
  return node !== "" && epoch === 0n;
}

/** A node that is cut off from its fleet knows only what it runs itself. */
export function streamState({ node, state, unplaceable }: FleetStream, fleet: Fleet): string {
  if (fleet.problem && node !== fleet.node) return UNKNOWN;
  if (!node) return unplaceable ? CANNOT_RUN : UNOWNED;
  return STATE_NAMES[state];
}

interface Viewpoint {
  stateOf(stream: FleetStream): string;
  linkToOwner(stream: FleetStream): string | undefined;
}

class StreamRow implements Row<FleetStream> {
  private readonly name = element("th", { scope: "row" });
  private readonly owner = element("a");
  private readonly epoch = element("td", { className: "epoch" });
  private readonly state = element("span", { className: "state" });
  private readonly rate = element("td", { className: "rate" });
  private readonly reason = element("td", { className: "why" });
  readonly root = element(
    "tr",
    {},
    this.name,
    element("td", { className: "owner" }, this.owner),
    element("td", { className: "condition" }, this.state),
    this.rate,
    this.epoch,
    this.reason,
  );

  constructor(private readonly viewpoint: Viewpoint) {}

  update(stream: FleetStream): void {
    const { name, node, framesPerSecond } = stream;
    const state = this.viewpoint.stateOf(stream);
    const isFlowing = state === STATE_NAMES[StreamState.RUNNING] && framesPerSecond > 0;
    this.root.dataset.state = state;
    setText(this.name, name);
    setText(this.owner, node);
    setLink(this.owner, node ? this.viewpoint.linkToOwner(stream) : undefined);
    this.owner.ariaLabel = node ? `${name} on ${node}` : null;
    setText(this.state, state);
    setText(this.rate, isFlowing ? rateText(framesPerSecond) : "");
    this.epoch.classList.toggle("own", isFromConfig(stream));
    setText(this.epoch, isFromConfig(stream) ? "own config" : node && String(stream.epoch));
    setText(this.reason, stream.reason);
  }
}

export function streamTable(viewpoint: Viewpoint): TableKind<FleetStream> {
  return {
    title: "Streams",
    columns: ["Name", "Owner", "State", "Rate", "Epoch", "Reason"],
    pageRows: 100,
    keyOf: (stream) => (isFromConfig(stream) ? `${stream.name}/${stream.node}` : stream.name),
    rankOf: ({ node, unplaceable }) => (node ? 2 : unplaceable ? 0 : 1),
    makeRow: () => new StreamRow(viewpoint),
  };
}
