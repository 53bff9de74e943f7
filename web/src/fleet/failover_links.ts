import type { Fleet } from "fovea/v1/fleet_pb";

import { element } from "../dom";
import { currentRoute } from "../route";
import { linkToNode, setLink } from "./node_link";

const MAX_LINKS = 3;

/** A node that is down cannot say where its streams went. This links to some that can. */
export class FailoverLinks {
  readonly root = element("p", { className: "banner failover", role: "status" });
  private key = "";

  /** `fleet` is the last list before the connection was lost, and absent while there is one. */
  update(fleet: Fleet | undefined): void {
    // A node that was cut off from its fleet took all the others for offline.
    const others = fleet?.nodes.filter(({ name, online }) =>
      (online || fleet.problem) && name !== fleet.node) ?? [];
    const links = others
      .map(({ name }) => ({ name, address: fleet && linkToNode(fleet, name, currentRoute()) }))
      .filter(({ address }) => address)
      .slice(0, MAX_LINKS);
    const key = links.map(({ address }) => address).join(" ");
    if (key === this.key) return;
    this.key = key;
    this.root.replaceChildren();
    if (!fleet || links.length === 0) return;
    this.root.append(element("span", {}, `Node ${fleet.node} does not answer. Try another:`));
    for (const { name, address } of links) {
      setLink(this.root.appendChild(element("a", {}, name)), address);
    }
  }
}
