import type { Fleet } from "fovea/v1/fleet_pb";

import { button, counted, element, setText } from "../dom";
import { matches } from "../filter_field";
import { ANY_TROUBLE } from "../grid/trouble";
import { currentRoute } from "../route";
import { linkToNode } from "./node_link";
import { nodeState, nodeTable, OFFLINE } from "./node_rows";
import { PagedTable } from "./paged_table";
import { CANNOT_RUN, streamState, streamTable, UNKNOWN, UNOWNED } from "./stream_rows";

/** The states of streams that the summary counts, the gravest first. */
const TROUBLES = [CANNOT_RUN, UNOWNED, "failed", "waiting", UNKNOWN];

/** A fleet's nodes and streams. Its `summary` stands apart, to be seen without scrolling. */
export class FleetList {
  readonly root: HTMLElement;
  readonly summary: HTMLElement;
  private fleet: Fleet = {
    $typeName: "fovea.v1.Fleet", node: "", problem: "", nodes: [], streams: [],
  };
  private readonly totals = element("span");
  private readonly troubles = TROUBLES.map((state) => this.troubleButton(state));
  private readonly offline = this.troubleButton(OFFLINE);
  private readonly stale = element("span", { className: "stale" }, "out of date");
  private readonly problem = element("p", { className: "problem", role: "status" });
  private readonly nodes = new PagedTable(nodeTable({
    isHere: ({ name }) => name === this.fleet.node,
    stateOf: (node) => nodeState(node, this.fleet),
    linkTo: ({ name }) => this.linkTo(name),
  }));
  private readonly streams = new PagedTable(streamTable({
    stateOf: (stream) => streamState(stream, this.fleet),
    linkToOwner: ({ node, name }) => this.linkTo(node, name),
  }));
  private filter = "";
  private hash = "";

  constructor(private readonly setFilter: (words: string) => void) {
    const jump = button("Fleet", () => this.bringIntoView(), { icon: "down" });
    this.summary = element("div", { className: "fleet-summary" }, jump, this.totals);
    this.summary.append(this.offline.root, ...this.troubles.map(({ root }) => root), this.stale);
    this.root = element(
      "section",
      { className: "fleet", ariaLabel: "Fleet", tabIndex: -1 },
      element("header", {}, element("h2", {}, "Fleet")),
      this.problem,
      this.nodes.root,
      this.streams.root,
    );
  }

  /** `failure` says why there is no newer list. */
  update(fleet: Fleet | undefined, failure: string, filter: string): void {
    this.root.hidden = this.summary.hidden = !fleet;
    if (!fleet) return;
    const problem = failure || fleet.problem;
    this.stale.hidden = !problem;
    setText(this.problem, problem && `This list may be out of date: ${problem}`);

    const isRefiltered = filter !== this.filter;
    // The links carry parts of the URL.
    if (fleet === this.fleet && !isRefiltered && location.hash === this.hash) return;
    this.fleet = fleet;
    this.filter = filter;
    this.hash = location.hash;
    this.summarize();
    this.fill(isRefiltered);
  }

  private bringIntoView(): void {
    this.root.focus({ preventScroll: true });
    this.root.scrollIntoView();
  }

  private linkTo(node: string, stream?: string): string | undefined {
    const { quality, filter, view } = currentRoute();
    const place = node === this.fleet.node ? { filter, view } : {};
    return linkToNode(this.fleet, node, { stream, quality, ...place });
  }

  private troubleButton(state: string) {
    const root = element("button", { type: "button", title: "List only these" });
    const label = root.appendChild(element("span", { className: "state" }));
    root.dataset.state = state;
    root.onclick = () => {
      this.setFilter(state);
      this.bringIntoView();
    };
    return { state, root, label };
  }

  private summarize(): void {
    const { nodes, streams } = this.fleet;
    setText(this.totals, `${counted(nodes.length, "node")}, ${counted(streams.length, "stream")}`);
    const dead = nodes.filter((node) => nodeState(node, this.fleet) === OFFLINE).length;
    this.offline.root.hidden = dead === 0;
    setText(this.offline.label, `${counted(dead, "node")} offline`);
    const states = streams.map((stream) => streamState(stream, this.fleet));
    for (const { state, root, label } of this.troubles) {
      const { length } = states.filter((each) => each === state);
      root.hidden = length === 0;
      setText(label, `${length.toLocaleString("en")} ${state}`);
    }
  }

  private fill(fromStart: boolean): void {
    const { fleet, filter } = this;
    const labelsOf = new Map(fleet.nodes.map(({ name, labels }) => [name, labels.join(" ")]));
    const streams = fleet.streams.filter((stream) => {
      const state = streamState(stream, fleet);
      const any = TROUBLES.includes(state) ? ANY_TROUBLE : "";
      return matches(filter, stream.name, stream.node, labelsOf.get(stream.node), state, any);
    });
    const owners = new Set(streams.map(({ node }) => node));
    const nodes = fleet.nodes.filter((node) =>
      owners.has(node.name) || matches(filter, node.name, ...node.labels, nodeState(node, fleet)));
    this.nodes.update(nodes, fromStart);
    this.streams.update(streams, fromStart);
  }
}
