import { counted, element, setText } from "../dom";
import { setLink } from "../fleet/node_link";
import type { Row, TableKind } from "../fleet/paged_table";
import type { DaemonEvent } from "./event_feed";

const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" } as const;
const clock = new Intl.DateTimeFormat("en-GB", CLOCK);
const calendar = new Intl.DateTimeFormat("en-GB", {
  weekday: "short", day: "numeric", month: "short",
});

/** In the browser's time zone. */
export function timeText(timeMs: number): string {
  return `${calendar.format(timeMs)} ${clock.format(timeMs)}`;
}

function spanText({ first_ms: first, last_ms: last, ongoing }: DaemonEvent): string {
  if (ongoing) return `${timeText(first)} – now`;
  if (timeText(first) === timeText(last)) return timeText(first);
  const isSameDay = calendar.format(first) === calendar.format(last);
  return `${timeText(first)} – ${isSameDay ? clock.format(last) : timeText(last)}`;
}

function lengthText(durationMs: number): string {
  const seconds = Math.round(durationMs / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  if (minutes > 0) return `${minutes} min ${seconds % 60} s`;
  return seconds > 0 ? `${seconds} s` : "under 1 s";
}

/** Such as "3 times, 2 min 5 s in all". */
function detailText(event: DaemonEvent): string {
  const { kind, count, ongoing, was, route } = event;
  const parts = [];
  if (was) parts.push(`was ${was}`);
  if (route) parts.push(`by ${route}`);
  if (kind === "loss") parts.push(counted(count, "frame"));
  else if (count > 1) parts.push(counted(count, "time"));
  if (kind === "outage" || event.duration_ms > 0) {
    const extent = ongoing ? " so far" : count > 1 ? " in all" : "";
    parts.push(lengthText(event.duration_ms) + extent);
  }
  return parts.join(", ");
}

type LinkToStream = (name: string) => string | undefined;

class EventRow implements Row<DaemonEvent> {
  private readonly time = element("td", { className: "when" });
  private readonly stream = element("a");
  private readonly kind = element("span", { className: "state" });
  private readonly text = element("span");
  private readonly detail = element("small");
  readonly root = element(
    "tr",
    {},
    this.time,
    element("th", { scope: "row" }, this.stream),
    element("td", { className: "kind" }, this.kind),
    element("td", { className: "what" }, this.text, " ", this.detail),
  );
  private shown?: DaemonEvent;

  constructor(private readonly linkToStream: LinkToStream) {}

  update(event: DaemonEvent): void {
    setLink(this.stream, this.linkToStream(event.stream));
    if (event === this.shown) return;
    this.shown = event;
    this.root.dataset.kind = event.kind;
    this.root.classList.toggle("ongoing", event.ongoing);
    setText(this.time, spanText(event));
    setText(this.stream, event.stream);
    setText(this.kind, event.kind);
    setText(this.text, event.text);
    setText(this.detail, detailText(event));
  }
}

export function eventTable(linkToStream: LinkToStream): TableKind<DaemonEvent> {
  return {
    title: "Events",
    columns: ["When", "Stream", "Kind", "What"],
    pageRows: 100,
    keyOf: ({ id }) => String(id),
    rankOf: ({ ongoing }) => (ongoing ? 0 : 1),
    makeRow: () => new EventRow(linkToStream),
  };
}
