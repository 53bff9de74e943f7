import { element, setText, Slot } from "./dom";
import { Daemon } from "./link/daemon";
import { GridPage } from "./pages/grid_page";
import type { Page } from "./pages/page";
import { StreamPage } from "./pages/stream_page";
import { currentRoute, linkTo } from "./route";

/** Relative to the page, so that the viewer works below a proxy's prefix. */
function socketUrl(): URL {
  const url = new URL("ws", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  return url;
}

const place = element("span", { className: "place" });
const link = element("span", { className: "link", role: "status" }, "Connecting…");
const home = element("a", { className: "brand", href: linkTo({}), title: "All streams" }, "Fovea");
const pages = new Slot<Page>(element("main"));
document.body.append(element("header", { className: "bar" }, home, place, link), pages.root);

const daemon = new Daemon(socketUrl(), render);
addEventListener("hashchange", render);

function render(): void {
  document.body.classList.toggle("offline", !daemon.connected);
  setText(link, daemon.connected ? `v${daemon.version}` : "No connection. Trying again…");
  // The last pictures stay, dimmed, until the daemon is back.
  if (!daemon.connected) return;

  const route = currentRoute();
  const stream = route.stream === undefined ? undefined : daemon.streams.get(route.stream);
  setText(place, stream?.name ?? "");
  document.title = stream ? `${stream.name} · Fovea` : "Fovea";
  const key = `${daemon.connectionCount}/${stream?.name ?? ""}`;
  pages.show(key, () => (stream ? new StreamPage(daemon, stream) : new GridPage(daemon))).update();
}
