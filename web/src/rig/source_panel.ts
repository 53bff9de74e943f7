import type { StreamInfo } from "fovea/v1/catalog_pb";

import { controlOnly } from "../controls/control_only";
import { button, element } from "../dom";
import { callApi, streamPath } from "../link/api";
import type { Daemon } from "../link/daemon";
import { linkToPage } from "../route";
import { changeStream } from "../streams/changes";
import { loadTypes, type SourceType, sourceTypeOf } from "./declarations";
import { FormDialog } from "./form_dialog";
import { isDefault, LiveControl } from "./live_control";
import { ParamForm } from "./param_form";
import { loadIo, type StreamIo } from "./requests";

export const RESTART_NOTE =
  "This restarts the stream: its frame ids begin again, and its sinks begin new files.";
const REMOVAL_NOTE =
  "Its files are finished and kept. This cannot be undone here, but a stream of the config comes " +
  "back when that is reloaded or the daemon restarts.";

async function editSource(daemon: Daemon, stream: string): Promise<void> {
  let form = new ParamForm([]);
  const dialog = new FormDialog(daemon, `Source of ${stream}`, "Apply", async () => {
    const names = Object.keys(form.edits).join(", ");
    return names && changeStream(daemon, stream, { label: `Set ${names}`, patch: form.edits });
  });
  const [types, io] = await Promise.all([loadTypes(daemon), loadIo(daemon, stream)]);
  const type = types.value?.sources.find(({ name }) => name === io.value?.source.type);
  if (!type) return dialog.notice.show(types.error || io.error);
  const params = type.params.filter(({ name }) => !type.live_params.includes(name));
  form = new ParamForm(params, io.value?.source.params);
  dialog.body.append(element("p", { className: "hint" }, RESTART_NOTE), form.root);
}

function confirmRemoval(daemon: Daemon, stream: string): void {
  const dialog = new FormDialog(daemon, `Remove ${stream}?`, "Remove", async () => {
    const { error } = await callApi(daemon.access, "DELETE", streamPath(stream));
    if (!error) location.hash = linkToPage();
    return error;
  });
  dialog.body.append(element("p", {}, REMOVAL_NOTE));
}

/** A stream's source: its live parameters, and the way to the others. */
export class SourcePanel {
  readonly root: HTMLElement;
  private readonly rows = element("div");
  private readonly controls = new Map<string, { key: string; control: LiveControl }>();
  private type?: SourceType;
  private ranges: StreamIo["source"]["ranges"] = {};
  /** The state of the stream for which the camera was last asked. */
  private asked = "";

  constructor(
    private readonly daemon: Daemon,
    private stream: StreamInfo,
  ) {
    const { name } = stream;
    const edit = button("Source settings", () => void editSource(daemon, name));
    const remove = button("Remove stream", () => confirmRemoval(daemon, name));
    const row = element("div", { className: "row" }, edit, remove);
    this.root = element("section", { className: "rig-panel", ariaLabel: "Source" });
    this.root.append(controlOnly(this.rows, row));
  }

  update(stream: StreamInfo): void {
    this.stream = stream;
    const { connectionCount, access } = this.daemon;
    const defaults = this.liveParams().map((param) => isDefault(stream, param));
    const state = [connectionCount, access.role, stream.restarts, stream.state, defaults].join();
    if (state !== this.asked) void this.load((this.asked = state));
    for (const [name, { control }] of this.controls) control.update(stream, this.ranges[name]);
  }

  private liveParams() {
    return this.type?.params.filter(({ name }) => name in this.stream.sourceParams) ?? [];
  }

  private async load(state: string): Promise<void> {
    const { daemon, stream } = this;
    const isLive = Object.keys(stream.sourceParams).length > 0;
    const types = isLive ? (await loadTypes(daemon)).value : undefined;
    const mayAsk = isLive && daemon.access.role === "control";
    const io = mayAsk ? (await loadIo(daemon, stream.name)).value : undefined;
    if (state !== this.asked) return;
    this.type = types && sourceTypeOf(types, stream.source);
    this.ranges = io?.source.ranges ?? {};
    this.rebuild();
    this.update(this.stream);
  }

  /** A control whose range is the same stays, since the user may be dragging it. */
  private rebuild(): void {
    const params = this.liveParams();
    for (const [name, { control }] of this.controls) {
      if (params.some((param) => param.name === name)) continue;
      control.root.remove();
      this.controls.delete(name);
    }
    for (const param of params) {
      const range = this.ranges[param.name];
      const key = [param.type, range?.min, range?.max].join();
      const old = this.controls.get(param.name);
      if (old?.key === key || old?.control.root.contains(document.activeElement)) continue;
      const control = new LiveControl(this.daemon, this.stream.name, param, range);
      if (old) old.control.root.replaceWith(control.root);
      else this.rows.append(control.root);
      this.controls.set(param.name, { key, control });
    }
  }
}
