import { button, type Component, element } from "../dom";
import type { AnyChart } from "./charts";
import { removePlot } from "./choice";
import { HistogramPlot } from "./histogram_plot";
import { type Cursor, Plot } from "./plot";

/** The plots side by side, with one cursor. A plot that stays keeps its place and the focus. */
export class PlotRow implements Component {
  readonly root = element("div", { className: "plots", tabIndex: -1 });
  private plots = new Map<string, Plot | HistogramPlot>();
  private charts: AnyChart[] = [];
  private cursor: Cursor;

  show(charts: AnyChart[]): void {
    this.charts = charts;
    const old = this.plots;
    this.plots = new Map(charts.map((chart) => {
      return [keyOf(chart), old.get(keyOf(chart)) ?? this.create(chart)];
    }));
    for (const [key, plot] of old) {
      if (this.plots.has(key)) continue;
      plot.dispose();
      plot.root.remove();
    }
    [...this.plots.values()].forEach(({ root }, index) => {
      const present = this.root.children[index] ?? null;
      if (present !== root) this.root.insertBefore(root, present);
    });
    this.refresh();
  }

  /** Draws the same charts again, as for plots that have come into sight. */
  refresh(): void {
    for (const chart of this.charts) {
      const plot = this.plots.get(keyOf(chart));
      if (plot instanceof Plot && "lines" in chart) plot.show(chart, this.cursor);
      if (plot instanceof HistogramPlot && "rows" in chart) plot.show(chart);
    }
  }

  dispose(): void {
    for (const plot of this.plots.values()) plot.dispose();
  }

  private create(chart: AnyChart): Plot | HistogramPlot {
    const remove = button(`Remove plot ${chart.title}`, () => undefined, {
      icon: "close",
      className: "bare",
    });
    remove.onclick = ({ detail }) => {
      // The second click of a double click lands on the plot that has moved up.
      if (detail > 1) return;
      this.root.focus({ preventScroll: true });
      removePlot(chart.id);
    };
    if (!("lines" in chart)) return new HistogramPlot(chart, remove);
    return new Plot(chart, remove, (cursor) => {
      this.cursor = cursor;
      this.refresh();
    });
  }
}

/** A plot's heading is made once. */
function keyOf(chart: AnyChart): string {
  return [chart.id, chart.title, "unit" in chart ? chart.unit : ""].join("\n");
}
