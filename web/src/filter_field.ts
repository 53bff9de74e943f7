import { element } from "./dom";
import { changeRoute, type Route } from "./route";
import { RouteField } from "./route_field";

/** Whether each word of `filter` is somewhere among the facts, in any case. */
export function matches(filter: string, ...facts: (string | undefined)[]): boolean {
  if (!filter) return true;
  const text = facts.join(" ").toLowerCase();
  return filter.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

/** A text field that is kept in one field of the URL. Esc empties it. */
export class FilterField {
  readonly root = element("input", { type: "text", autocapitalize: "off", spellcheck: false });
  private readonly inUrl: RouteField;

  constructor(
    private readonly field: keyof Route,
    label: string,
    onInput: () => void,
  ) {
    this.inUrl = new RouteField(field, {
      toText: () => this.root.value || undefined,
      setText: (text) => (this.root.value = text ?? ""),
    });
    this.root.ariaLabel = this.root.placeholder = label;
    // A browser may also report a change while it removes the field, in the midst of an update.
    this.root.onchange = () => queueMicrotask(() => this.save());
    this.root.oninput = () => {
      this.inUrl.saveSoon();
      onInput();
    };
    this.root.onkeydown = ({ key }) => {
      if (key !== "Escape") return;
      if (this.root.value) this.set("");
      else this.root.blur();
    };
  }

  /** The text, after following any change of the URL. */
  read(): string {
    this.inUrl.follow();
    return this.root.value.trim();
  }

  set(text: string): void {
    this.root.value = text;
    this.save();
  }

  /** For the key F, whose letter must not land in the field. */
  focus(event: Event): void {
    event.preventDefault();
    this.root.focus();
    this.root.select();
  }

  private save(): void {
    this.inUrl.dispose();
    if (this.root.isConnected) changeRoute({ [this.field]: this.root.value || undefined });
  }
}
