import { ParamControl } from "../controls/param_control";
import { element } from "../dom";
import { type DeclaredParam, toParam, toPlain, toValue } from "./declarations";
import type { Settings } from "./requests";

/** Declared parameters whose edits are gathered, to be sent together. */
export class ParamForm {
  readonly root = element("div", { className: "param-form" });
  /** The values that differ from those that it began with. */
  readonly edits: Settings = {};

  constructor(params: DeclaredParam[], values: Settings = {}) {
    for (const param of params) {
      const first = values[param.name] ?? param.default;
      // A form has room for the whole help, in place of the control's excerpt.
      const control = new ParamControl(toParam({ ...param, help: "" }), (value) => {
        const plain = toPlain(value);
        if (String(plain) === String(first)) Reflect.deleteProperty(this.edits, param.name);
        else this.edits[param.name] = plain;
        return Promise.resolve("");
      });
      control.update(toValue(param, first));
      control.root.append(element("p", { className: "hint" }, param.help));
      this.root.append(control.root);
    }
  }
}
