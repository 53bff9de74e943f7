import { changeRoute, currentRoute, type Route } from "./route";

/** Browsers limit how often a page may change its URL. */
const SAVING_MS = 300;

interface HasText {
  toText(): string | undefined;
  setText(text: string | undefined): void;
}

/** Keeps something that gestures change, such as the zoom, in step with a field of the URL. */
export class RouteField {
  private inUrl?: string;
  private timer?: number;

  constructor(
    private readonly field: keyof Route,
    private readonly value: HasText,
  ) {}

  /** Takes the URL's value, if someone else has changed that. */
  follow(): void {
    const text = currentRoute()[this.field];
    if (text !== this.inUrl) this.value.setText((this.inUrl = text));
  }

  saveSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.inUrl = this.value.toText();
      changeRoute({ [this.field]: this.inUrl });
    }, SAVING_MS);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}
