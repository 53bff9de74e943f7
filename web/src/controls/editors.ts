import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { type Param, ParamType, type Value, ValueSchema } from "fovea/v1/catalog_pb";

import { button, element } from "../dom";
import { SliderScale } from "./slider_scale";

const KEY_STEPS: Record<string, number | undefined> = {
  ArrowLeft: -0.01,
  ArrowDown: -0.01,
  ArrowRight: 0.01,
  ArrowUp: 0.01,
};

/** The inputs for one parameter. Ranges are left to the daemon, whose refusals explain them. */
export interface Editor {
  readonly inputs: HTMLElement[];
  show(value: Value): void;
}

export interface EditListener {
  onEdit(value: Value): void;
  /** What was typed is no value of the parameter's type. */
  onMistake(reason: string): void;
}

export function makeEditor(param: Param, listener: EditListener): Editor {
  if (param.isAction) return actionEditor(param, listener);
  switch (param.type) {
    case ParamType.FLAG:
      return flagEditor(listener);
    case ParamType.INTEGER:
    case ParamType.NUMBER:
      return numberEditor(param, listener);
    case ParamType.CHOICE:
      return textEditor(
        element("select", {}, ...param.choices.map((choice) => new Option(choice))),
        listener,
      );
    case ParamType.TEXT:
      return textEditor(element("input", { type: "text", spellcheck: false }), listener);
    case ParamType.INTEGERS:
    case ParamType.NUMBERS:
      return listEditor(listener);
  }
}

export function valueOf(kind: MessageInitShape<typeof ValueSchema>["kind"]): Value {
  return create(ValueSchema, { kind });
}

function numberIn(value: Value | undefined): number {
  return Number(value?.kind.value);
}

/** The daemon counts the presses. */
function actionEditor(param: Param, listener: EditListener): Editor {
  const onclick = () => listener.onEdit(valueOf({ case: "flag", value: true }));
  return { inputs: [button(param.name, onclick)], show: () => undefined };
}

function flagEditor(listener: EditListener): Editor {
  const box = element("input", { type: "checkbox" });
  box.onchange = () => listener.onEdit(valueOf({ case: "flag", value: box.checked }));
  return { inputs: [box], show: ({ kind }) => (box.checked = kind.value === true) };
}

function textEditor(field: HTMLInputElement | HTMLSelectElement, listener: EditListener): Editor {
  field.onchange = () => listener.onEdit(valueOf({ case: "text", value: field.value }));
  return {
    inputs: [field],
    show: ({ kind }) => (field.value = kind.case === "text" ? kind.value : ""),
  };
}

function numberEditor(param: Param, listener: EditListener): Editor {
  const whole = param.type === ParamType.INTEGER;
  const scale = new SliderScale(param.min, param.max, numberIn(param.defaultValue), whole);
  const slider = element("input", { type: "range", min: "0", max: "1", step: "any" });
  const field = element("input", { type: "number", step: whole ? "1" : "any" });
  slider.hidden = !scale.usable;

  const edit = (number: number) => {
    if (!Number.isFinite(number)) listener.onMistake("Enter a number.");
    else if (!whole) listener.onEdit(valueOf({ case: "number", value: number }));
    else if (!Number.isSafeInteger(number)) listener.onMistake("Enter a whole number.");
    else listener.onEdit(valueOf({ case: "integer", value: BigInt(number) }));
  };
  field.onchange = () => edit(field.valueAsNumber);
  slider.oninput = () => {
    field.valueAsNumber = scale.valueAt(slider.valueAsNumber);
    edit(field.valueAsNumber);
  };

  // A slider's own steps could be too fine to change a rounded value.
  slider.onkeydown = (event) => {
    const step = KEY_STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    const before = scale.valueAt(slider.valueAsNumber);
    for (let tries = 0; tries < 1 / Math.abs(step); tries++) {
      slider.valueAsNumber += step;
      if (scale.valueAt(slider.valueAsNumber) !== before) break;
    }
    slider.dispatchEvent(new Event("input"));
  };

  const show = (value: Value) => {
    const number = numberIn(value);
    field.valueAsNumber = number;
    slider.ariaValueText = String(number);
    // A thumb that already stands for this value stays, or small steps would be rounded away.
    if (scale.usable && scale.valueAt(slider.valueAsNumber) !== number) {
      slider.valueAsNumber = scale.positionOf(number);
    }
  };
  return { inputs: [slider, field], show };
}

function listEditor(listener: EditListener): Editor {
  const field = element("input", { type: "text", spellcheck: false });
  field.onchange = () => {
    const words = field.value.split(/[\s,[\]]+/).filter((word) => word !== "");
    const mistake = words.find((word) => !Number.isFinite(Number(word)));
    if (mistake) listener.onMistake(`"${mistake}" is not a number. Enter a list such as 1, 2, 3.`);
    else listener.onEdit(valueOf({ case: "list", value: { values: words.map(Number) } }));
  };
  return {
    inputs: [field],
    show: ({ kind }) => (field.value = kind.case === "list" ? kind.value.values.join(", ") : ""),
  };
}
