import type { Fleet, FleetNode } from "fovea/v1/fleet_pb";

import { element, setText } from "../dom";
import { setLink } from "./node_link";
import type { Row, TableKind } from "./paged_table";
import { UNKNOWN } from "./stream_rows";

const weights = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });

export const OFFLINE = "offline";

export function nodeState({ name, online, drained }: FleetNode, fleet: Fleet): string {
  if (fleet.problem && name !== fleet.node) return UNKNOWN;
  if (online) return drained ? "drained" : "online";
  return drained ? "drained, offline" : OFFLINE;
}

interface Viewpoint {
  isHere(node: FleetNode): boolean;
  stateOf(node: FleetNode): string;
  linkTo(node: FleetNode): string | undefined;
}

class NodeRow implements Row<FleetNode> {
  private readonly name = element("a");
  private readonly here = element("small", {}, " this node");
  private readonly labels = element("p", { className: "hint" });
  private readonly state = element("span", { className: "state" });
  private readonly load = element("span");
  private readonly gauge = element("progress", { ariaHidden: "true" });
  readonly root = element(
    "tr",
    {},
    element("th", { scope: "row" }, this.name, this.here, this.labels),
    element("td", {}, this.state),
    element("td", {}, this.load, this.gauge),
  );

  constructor(private readonly viewpoint: Viewpoint) {}

  update(node: FleetNode): void {
    const isHere = this.viewpoint.isHere(node);
    const state = this.viewpoint.stateOf(node);
    this.root.dataset.state = state;
    this.here.hidden = !isHere;
    setText(this.name, node.name);
    const mayAnswer = node.online || state === UNKNOWN;
    setLink(this.name, mayAnswer && !isHere ? this.viewpoint.linkTo(node) : undefined);
    setText(this.labels, node.labels.join(", "));
    setText(this.state, state);
    const load = `${weights.format(node.load)} of ${weights.format(node.capacity)}`;
    setText(this.load, node.online ? load : "");
    this.gauge.hidden = !node.online;
    this.gauge.value = node.load < node.capacity ? node.load / node.capacity : 1;
  }
}

export function nodeTable(viewpoint: Viewpoint): TableKind<FleetNode> {
  return {
    title: "Nodes",
    columns: ["Name and labels", "State", "Load"],
    pageRows: 20,
    keyOf: ({ name }) => name,
    rankOf: (node) => (viewpoint.isHere(node) ? 0 : viewpoint.stateOf(node) === OFFLINE ? 1 : 2),
    makeRow: () => new NodeRow(viewpoint),
  };
}
