import type { StreamInfo, Value } from "fovea/v1/catalog_pb";

import { ParamControl } from "../controls/param_control";
import { element } from "../dom";
import type { Daemon } from "../link/daemon";
import { changeStream } from "../streams/changes";
import { type DeclaredParam, toParam, toPlain, toValue } from "./declarations";
import type { Range } from "./requests";

const figures = new Intl.NumberFormat("en", { maximumSignificantDigits: 6, useGrouping: false });

/** A source's parameter that changes while frames flow, such as a camera's exposure. */
export class LiveControl {
  readonly root: HTMLElement;
  private readonly control: ParamControl;
  /** The camera's own value, while the stream leaves the parameter to the camera. */
  private camerasValue?: Value;

  constructor(
    private readonly daemon: Daemon,
    private readonly stream: string,
    private readonly param: DeclaredParam,
    private readonly range?: Range,
  ) {
    const { min, max } = range ?? param;
    const shown = toParam({ ...param, min, max, default: range?.value ?? param.default });
    this.control = new ParamControl(shown, (value, drag) => this.apply(value, drag));
    this.root = this.control.root;
    const limits = `The camera allows ${figures.format(min)} to ${figures.format(max)}.`;
    this.root.append(element("p", { className: "hint" }, range ? limits : param.help));
  }

  update(stream: StreamInfo, range?: Range): void {
    const value = stream.sourceParams[this.param.name];
    if (!value) return;
    const own = isDefault(stream, this.param) ? range?.value : undefined;
    this.camerasValue = own === undefined ? undefined : toValue(this.param, own);
    this.control.update(this.camerasValue ?? value);
  }

  private async apply(value: Value, drag?: object): Promise<string> {
    const { name } = this.param;
    const set = (to: Value, label: string, gesture?: object) => {
      const params = { [name]: to };
      return changeStream(this.daemon, this.stream, { label, gesture, stage: "source", params });
    };
    // Going back to the default would leave the camera as it is, so Undo needs a value to go to.
    // That ends automatic exposure, which a value that will be refused must not do.
    const { min, max } = this.range ?? this.param;
    const wanted = Number(toPlain(value));
    const earlier = this.camerasValue;
    if (earlier && wanted >= min && wanted <= max) {
      this.camerasValue = undefined;
      await set(earlier, `Hold ${name} at the camera's value`);
    }
    return set(value, `Set ${name}`, drag);
  }
}

export function isDefault(stream: StreamInfo, param: DeclaredParam): boolean {
  const value = stream.sourceParams[param.name];
  return !value || toPlain(value) === param.default;
}
