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

/** A sentence where content would be. */
export function notice(text: string): Component {
  return { root: element("p", { className: "notice" }, text), dispose: () => undefined };
}
