import type { Stage } from "fovea/v1/catalog_pb";

import type { StageTool } from "../controls/stage_tool";
import { button, element } from "../dom";
import { changeRoute } from "../route";
import { SHAPE_KINDS, type ShapeKind, shapeNames } from "../streams/shapes";
import { EDITING_ADVICE, RegionEditor } from "./region_editor";
import { RegionList } from "./region_list";
import type { ToolTarget } from "./stage_tools";

const KINDS: Record<ShapeKind, { label: string; advice: string }> = {
  rect: { label: "Rectangle", advice: "Drag from corner to corner, or press Enter." },
  circle: { label: "Circle", advice: "Drag from the centre to the edge, or press Enter." },
  ellipse: { label: "Ellipse", advice: "Drag out the box around the ellipse, or press Enter." },
  polygon: { label: "Polygon", advice: "Click each corner, then the first again or press Enter." },
};

/** The buttons in a stage's panel that draw, name and delete its regions. */
export class RegionControls implements StageTool {
  readonly root = element("div", { className: "region-tools" });
  private readonly regions: RegionList;
  private readonly editor: RegionEditor;
  /** One for each kind of shape, and one without a kind that edits. */
  private readonly modes = new Map<ShapeKind | undefined, HTMLButtonElement>();
  private readonly choice = element("select", { ariaLabel: "Selected region" });
  private readonly name = element("input", {
    type: "text",
    ariaLabel: "Name of the region",
    spellcheck: false,
    autocapitalize: "off",
  });
  private readonly selection = element("div", { className: "row" }, this.choice, this.name);
  /** The region whose name was last put in the field. */
  private named?: string;

  static suits(stage: Stage): boolean {
    return shapeNames(stage).length > 0;
  }

  constructor(private readonly target: ToolTarget) {
    this.regions = new RegionList(target);
    this.editor = new RegionEditor(target, this.regions);
    for (const kind of SHAPE_KINDS) {
      const { label, advice } = KINDS[kind];
      this.modes.set(kind, button(label, () => this.toggle(kind), { title: advice }));
    }
    this.modes.set(undefined, button("Edit regions", () => this.toggle()));
    this.choice.onchange = () => this.editor.select(this.choice.value);
    this.name.onchange = () => void this.rename(this.name.value.trim());
    this.selection.append(
      // The second of a double click would delete the next region too.
      button("Delete region", (event?: MouseEvent) => this.remove(event), {
        icon: "close",
        className: "bare",
      }),
    );
    const modes = element("div", { className: "row" }, ...this.modes.values());
    this.root.append(modes, this.selection, target.status);
  }

  update(): void {
    const { editor, choice } = this;
    const isActive = this.target.holder.active === editor;
    for (const [kind, mode] of this.modes) {
      mode.disabled = !this.target.isEditable();
      mode.ariaPressed = String(isActive && editor.kind === kind);
    }
    const names = this.regions.names();
    if (names.join() !== Array.from(choice.options, ({ value }) => value).join()) {
      choice.replaceChildren(...names.map((name) => new Option(name)));
      if (!names.includes(editor.selected ?? "")) editor.selected = undefined;
    }
    editor.selected ??= names[0];
    choice.value = editor.selected ?? "";
    if (this.named !== editor.selected) this.name.value = (this.named = editor.selected) ?? "";
    this.selection.hidden = this.target.status.hidden = !isActive;
  }

  private toggle(kind?: ShapeKind): void {
    const { editor } = this;
    const { holder } = this.target;
    if (holder.active === editor && editor.kind === kind) {
      holder.putDown();
      return;
    }
    if (!holder.fits(editor)) changeRoute({ output: this.target.input()?.name });
    editor.kind = kind;
    this.target.say(kind ? KINDS[kind].advice : EDITING_ADVICE);
    holder.take(editor);
  }

  private async rename(to: string): Promise<void> {
    const { named } = this;
    if (named === undefined || to === named) return;
    if (await this.regions.rename(named, to)) this.editor.select(to);
    else this.name.value = this.named ?? "";
  }

  private remove(event?: MouseEvent): void {
    if (this.named !== undefined && (event?.detail ?? 0) < 2) void this.regions.remove(this.named);
  }
}
