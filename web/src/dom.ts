import { icon, type IconName } from "./icons";

/** A piece of the page. Whoever makes it places `root`, and calls `dispose` on removing it. */
export interface Component {
  readonly root: HTMLElement;
  dispose(): void;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Leaves an unchanged text alone, so that the user's selection within it survives. */
export function setText(node: HTMLElement, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

/** Such as "1,200 streams". */
export function counted(count: number, thing: string): string {
  return `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
}

/** A line of code, and the line below it whose caret points at a mistake. */
const POINTED_LINE = /^(.*)\n([ |~]*)\^[ ~]*$/gm;

/**
 * Shows why something failed. A reason of several lines is a compiler's, and keeps its layout. The
 * letter above a caret is highlighted instead, since a line may wrap.
 */
export function setReason(node: HTMLElement, reason: string): void {
  const next = element("p");
  let end = 0;
  for (const { 0: whole, 1: line = "", 2: indent = "", index } of reason.matchAll(POINTED_LINE)) {
    const letters = Array.from(line.padEnd(indent.length + 1));
    const [pointed = " ", ...rest] = letters.splice(indent.length);
    next.append(reason.slice(end, index), letters.join(""), element("mark", {}, pointed), ...rest);
    end = index + whole.length;
  }
  if (end < reason.length) next.append(reason.slice(end));
  next.normalize();
  if (next.innerHTML !== node.innerHTML) node.replaceChildren(...next.childNodes);
  node.classList.toggle("listing", reason.includes("\n"));
}

/**
 * Makes these the children of `parent`, and never moves the one with the focus, which would lose
 * it. If that one goes, `parent` takes the focus, so that no key reaches another control.
 */
export function placeChildren(parent: HTMLElement, children: HTMLElement[]): void {
  for (const child of [...parent.children]) {
    if (children.some((kept) => kept === child)) continue;
    if (child.contains(document.activeElement)) {
      // Half of a value is not to be applied.
      child.addEventListener("change", (event) => event.stopPropagation(), true);
      child.addEventListener("blur", (event) => event.stopPropagation(), true);
      parent.focus({ preventScroll: true });
    }
    child.remove();
  }
  children.forEach((child, index) => {
    for (let there; (there = parent.children.item(index)) !== child; ) {
      if (there && child.contains(document.activeElement)) parent.append(there);
      else parent.insertBefore(child, there);
    }
  });
}

/** A form that Enter submits, and that leaves all checks to `onSubmit`. */
export function form(onSubmit: () => void): HTMLFormElement {
  const onsubmit = (event: Event) => {
    event.preventDefault();
    onSubmit();
  };
  return element("form", { noValidate: true, onsubmit });
}

/** Holds one component at a time, and replaces it only when another is asked for. */
export class Slot<Content extends Component = Component> implements Component {
  private current?: { key: string; content: Content };

  constructor(readonly root: HTMLElement) {}

  show(key: string, make: () => Content): Content {
    if (this.current?.key !== key) {
      this.dispose();
      this.current = { key, content: make() };
      this.root.append(this.current.content.root);
    }
    return this.current.content;
  }

  dispose(): void {
    this.current?.content.dispose();
    this.current = undefined;
    this.root.replaceChildren();
  }
}

interface ButtonOptions {
  icon?: IconName;
  className?: string;
  /** The tooltip. */
  title?: string;
}

export function button(label: string, onclick: () => void, options: ButtonOptions = {}) {
  const { className = "", title = label } = options;
  const node = element("button", { type: "button", ariaLabel: label, className, title, onclick });
  if (options.icon) node.append(icon(options.icon));
  node.append(element("span", {}, label));
  return node;
}

/** A labelled choice among a few words, each shown with `unit` after it. */
export function picker(
  label: string,
  choices: readonly string[],
  onPick: (choice: string) => void,
  unit = "",
) {
  const options = choices.map((choice) => new Option(choice + unit, choice));
  const select = element("select", { ariaLabel: label }, ...options);
  select.onchange = () => onPick(select.value);
  return { root: element("label", { className: "picker" }, label, select), select };
}

/** Where a refused change shows its reason. */
export function refusalLine(): HTMLElement {
  return element("p", { className: "refusal", role: "alert" });
}

const DOWNLOAD_LIFETIME_MS = 60_000;

export function download(file: Blob, name: string): void {
  const href = URL.createObjectURL(file);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_LIFETIME_MS);
}
