import type { Fleet } from "fovea/v1/fleet_pb";

import { element, setText } from "../dom";
import { currentRoute } from "../route";
import { linkToNode, setLink } from "./node_link";
import { isFromConfig } from "./stream_rows";

/** `wasHere` if it was on show until it left. `owner` is the node to go to. */
function locate(fleet: Fleet, name: string, wasHere: boolean): { text: string; owner?: string } {
  const matches = fleet.streams.filter((stream) => stream.name === name);
  const stream = matches.find((each) => !isFromConfig(each)) ?? matches[0];
  if (!stream) return { text: `The fleet has no stream named "${name}".` };
  const { node, reason } = stream;
  if (!node) {
    const state = stream.unplaceable ? `No node can run "${name}"` : `"${name}" has no owner yet`;
    return { text: reason ? `${state}: ${reason}` : `${state}.` };
  }
  // The list lags behind the catalogue.
  if (node === fleet.node) return { text: `"${name}" is not running here. Looking for its owner…` };
  const verb = wasHere && !isFromConfig(stream) ? "was handed over to" : "is on";
  return { text: `"${name}" ${verb} node ${node}.`, owner: node };
}

/** Says where the stream is that the URL asks for and this node lacks, and links there. */
export class StreamLocator {
  private readonly text = element("span");
  private readonly link = element("a", {}, "Open it there");
  readonly root = element("p", { className: "banner", role: "status" }, this.text, this.link);

  /** `departed` is the stream that was on show last. */
  update(fleet: Fleet | undefined, departed?: string): void {
    const route = currentRoute();
    this.root.hidden = !fleet || !route.stream;
    if (!fleet || !route.stream) return;
    const { text, owner } = locate(fleet, route.stream, route.stream === departed);
    const address = owner && linkToNode(fleet, owner, { ...route, filter: undefined });
    setText(this.text, text);
    setLink(this.link, address);
    this.link.hidden = !address;
  }
}
