import type { Value } from "fovea/v1/catalog_pb";

import { element } from "../dom";
import { numbersIn, valueOf } from "./editors";

/** What a user would have written in a config: a number, a flag, a list, or else text. */
export function typedValue(text: string): Value {
  const value = text.trim();
  if (value === "true" || value === "false") {
    return valueOf({ case: "flag", value: value === "true" });
  }
  const values = numbersIn(value);
  if (/^\[.*\]$/.test(value) && values.every(Number.isFinite)) {
    return valueOf({ case: "list", value: { values } });
  }
  if (value !== "" && Number.isFinite(Number(value))) {
    return valueOf({ case: "number", value: Number(value) });
  }
  return valueOf({ case: "text", value: value.replace(/^(["'])(.*)\1$/, "$2") });
}

/** The name and the value of a parameter that a user makes up, such as a formula or a region. */
export class NamedParamFields {
  private readonly name = field("Name", "Name of the new parameter");
  private readonly value = field("Value", "Value of the new parameter");
  readonly root = element("div", { className: "row named" }, this.name, this.value);

  get isEmpty(): boolean {
    return this.name.value.trim() === "" && this.value.value.trim() === "";
  }

  /** Returns the parameter, or else what is wrong with it. */
  read(taken: string[]): { name: string; value: Value } | string {
    const name = this.name.value.trim();
    if (name === "" || this.value.value.trim() === "") return "Enter a name and a value.";
    if (taken.includes(name)) return `The stage already has a parameter "${name}".`;
    return { name, value: typedValue(this.value.value) };
  }

  clear(): void {
    this.name.value = this.value.value = "";
  }
}

function field(placeholder: string, ariaLabel: string): HTMLInputElement {
  const plain = { type: "text", spellcheck: false, autocapitalize: "off" };
  return element("input", { ...plain, placeholder, ariaLabel });
}
