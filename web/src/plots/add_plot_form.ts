import type { StreamInfo } from "fovea/v1/catalog_pb";

import { button, element } from "../dom";
import { addPlot, asWord } from "./choice";
import { hasRows, type Plottable, plottables, rowNames } from "./columns";
import type { ResultSample } from "./history";

const EXAMPLE_ROWS = 3;

/** Asks for a column to plot, and for its rows if it has several. `opener` shows and hides it. */
export class AddPlotForm {
  readonly root: HTMLFormElement;
  readonly opener = button("Add plot", () => this.setOpen(this.root.hidden));
  private readonly column = element("select", { ariaLabel: "Column to plot" });
  private readonly rows = element("input", { type: "text", ariaLabel: "Rows to plot" });
  private readonly rowsLabel = element("label", { className: "picker" }, "Rows", this.rows);
  private choices: Plottable[] = [];

  constructor(private readonly newest: () => ResultSample | undefined) {
    const columnLabel = element("label", { className: "picker" }, "Column", this.column);
    const submit = element("button", { type: "submit", ariaLabel: "Plot this column" }, "Plot");
    this.root = element("form", { className: "add-plot" }, columnLabel, this.rowsLabel, submit);
    this.root.hidden = true;
    this.opener.ariaExpanded = "false";
    this.rows.title = "Ids or names, with commas between them";
    this.column.onchange = () => this.offerRows();
    this.root.onsubmit = (event) => {
      event.preventDefault();
      this.submit();
    };
    this.root.onkeydown = (event) => {
      if (event.key !== "Escape") return;
      event.stopPropagation();
      this.setOpen(false);
    };
  }

  update(stream: StreamInfo): void {
    const choices = plottables(stream);
    const namesIn = (list: Plottable[]) => list.map(({ name }) => name).join();
    const isSame = namesIn(choices) === namesIn(this.choices);
    this.choices = choices;
    this.opener.hidden = choices.length === 0;
    if (isSame) return;
    const { value } = this.column;
    this.column.replaceChildren(...choices.map(({ name, column }) => {
      const text = column?.unit ? `${name} (${column.unit})` : name;
      return new Option(text, name, false, name === value);
    }));
    if (this.column.value !== value) this.offerRows();
  }

  private setOpen(isOpen: boolean): void {
    this.root.hidden = !isOpen;
    this.opener.ariaExpanded = String(isOpen);
    this.offerRows();
    (isOpen ? this.column : this.opener).focus();
  }

  private offerRows(): void {
    const chosen = this.choices.find(({ name }) => name === this.column.value);
    this.rowsLabel.hidden = !chosen || !hasRows(chosen);
    const examples = chosen ? rowNames(chosen, this.newest()).slice(0, EXAMPLE_ROWS) : [];
    this.rows.placeholder = examples.length > 0 ? `any, or such as ${examples.join(", ")}` : "any";
  }

  private submit(): void {
    const typed = this.rowsLabel.hidden ? "" : this.rows.value.replaceAll("#", "");
    // A label may hold spaces, and a list of numbers may have nothing else between them.
    const rows = typed.split(/[,;]|(?<=\d)\s+(?=\d)/).map(asWord).filter(Boolean);
    if (this.column.value) addPlot([this.column.value, ...new Set(rows)].join(":"));
    this.rows.value = "";
    this.setOpen(false);
  }
}
