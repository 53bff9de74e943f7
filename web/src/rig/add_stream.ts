import { controlOnly } from "../controls/control_only";
import { button, element } from "../dom";
import { callApi, streamPath } from "../link/api";
import type { Daemon } from "../link/daemon";
import { linkToPage } from "../route";
import { loadTypes, type SourceType, sourceTypeOf, type Types } from "./declarations";
import { FileBrowser } from "./file_browser";
import { fieldRow, FormDialog } from "./form_dialog";
import { ParamForm } from "./param_form";
import { addressField, CameraList, type Choose, presetList } from "./source_choices";

const MAX_SUGGESTED_LENGTH = 32;
const WELCOME = "Begin with a camera, a file or a simulated source.";

/** A valid name that no stream has. */
function suggestedName(daemon: Daemon, wish: string): string {
  const plain = wish.replace(/[^\w-]+/g, "_").replace(/^[_-]+/, "");
  const stem = plain.slice(0, MAX_SUGGESTED_LENGTH) || "stream";
  let name = stem;
  for (let count = 2; daemon.streams.has(name); count++) name = `${stem}_${count}`;
  return name;
}

/** Asks for a source, a name and the source's settings, and then shows the new stream. */
class AddStreamDialog {
  private readonly dialog: FormDialog;
  private readonly tabs = element("div", { className: "tabs" });
  private readonly picker = element("div", { className: "source-picker" });
  private readonly name = element("input", { type: "text", spellcheck: false });
  private readonly settings = element("details", { hidden: true });
  private form = new ParamForm([]);
  private type?: SourceType;
  private uri = "";
  private suggestion = "";

  constructor(private readonly daemon: Daemon) {
    this.dialog = new FormDialog(daemon, "Add stream", "Add", () => this.add());
    this.name.autocapitalize = "none";
  }

  async fill(): Promise<void> {
    const { value: types, error } = await loadTypes(this.daemon);
    if (!types) return this.dialog.notice.show(error);
    const pickers: Record<string, (choose: Choose) => HTMLElement> = {
      Camera: (choose) => new CameraList(this.daemon, choose).root,
      File: (choose) => new FileBrowser(this.daemon, choose).root,
      Simulated: (choose) => presetList(types, choose),
      Address: (choose) => addressField(types, choose),
    };
    const tabs = Object.entries(pickers).map(([title, makePicker]) => {
      const tab = button(title, () => {
        for (const each of tabs) each.ariaPressed = String(each === tab);
        this.choose(types, "", "");
        // A picker that has been left may still get an answer.
        const picker: HTMLElement = makePicker((uri, name) => {
          if (picker.isConnected) this.choose(types, uri, name);
        });
        this.picker.replaceChildren(picker);
      });
      return tab;
    });
    this.tabs.append(...tabs);
    this.dialog.body.append(this.tabs, this.picker, fieldRow("Name", this.name), this.settings);
    tabs[0]?.click();
    tabs[0]?.focus();
  }

  private choose(types: Types, uri: string, name: string): void {
    this.uri = uri;
    void this.dialog.notice.show("");
    if (this.name.value === this.suggestion || !this.name.value) {
      this.name.value = this.suggestion = uri && suggestedName(this.daemon, name);
    }
    const type = uri ? sourceTypeOf(types, uri) : undefined;
    if (type === this.type) return;
    this.type = type;
    this.form = new ParamForm(type?.params ?? []);
    this.settings.hidden = !type;
    this.settings.replaceChildren(element("summary", {}, "Settings"), this.form.root);
  }

  private async add(): Promise<string> {
    const name = this.name.value.trim();
    if (!this.uri) return "Choose a source first.";
    if (!/\w/.test(name)) return "Give the stream a name.";
    // A PUT would replace that stream.
    if (this.daemon.streams.has(name)) return `There is a stream named "${name}" already.`;
    const table = { source: this.uri, ...this.form.edits };
    const { error } = await callApi(this.daemon.access, "PUT", streamPath(name), table);
    if (!error) location.hash = linkToPage(name);
    return error;
  }
}

/** The ways to the dialog: a button for the bar, and a larger one for a daemon without streams. */
export class AddStream {
  readonly barButton: HTMLElement;
  readonly welcome: HTMLElement;

  constructor(private readonly daemon: Daemon) {
    const open = () => void new AddStreamDialog(daemon).fill();
    this.barButton = controlOnly(button("Add stream", open, { icon: "add", className: "add" }));
    const first = controlOnly(button("Add stream", open, { icon: "add", className: "primary" }));
    this.welcome = element("section", { className: "welcome" }, element("p", {}, WELCOME), first);
    this.update(false, false);
  }

  update(isOnGrid: boolean, isInFleet: boolean): void {
    const isEmpty = this.daemon.streams.size === 0 && !isInFleet;
    this.barButton.hidden = isEmpty;
    this.welcome.hidden = !isOnGrid || !isEmpty;
  }
}
