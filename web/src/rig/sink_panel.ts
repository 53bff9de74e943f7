import { type SinkInfo, type StreamInfo, StreamState } from "fovea/v1/catalog_pb";

import { controlOnly } from "../controls/control_only";
import { button, element, setText } from "../dom";
import type { Daemon } from "../link/daemon";
import { loadTypes, type SinkType } from "./declarations";
import { loadIo, type SinkSettings } from "./requests";
import { addSink, editSink, removeSink } from "./sink_dialogs";

const BYTES_PER_MIB = 2 ** 20;
const figures = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

/** As the daemon names them: by their type, then "table_2" and so on. */
function nameOf(sink: SinkSettings, sinks: SinkSettings[]): string {
  const place = sinks.filter(({ type }) => type === sink.type).indexOf(sink) + 1;
  return place === 1 ? sink.type : `${sink.type}_${place}`;
}

function countsText({ frames, lostFrames, bytes }: SinkInfo): string {
  const parts = [`${figures.format(frames)} frames`];
  if (bytes > 0) parts.push(`${figures.format(Number(bytes) / BYTES_PER_MIB)} MiB`);
  if (lostFrames > 0) parts.push(`${figures.format(lostFrames)} lost`);
  return parts.join(" · ");
}

/** One sink: its health, and where it is writing. */
class SinkRow {
  readonly root: HTMLElement;
  /** Absent for a view token. */
  settings?: SinkSettings;
  private readonly state = element("span", { className: "state" });
  private readonly target = element("p", { className: "target" });
  private readonly counts = element("p", { className: "hint" });
  private readonly problem = element("p", { className: "refusal" });

  constructor(
    daemon: Daemon,
    stream: string,
    private readonly name: string,
    private readonly type: SinkType,
  ) {
    const action = (label: string, open: typeof editSink, icon: "edit" | "close") => {
      const onclick = () => {
        if (this.settings) open(daemon, stream, type, this.settings);
      };
      return button(`${label} ${name}`, onclick, { icon, className: "bare" });
    };
    const buttons = [action("Edit", editSink, "edit"), action("Remove", removeSink, "close")];
    const title = element("h4", { title: type.help }, name);
    const header = element("header", {}, title, this.state, controlOnly(...buttons));
    this.root = element("div", { className: "sink", role: "group", ariaLabel: name }, header);
    this.root.append(this.target, this.counts, this.problem);
  }

  update(stream: StreamInfo): void {
    const info = stream.sinks.find(({ name }) => name === this.name);
    const isFlowing = stream.state === StreamState.RUNNING && Boolean(info?.frames);
    // The sink that clients start and stop is the one with the path of the recording.
    const { recording } = stream;
    const isStopped = recording?.active === false && recording.path === info?.path;
    const state = info?.problem ? "failed" : isFlowing && !isStopped ? "running" : "idle";
    this.root.dataset.state = state;
    setText(this.state, { failed: "in trouble", running: "writing", idle: "idle" }[state]);
    const configured = String(this.settings?.params[this.type.params[0]?.name ?? ""] ?? "");
    setText(this.target, info?.path.length ? info.path : configured);
    setText(this.counts, info ? countsText(info) : "");
    setText(this.problem, info?.problem ?? "");
  }
}

/** The sinks of a stream that a config may list, and the controls that change them. */
export class SinkPanel {
  readonly root: HTMLElement;
  private readonly list = element("div");
  private readonly add: HTMLElement;
  private rows = new Map<string, SinkRow>();
  /** The state of the stream for which the list was last asked. */
  private asked = "";

  constructor(
    private readonly daemon: Daemon,
    private stream: StreamInfo,
  ) {
    this.add = button("Add sink", () => void addSink(daemon, stream.name), { icon: "add" });
    const row = element("div", { className: "row" }, controlOnly(this.add));
    this.root = element("section", { className: "rig-panel sinks", ariaLabel: "Sinks" });
    this.root.append(element("h3", {}, "Sinks"), this.list, row);
  }

  update(stream: StreamInfo): void {
    this.stream = stream;
    const { connectionCount, access } = this.daemon;
    const names = stream.sinks.map(({ name }) => name);
    const state = [connectionCount, access.role, stream.restarts, names].join();
    if (state !== this.asked) void this.load((this.asked = state));
    for (const row of this.rows.values()) row.update(stream);
  }

  private async load(state: string): Promise<void> {
    const { daemon, stream } = this;
    const types = (await loadTypes(daemon)).value?.sinks ?? [];
    const mayAsk = daemon.access.role === "control";
    const sinks = mayAsk ? (await loadIo(daemon, stream.name)).value?.sinks : undefined;
    if (state !== this.asked) return;
    // A stream that could not open reports no sinks, and one of them may be the cause.
    const listed = sinks
      ? sinks.map((settings) => ({ name: nameOf(settings, sinks), settings }))
      : stream.sinks.map(({ name }) => ({ name, settings: undefined }));
    const rows = new Map<string, SinkRow>();
    for (const { name, settings } of listed) {
      const type = types.find((each) => each.name === name.replace(/_\d+$/, ""));
      if (!type) continue;
      const row = this.rows.get(name) ?? new SinkRow(daemon, stream.name, name, type);
      row.settings = settings;
      rows.set(name, row);
    }
    this.show(rows);
    this.update(this.stream);
  }

  /** Rows that stay are not moved, so that they keep the focus. */
  private show(rows: Map<string, SinkRow>): void {
    for (const [name, { root }] of this.rows) {
      if (rows.has(name)) continue;
      if (root.contains(document.activeElement)) this.add.focus();
      root.remove();
    }
    for (const { root } of rows.values()) {
      if (!root.parentElement) this.list.append(root);
    }
    this.rows = rows;
  }
}
