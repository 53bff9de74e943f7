import { button, counted, element, setText } from "../dom";
import { FilterField } from "../filter_field";
import { changeRoute, currentRoute } from "../route";
import { ANY_TROUBLE, type Trouble, TROUBLES } from "./trouble";

export function isCompact(): boolean {
  return currentRoute().view === "list";
}

/** The row above the grid: its filter, the counts of streams in trouble, and the list's switch. */
export class GridBar {
  readonly filter: FilterField;
  readonly root: HTMLElement;
  private readonly total = element("span", { className: "total" });
  private readonly counts = [ANY_TROUBLE, ...TROUBLES].map((word) => this.countButton(word));
  private readonly listButton = button("List", () => this.toggleList(), {
    icon: "list",
    title: "A compact list without pictures (L)",
  });

  constructor(onFilter: () => void) {
    this.filter = new FilterField("filter", "Filter by name, source or state", onFilter);
    const counts = this.counts.map(({ root }) => root);
    this.root = element(
      "div",
      { className: "page-bar grid-bar" },
      this.filter.root,
      element("div", { className: "counts" }, this.total, ...counts),
      this.listButton,
    );
  }

  /** `troubles` has an entry for each stream, and `shown` of them pass the filter. */
  update(troubles: Trouble[][], shown: number): void {
    const filter = this.filter.read();
    const troubled = troubles.filter(({ length }) => length > 0);
    const part = filter ? `${shown} of ` : "";
    const allWell = troubles.length > 0 && troubled.length === 0 ? ", none in trouble" : "";
    setText(this.total, part + counted(troubles.length, "stream") + allWell);
    for (const { word, root, label } of this.counts) {
      const isAny = word === ANY_TROUBLE;
      const { length } = troubled.filter((each) => isAny || each.includes(word as Trouble));
      root.hidden = length === 0;
      root.ariaPressed = String(filter === word);
      setText(label, `${length} ${isAny ? "in trouble" : word}`);
    }
    this.listButton.ariaPressed = String(isCompact());
  }

  toggleList(): void {
    changeRoute({ view: isCompact() ? undefined : "list" });
  }

  private countButton(word: string) {
    const root = element("button", { type: "button", title: "Show only these streams" });
    const label = root.appendChild(element("span", { className: "state" }));
    root.dataset.trouble = word;
    root.onclick = () => this.filter.set(this.filter.read() === word ? "" : word);
    return { word, root, label };
  }
}
