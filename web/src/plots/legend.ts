import { element, setText } from "../dom";

export interface LegendEntry {
  text: string;
  color: string;
  /** It needs the user's attention. */
  isAlarm?: boolean;
}

/** The key below a plot. Its items are kept, since they change many times a second. */
export class Legend {
  readonly root = element("ul");

  show(entries: LegendEntry[]): void {
    while (this.root.children.length > entries.length) this.root.lastChild?.remove();
    const items = this.root.querySelectorAll("li");
    entries.forEach(({ text, color, isAlarm = false }, index) => {
      const item = items[index] ?? element("li");
      if (!item.parentNode) this.root.append(item);
      item.style.setProperty("--key", color);
      item.classList.toggle("alarm", isAlarm);
      setText(item, text);
    });
  }
}
