import { element, setText, Slot } from "./dom";
import { Access } from "./link/access";
import { Daemon } from "./link/daemon";
import { GridPage } from "./pages/grid_page";
import type { Page } from "./pages/page";
import { StreamPage } from "./pages/stream_page";
import { TokenPage } from "./pages/token_page";
import { currentRoute, linkTo, takeTokenFromUrl } from "./route";

/** Relative to the page, so that the viewer works below a proxy's prefix. */
function socketUrl(): URL {
  const url = new URL("ws", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  return url;
}

const place = element("span", { className: "place" });
const link = element("span", { className: "link", role: "status" }, "Connecting…");
const home = element("a", { className: "brand", href: linkTo({}), title: "All streams" }, "Fovea");
const tokenLink = element("a", { className: "role", hidden: true });
const pages = new Slot<Page>(element("main"));
const bar = [home, place, link, element("small", {}, tokenLink)];
document.body.append(element("header", { className: "bar" }, ...bar), pages.root);

const access = new Access(new URL("api/access", location.href));
access.setToken(takeTokenFromUrl() ?? access.token);
const daemon = new Daemon(socketUrl(), access, render);
addEventListener("hashchange", () => {
  const token = takeTokenFromUrl();
  if (token !== undefined) daemon.useToken(token);
  render();
});

function useToken(token: string): void {
  daemon.useToken(token);
  location.replace(linkTo({ ...currentRoute(), asksForToken: false }));
}

function render(): void {
  const route = currentRoute();
  const asksForToken = access.role === "none" || route.asksForToken === true;
  document.body.classList.toggle("offline", !daemon.connected && !asksForToken);
  const trouble = access.role === "none" ? "A token is needed" : "No connection. Trying again…";
  setText(link, daemon.connected ? `v${daemon.version}` : trouble);
  tokenLink.hidden = asksForToken || !access.token;
  tokenLink.href = linkTo({ ...route, asksForToken: true });
  setText(tokenLink, access.role === "view" ? "View only · Change token" : "Change token");

  if (asksForToken) {
    setTitle();
    pages.show("token", () => new TokenPage(access, useToken)).update();
    return;
  }
  // The last pictures stay, dimmed, until the daemon is back.
  if (!daemon.connected) return;

  const stream = route.stream === undefined ? undefined : daemon.streams.get(route.stream);
  setTitle(stream?.name);
  const key = `${daemon.connectionCount}/${stream?.name ?? ""}`;
  pages.show(key, () => (stream ? new StreamPage(daemon, stream) : new GridPage(daemon))).update();
}

function setTitle(stream?: string): void {
  setText(place, stream ?? "");
  document.title = stream ? `${stream} · Fovea` : "Fovea";
}
