import type { StreamInfo } from "fovea/v1/catalog_pb";

import { button, element, refusalLine, setReason, setText } from "../dom";
import type { Daemon } from "../link/daemon";
import { stageListKey } from "../streams/kinds";
import { runsUserCode, takesModel } from "../streams/user_code";
import { setStages, withAdded } from "../streams/stage_edits";
import { toToml } from "../streams/toml";
import { controlOnly } from "./control_only";
import { type EditStages, StagePanel } from "./stage_panel";
import type { MakeStageTool } from "./stage_tool";

const VIEW_ONLY = "Your token may only view. Changes need one with the control role.";

/** The controls of all of a stream's stages, and those that change the list. */
export class StageList {
  readonly root: HTMLElement;
  private readonly viewOnly = element("p", { className: "stage hint", role: "note" }, VIEW_ONLY);
  private readonly list = element("div");
  private readonly types = element("select", { ariaLabel: "Type of stage" });
  private readonly model = element("input", {
    type: "text",
    ariaLabel: "Model of the new stage",
    placeholder: "The path of an .onnx file",
    spellcheck: false,
  });
  private readonly decode = element("select", { ariaLabel: "Decoder of the new stage" });
  private readonly modelRow = element("div", { className: "row" }, this.model, this.decode);
  private readonly help = element("p", { className: "hint" });
  private readonly refusal = refusalLine();
  private readonly toml = element("textarea", { readOnly: true, ariaLabel: "TOML", hidden: true });
  private readonly copied = element("p", { className: "hint", role: "status" });
  private panels = new Map<string, StagePanel>();
  private key?: string;

  constructor(
    private readonly daemon: Daemon,
    private stream: StreamInfo,
    private readonly tools: MakeStageTool[] = [],
  ) {
    const add = button("Add", () => this.add(), { title: "Add this stage at the end" });
    const copy = button("Copy as TOML", () => void this.copy(), { icon: "copy" });
    this.types.onchange = () => this.showChosenType();
    const footer = element("footer", { className: "stage" });
    footer.append(element("div", { className: "row" }, this.types, add), this.modelRow);
    footer.append(this.help, this.refusal);
    footer.append(element("div", { className: "row" }, copy), this.copied, this.toml);
    this.root = element("div", {}, this.viewOnly, controlOnly(this.list), footer);
  }

  update(stream: StreamInfo): void {
    this.stream = stream;
    this.viewOnly.hidden = this.daemon.access.role !== "view";
    const key = `${this.daemon.connectionCount}/${stageListKey(stream)}`;
    if (key !== this.key) this.rebuild();
    this.key = key;
    for (const stage of stream.stages) this.panels.get(stage.name)?.update(stream, stage);

    const toml = toToml(stream, this.daemon.stageTypes);
    if (toml === this.toml.value) return;
    this.toml.value = toml;
    this.toml.rows = toml.split("\n").length;
    setText(this.copied, "");
  }

  private readonly edit: EditStages = (edit, refusal) => {
    void setStages(this.daemon, this.stream, edit(this.stream.stages)).then((error) => {
      setReason(refusal, error);
    });
  };

  private rebuild(): void {
    const { daemon, stream: { name, stages } } = this;
    const focused = this.list.contains(document.activeElement) ? document.activeElement : null;
    const focusedStage = focused?.closest("section")?.ariaLabel;
    this.panels = new Map(
      stages.map((stage) => [
        stage.name,
        new StagePanel(daemon, name, stage, stages, this.edit, this.tools),
      ]),
    );
    this.list.replaceChildren(...[...this.panels.values()].map((panel) => panel.root));
    const options = [...daemon.stageTypes.values()]
      .filter((type) => daemon.acceptsCode || !runsUserCode(type))
      .map((type) => new Option(type.name));
    this.types.replaceChildren(new Option("Add a stage…", ""), ...options);
    this.showChosenType();
    if (!focused) return;

    // Someone at the keyboard carries on where they were.
    const panel = this.panels.get(focusedStage ?? "")?.root;
    const controls = [...(panel?.querySelectorAll<HTMLElement>(":enabled:not(option)") ?? [])];
    const same = controls.find(({ ariaLabel }) => ariaLabel === focused.ariaLabel);
    (same ?? controls[0] ?? this.types).focus();
  }

  private showChosenType(): void {
    const type = this.daemon.stageTypes.get(this.types.value);
    setText(this.help, type?.help ?? "");
    this.modelRow.hidden = !takesModel(type);
    const decoders = type?.params.find(({ name }) => name === "decode")?.choices ?? [];
    this.decode.replaceChildren(...decoders.map((choice) => new Option(choice)));
  }

  private add(): void {
    const type = this.daemon.stageTypes.get(this.types.value);
    const model = { model: this.model.value.trim(), decode: this.decode.value };
    const texts = takesModel(type) ? model : undefined;
    if (type) this.edit((stages) => withAdded(stages, type, texts), this.refusal);
    else setReason(this.refusal, "Choose a type of stage first.");
  }

  private async copy(): Promise<void> {
    this.toml.hidden = false;
    try {
      await navigator.clipboard.writeText(this.toml.value);
      setText(this.copied, "Copied. Paste it into your config to keep these stages.");
    } catch {
      // A page without TLS has no clipboard.
      this.toml.select();
      setText(this.copied, "Copy this into your config to keep these stages.");
    }
    this.toml.scrollIntoView({ block: "nearest" });
  }
}
