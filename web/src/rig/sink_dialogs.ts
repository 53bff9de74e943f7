import { element } from "../dom";
import type { Daemon } from "../link/daemon";
import { loadTypes, type SinkType } from "./declarations";
import { fieldRow, FormDialog } from "./form_dialog";
import { ParamForm } from "./param_form";
import { type Limits, loadLimits, type Settings, type SinkSettings } from "./requests";
import { changeSink } from "./sink_edits";
import { RESTART_NOTE } from "./source_panel";

/** The first extension that a parameter's help names, as in "A .csv or .jsonl file". */
const EXTENSION = /\s(\.[a-z]\w*)/;

/** A sink that writes files gets a path in an allowed folder, with a new name for each run. */
function suggestedSettings(type: SinkType, limits?: Limits): Settings {
  const [first] = type.params;
  const extension = EXTENSION.exec(first?.help ?? "")?.[1];
  if (!first || !extension) return {};
  const folder = limits?.record_paths.find((path) => !path.startsWith("/dev/")) ?? "recordings";
  return { [first.name]: `${folder.replace(/\/$/, "")}/{stream}-{time}${extension}` };
}

function hint(text: string): HTMLElement {
  return element("p", { className: "hint" }, text);
}

export async function addSink(daemon: Daemon, stream: string): Promise<void> {
  let chosen: { type: SinkType; first: Settings; form: ParamForm } | undefined;
  const dialog = new FormDialog(daemon, `Add a sink to ${stream}`, "Add", async () => {
    if (!chosen) return "Choose a type of sink first.";
    const { type, first, form } = chosen;
    return changeSink(daemon, stream, { type, edits: { ...first, ...form.edits } });
  });
  const [{ value: types, error }, limits] = await Promise.all([
    loadTypes(daemon),
    loadLimits(daemon),
  ]);
  if (!types) return dialog.notice.show(error);
  const names = types.sinks.map(({ name }) => name).sort();
  const options = [new Option("Choose…", ""), ...names.map((name) => new Option(name))];
  const select = element("select", {}, ...options);
  const settings = element("div");
  select.onchange = () => {
    const type = types.sinks.find(({ name }) => name === select.value);
    const first = type ? suggestedSettings(type, limits) : {};
    chosen = type && { type, first, form: new ParamForm(type.params, first) };
    settings.replaceChildren(...(chosen ? [hint(chosen.type.help), chosen.form.root] : []));
    void dialog.notice.show("");
  };
  dialog.body.append(hint(RESTART_NOTE), fieldRow("Type", select), settings);
  select.focus();
}

export function editSink(daemon: Daemon, stream: string, type: SinkType, before: SinkSettings) {
  const form = new ParamForm(type.params, before.params);
  const dialog = new FormDialog(daemon, `The ${type.name} sink of ${stream}`, "Apply", async () => {
    const { edits } = form;
    return Object.keys(edits).length > 0 ? changeSink(daemon, stream, { type, before, edits }) : "";
  });
  dialog.body.append(hint(RESTART_NOTE), form.root);
}

export function removeSink(daemon: Daemon, stream: string, type: SinkType, before: SinkSettings) {
  const dialog = new FormDialog(daemon, `Remove the ${type.name} sink?`, "Remove", () =>
    changeSink(daemon, stream, { type, before }),
  );
  dialog.body.append(element("p", {}, `What it has written is kept. ${RESTART_NOTE}`));
}
