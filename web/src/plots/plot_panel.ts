import { type StreamInfo, StreamState } from "fovea/v1/catalog_pb";

import { button, type Component, element, picker, setText } from "../dom";
import type { Daemon } from "../link/daemon";
import { ResultFeed } from "../link/result_feed";
import type { Loss } from "../results/missing";
import { changeRoute, currentRoute } from "../route";
import { hasMeasurements, isSimulation, playsFile } from "../streams/kinds";
import { AddPlotForm } from "./add_plot_form";
import { chartsOf } from "./charts";
import { addedPlots, hiddenPlots, resetPlots } from "./choice";
import { CsvDownload, type Download } from "./csv_download";
import { History, type Samples } from "./history";
import { PlotRow } from "./plot_row";
import { type Span, spanOf, SPANS } from "./span";
import { timeText } from "./time_axis";

const REFRESH_MS = 66;
/** Long spans of fast streams are drawn less often, to take no more of the page's time. */
const MAX_SHARE_OF_TIME = 0.1;
const LISTED_MARKERS = 5;

/** A stream's plots, and the download of the results that they show. */
export class PlotPanel implements Component {
  readonly root: HTMLElement;
  private readonly history = new History();
  private readonly feed: ResultFeed;
  private readonly row = new PlotRow();
  private readonly spans = picker("Last", SPANS, (span) => changeRoute({ span }), " s");
  private readonly form = new AddPlotForm(() => this.span?.newest);
  private readonly reset = button("Reset plots", resetPlots);
  private readonly markers = element("p", { className: "markers", ariaLabel: "Markers" });
  private readonly csv = new CsvDownload(() => this.download(this.currentSpan()));
  private readonly timer = setInterval(() => this.tick(), REFRESH_MS);
  private span?: Span;
  /** What is on show instead of the history, while the plots are held. */
  private held?: Samples;
  private run = "";
  private choice = "";
  private isDirty = false;
  private restUntil = 0;

  constructor(
    private readonly daemon: Daemon,
    private stream: StreamInfo,
  ) {
    const { name } = stream;
    this.feed = new ResultFeed(daemon, name, {
      wantsResults,
      onResult: (result, cause) => {
        const stream = daemon.streams.get(name);
        if (!stream || !wantsResults(stream)) return;
        this.history.addResult(result, stream, cause);
        this.isDirty ||= !this.held;
      },
    });
    const { spans, form, reset, csv, row, markers } = this;
    spans.select.options[SPANS.indexOf("all")]?.replaceChildren("all");
    const saving = element("span", { className: "csv" }, csv.size, csv.button);
    const header = element("header", {}, spans.root, form.opener, reset, saving);
    const parts = [header, form.root, row.root, markers, csv.warning, csv.report];
    this.root = element("section", { className: "trends", ariaLabel: "Plots" }, ...parts);
    // A button such as "Reset peak" changes what is shown, also while no results come.
    this.root.onclick = () => (this.isDirty = true);
  }

  update(stream: StreamInfo): void {
    const { span, plots, hide } = currentRoute();
    const usual = playsFile(stream) ? "all" : SPANS[0];
    this.spans.select.value = SPANS.find((each) => each === span) ?? usual;
    this.history.keepsAll = span === "all";
    this.reset.hidden = addedPlots().length + hiddenPlots().length === 0;
    this.csv.button.hidden = this.csv.warning.hidden = !wantsResults(stream);
    // News of other streams comes here too, and old counts would read as a time without drops.
    if (stream !== this.stream || !this.run) this.follow(stream);
    this.feed.plan();
    const choice = JSON.stringify([span, plots, hide, stream.revision.toString()]);
    // At once, or the picture above would jump when the plots appear.
    if (choice !== this.choice) this.draw();
    this.choice = choice;
  }

  /**
   * Keeps the plots and the CSV as they are now, while results are still collected. A file that
   * the daemon has paused needs none of this: its plots stand still, and follow steps and seeks.
   */
  hold(isHeld: boolean): void {
    if (isHeld === (this.held !== undefined)) return;
    const { results, stats } = this.history;
    this.held = isHeld ? { results: [...results], stats: [...stats] } : undefined;
    this.draw();
  }

  dispose(): void {
    clearInterval(this.timer);
    this.feed.dispose();
    this.row.dispose();
  }

  private follow(stream: StreamInfo): void {
    this.stream = stream;
    const run = `${this.daemon.connectionCount}/${stream.restarts}`;
    if (run !== this.run) this.history.restartCounts();
    this.run = run;
    if (!isOver(stream)) this.history.addStats(stream);
    this.form.update(stream);
    this.isDirty = true;
  }

  private tick(): void {
    if (document.hidden || performance.now() < this.restUntil) return;
    if (this.isDirty || !this.daemon.connected) this.draw();
    else this.row.refresh();
  }

  private spanMs(): number {
    return 1000 * (Number(this.spans.select.value) || Infinity);
  }

  private currentSpan(): Span {
    const isFile = playsFile(this.stream);
    return spanOf(this.held ?? this.history, this.spanMs(), isFile, this.span?.axis);
  }

  private draw(): void {
    const startedAt = performance.now();
    const span = (this.span = this.currentSpan());
    this.isDirty = false;
    this.row.show(chartsOf(this.stream, this.history, span));
    const listed = span.markers.slice(-LISTED_MARKERS).reverse();
    const texts = listed.map(({ time, text }) => `${timeText(span.axis, time)} ${text}`);
    setText(this.markers, texts.length > 0 ? `Markers: ${texts.join(" · ")}` : "");
    this.csv.update(this.download(span));
    this.restUntil = startedAt + (performance.now() - startedAt) / MAX_SHARE_OF_TIME;
  }

  private download({ results }: Span): Download {
    const all = (this.held ?? this.history).results;
    const mayRepeat = playsFile(this.stream) && this.history.runs > 1;
    return { stream: this.stream, results, lossAtEnd: this.lossAtEnd(all), mayRepeat };
  }

  /** While a stream runs and the link is up, its next result will show what is missing. */
  private lossAtEnd(results: Samples["results"]): Loss | undefined {
    const { stream, daemon, feed } = this;
    if (this.held || !wantsResults(stream)) return undefined;
    const last = results.at(-1);
    const first = last ? last.frameId + (last.markersOnly ? 0n : 1n) : 0n;
    const { frames = 0n, dropped = 0n, failed = 0n } = stream.stats ?? {};
    const total = frames + dropped + failed;
    if (!isOver(stream)) {
      if (!daemon.connected) return { cause: "offline", first };
      return total > 0n && feed.isStarved() ? { cause: "thinned", first } : undefined;
    }
    if (total === first || !feed.cause) return undefined;
    // The counts tell the last id only if ids began at 0 and never jumped.
    const isCounted = total > first && this.history.runs <= 1;
    return { cause: feed.cause, first, last: isCounted ? total - 1n : undefined };
  }
}

function wantsResults(stream: StreamInfo): boolean {
  return hasMeasurements(stream) || isSimulation(stream) || addedPlots().length > 0;
}

function isOver({ state }: StreamInfo): boolean {
  return state === StreamState.ENDED || state === StreamState.FAILED;
}
