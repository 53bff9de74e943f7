import type { StreamInfo } from "fovea/v1/catalog_pb";

import { button, download, element, setText } from "../dom";
import { type FrameRecord, toCsv } from "../results/csv";
import { addLoss, describeLosses, framesText, type Loss, withoutFrames } from "../results/missing";
import type { ResultSample } from "./history";

const RANGES_ON_PAGE = 2;
/** The text is handed to the browser in pieces, between which the page carries on. */
const PIECE_LETTERS = 2_000_000;

/** The results of a span, and what is known to be missing after the last of them. */
export interface Download {
  stream: StreamInfo;
  results: ResultSample[];
  lossAtEnd?: Loss;
  /** It is a file in which the user has sought, so a frame may have come a second time. */
  mayRepeat: boolean;
}

/** The button that saves the plots' results, and the notes that say which frames they lack. */
export class CsvDownload {
  readonly button = button("Download CSV", () => void this.save(), { icon: "download" });
  /** How many frames it would hold. */
  readonly size = element("small", { className: "csv-size" });
  readonly warning = element("p", { className: "csv-warning" });
  /** About the last file that was saved. */
  readonly report = element("p", { className: "csv-report", role: "status" });
  private isSaving = false;

  constructor(private readonly current: () => Download) {}

  update(download: Download): void {
    const { records, losses } = contentsOf(download);
    const missing = describeLosses(losses, RANGES_ON_PAGE).join(" ");
    this.button.disabled = records.length === 0 || this.isSaving;
    setText(this.size, framesText(records.length) + (missing ? "" : ", complete"));
    this.size.hidden = records.length === 0;
    setText(this.warning, missing && `Missing from the CSV. ${missing}`);
    this.warning.classList.toggle("serious", losses.some(({ cause }) => cause !== "late"));
  }

  private async save(): Promise<void> {
    const current = this.current();
    const { stream } = current;
    const { records, losses } = contentsOf(current);
    const name = `${stream.name}-results.csv`;
    const saved = `${name} holds ${framesText(records.length)}.`;
    this.isSaving = this.button.disabled = true;
    setText(this.report, `Writing ${name}…`);
    try {
      // Copies, since the history may trim its samples meanwhile.
      download(await csvFile(records.map((record) => ({ ...record })), stream), name);
    } finally {
      this.isSaving = this.button.disabled = false;
      setText(this.report, "");
    }
    if (losses.length === 0) return;
    const missing = describeLosses(losses, RANGES_ON_PAGE).join(" ");
    const dismiss = () => setText(this.report, "");
    const close = button("Close", dismiss, { icon: "close", className: "bare" });
    this.report.append(`${saved} It lacks these. ${missing}`, close);
    // Where a file merely begins late, its first row shows that.
    if (losses.every(({ cause, first }) => cause === "late" && first === undefined)) return;
    const lines = [`${saved} It lacks these, by frame_id.`, ...describeLosses(losses), ""];
    download(new Blob([lines.join("\n")], { type: "text/plain" }), `${stream.name}-missing.txt`);
  }
}

function contentsOf({ results, lossAtEnd, mayRepeat }: Download) {
  const losses: Loss[] = [];
  for (const { losses: before = [], isTrimmed, frameId } of results) {
    for (const loss of before) addLoss(losses, loss);
    if (isTrimmed) addLoss(losses, { cause: "memory", first: frameId, last: frameId });
  }
  if (lossAtEnd) addLoss(losses, lossAtEnd);
  const records = results.filter(({ isTrimmed }) => !isTrimmed);
  if (!mayRepeat || losses.length === 0) return { records, losses };
  return { records, losses: withoutFrames(losses, records.map(({ frameId }) => frameId)) };
}

async function csvFile(records: FrameRecord[], stream: StreamInfo): Promise<Blob> {
  const pieces: Blob[] = [];
  let text = "";
  for (const lines of toCsv(records, stream)) {
    text += lines;
    if (text.length < PIECE_LETTERS) continue;
    pieces.push(new Blob([text]));
    text = "";
    await new Promise((resolve) => setTimeout(resolve));
  }
  return new Blob([...pieces, text], { type: "text/csv" });
}
