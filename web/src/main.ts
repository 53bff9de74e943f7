import { setViewOnly } from "./controls/control_only";
import { guardDoubleClicks } from "./controls/double_clicks";
import { button, element, setText, Slot } from "./dom";
import { FailoverLinks } from "./fleet/failover_links";
import { Access } from "./link/access";
import { Daemon } from "./link/daemon";
import { FleetWatch } from "./link/fleet_watch";
import { TokenChange } from "./link/token_change";
import { EventsPage } from "./pages/events_page";
import { GridPage } from "./pages/grid_page";
import { HelpDialog } from "./pages/help_dialog";
import type { Page } from "./pages/page";
import { StreamPage } from "./pages/stream_page";
import { TokenPage } from "./pages/token_page";
import { AddStream } from "./rig/add_stream";
import { currentRoute, linkTo, linkToPage, takeTokenFromUrl } from "./route";

/** Relative to the page, so that the viewer works below a proxy's prefix. */
function socketUrl(): URL {
  const url = new URL("ws", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  return url;
}

const nodeName = element("span", { className: "node-name", title: "This node" });
const place = element("span", { className: "place" });
const link = element("span", { className: "link", role: "status" }, "Connecting…");
const home = element("a", { className: "brand", href: linkTo({}), title: "All streams" }, "Fovea");
const tokenLink = element("a", { className: "role", hidden: true });
const eventsLink = element("a", { className: "events-link" }, "Events");
const pages = new Slot<Page>(element("main"));
const help = new HelpDialog();
const helpButton = button("?", () => help.open(), { className: "help", title: "Help" });
helpButton.ariaLabel = "Help";
const failover = new FailoverLinks();
const bar = [home, nodeName, place, link, eventsLink, element("small", {}, tokenLink), helpButton];
document.body.append(element("header", { className: "bar" }, ...bar));
document.body.append(failover.root, pages.root, help.root);
let page: Page | undefined;

const access = new Access(new URL("api/access", location.href));
if (!access.token) access.setToken(takeTokenFromUrl() ?? "");
const daemon = new Daemon(socketUrl(), access, render);
const watch = new FleetWatch(new URL("api/fleet", location.href), access, render);
const addStream = new AddStream(daemon);
pages.root.after(addStream.welcome);
const tokenChange = new TokenChange(daemon);
tokenChange.followLink();
guardDoubleClicks();
const grid = new GridPage(daemon, watch);
grid.bar.root.append(addStream.barButton);
addEventListener("hashchange", () => {
  tokenChange.followLink();
  render();
});
addEventListener("keydown", (event) => {
  const { key, target, altKey, ctrlKey, metaKey } = event;
  const field = "input:not([type=range], [type=checkbox]), select, textarea, dialog, dialog *";
  const isTyping = target instanceof Element && target.matches(field);
  // Many keyboards need Alt or AltGr for a bracket.
  const isChord = metaKey || (altKey !== ctrlKey && (ctrlKey || !"[]".includes(key)));
  if (isTyping || isChord) return;
  if (key === "?") help.open();
  else if (key.toLowerCase() === "e") eventsLink.click();
  else page?.press?.(key.length === 1 ? key.toLowerCase() : key, event);
});

function render(): void {
  const route = currentRoute();
  const asksForToken = access.role === "none" || route.access !== undefined;
  daemon.pacer.unlimited = route.quality === "full";
  const showsEvents = route.page === "events";
  // On the grid itself, it clears the filter.
  home.href = linkToPage(undefined, route.stream || showsEvents ? {} : { filter: undefined });
  eventsLink.href = linkToPage(undefined, { page: "events", of: route.stream });
  eventsLink.hidden = asksForToken;
  if (access.role) setViewOnly(access.role === "view");
  document.body.classList.toggle("offline", !daemon.connected && !asksForToken);
  const trouble = access.role === "none" ? "A token is needed" : "No connection. Trying again…";
  setText(link, daemon.connected ? `v${daemon.version}` : trouble);
  tokenLink.hidden = asksForToken || !access.token;
  tokenLink.href = linkTo({ ...route, access: "" });
  setText(tokenLink, access.role === "view" ? "View only · Change token" : "Change token");

  const stream = route.stream === undefined ? undefined : daemon.streams.get(route.stream);
  const showsGrid = !stream && !showsEvents && !asksForToken;
  watch.follow(daemon.connected ? daemon.connectionCount : undefined, showsGrid);
  setText(nodeName, watch.fleet?.node ?? "");
  failover.update(daemon.connected || asksForToken ? undefined : watch.fleet);
  addStream.update(daemon.connected && showsGrid, watch.fleet !== undefined);

  if (asksForToken) {
    setTitle();
    show("token", () => new TokenPage(access, tokenChange));
    return;
  }
  // In an outage, pages follow the last catalogue, so that the user can still leave one.
  if (daemon.connectionCount === 0) return;

  setTitle(showsEvents ? "Events" : stream?.name);
  if (showsEvents) show("events", () => new EventsPage(daemon));
  else if (stream) show(`stream/${stream.name}`, () => new StreamPage(daemon, stream));
  else show("grid", () => grid);
  if (stream) grid.departed = stream.name;
}

function show(key: string, make: () => Page): void {
  const shown = pages.show(key, make);
  if (shown !== page) scrollTo(0, 0);
  page = shown;
  page.update();
}

function setTitle(stream?: string): void {
  setText(place, stream ?? "");
  document.title = [stream, watch.fleet?.node, "Fovea"].filter(Boolean).join(" · ");
}
