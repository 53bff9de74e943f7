import { element, picker, setText } from "../dom";
import { type DaemonEvent, EventFeed } from "../events/event_feed";
import { eventTable, timeText } from "../events/event_rows";
import { FilterField, matches } from "../filter_field";
import { PagedTable } from "../fleet/paged_table";
import type { Daemon } from "../link/daemon";
import { changeRoute, currentRoute, linkToPage, oneOf } from "../route";
import type { Page } from "./page";

const ALL = "all";
const KINDS = [ALL, "outage", "failure", "loss", "change", "reload", "start", "stop"] as const;

/** What has happened in the daemon lately: what still goes on, and then the newest first. */
export class EventsPage implements Page {
  readonly root: HTMLElement;
  private readonly feed: EventFeed;
  private readonly search = new FilterField("search", "Search the events", () => this.update());
  private readonly stream = picker("Stream", [], (name) => changeRoute({ of: name || undefined }));
  private readonly kind = picker("Kind", KINDS, (kind) =>
    changeRoute({ kind: kind === ALL ? undefined : kind }));
  private readonly extent = element("p", { className: "hint extent" });
  private readonly problem = element("p", { className: "problem", role: "status" });
  private readonly table: PagedTable<DaemonEvent>;
  private filters = "";
  private listedStreams?: string;

  constructor(daemon: Daemon) {
    const link = (name: string) => (daemon.streams.has(name) ? linkToPage(name) : undefined);
    const session = () =>
      (daemon.connected ? `${daemon.connectionCount} ${daemon.access.role}` : "");
    this.table = new PagedTable(eventTable(link));
    this.feed = new EventFeed(daemon.access, session, () => this.fill());
    const bar = element("div", { className: "page-bar" }, this.search.root);
    bar.append(this.stream.root, this.kind.root);
    this.root = element("div", { className: "events-page" }, bar, this.extent, this.problem);
    this.root.append(this.table.root);
  }

  update(): void {
    if (this.filters !== this.readFilters().join("\n")) this.fill();
  }

  press(key: string, event: Event): void {
    if (key === "f") this.search.focus(event);
    else if (key === "Escape") location.hash = linkToPage();
  }

  dispose(): void {
    this.feed.dispose();
  }

  private readFilters() {
    const route = currentRoute();
    return [route.of ?? "", oneOf(KINDS, route.kind), this.search.read()] as const;
  }

  private fill(): void {
    if (!this.root.isConnected) return;
    const filters = this.readFilters();
    const [stream, kind, words] = filters;
    const all = [...this.feed.events.values()];
    const shown = all.filter((event) =>
      (!stream || event.stream === stream) && (kind === ALL || event.kind === kind) &&
      matches(words, event.stream, event.kind, event.text, event.route));
    shown.sort((a, b) => b.first_ms - a.first_ms || b.id - a.id);
    this.table.update(shown, this.filters !== filters.join("\n"));
    this.filters = filters.join("\n");
    this.listStreams([stream, ...all.map((event) => event.stream)]);
    this.stream.select.value = stream;
    this.kind.select.value = kind;
    this.describeExtent();
  }

  /** Replacing the options would close an open list, so they stay unless the names change. */
  private listStreams(names: string[]): void {
    const sorted = [...new Set(["", ...names])].sort();
    if (sorted.join("\n") === this.listedStreams) return;
    this.listedStreams = sorted.join("\n");
    this.stream.select.replaceChildren(...sorted.map((name) => new Option(name || ALL, name)));
  }

  private describeExtent(): void {
    const { latest, failure } = this.feed;
    setText(this.problem, failure && `The daemon did not send its newest events (${failure}).`);
    if (!latest) return;
    const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
    const fate = latest.saved ? "is kept across restarts" : "is lost when the daemon restarts";
    const start = `${timeText(latest.since_ms)} (${timeZone})`;
    setText(this.extent, `This list is complete back to ${start}, and ${fate}.`);
  }
}
