import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { type Param, ParamType, type Value, ValueSchema } from "fovea/v1/catalog_pb";

import { button, element } from "../dom";
import { ArrowKeys } from "./arrow_keys";
import { SliderScale } from "./slider_scale";
import { TypedField } from "./typed_field";

export const PATH_PLACEHOLDER = "A file on the daemon's machine";
/** Few enough to hide the rounding in 0.1 + 1 - 1. */
const EXACT_DIGITS = 15;

/** The inputs for one parameter. Ranges are left to the daemon, whose refusals explain them. */
export interface Editor {
  readonly inputs: HTMLElement[];
  show(value: Value): void;
}

export interface EditOptions {
  /** The same for all the edits of one drag. */
  gesture?: object;
  /** Called unless a newer edit has been made. It may make one. */
  onRefused?: () => void;
}

export interface EditListener {
  onEdit(value: Value, options?: EditOptions): void;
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
      return choiceEditor(param, listener);
    case ParamType.TEXT:
      return textEditor(param, listener);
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

function textIn({ kind }: Value): string {
  return kind.case === "text" ? kind.value : "";
}

function choiceEditor(param: Param, listener: EditListener): Editor {
  const select = element("select", {}, ...param.choices.map((choice) => new Option(choice)));
  select.onchange = () => listener.onEdit(valueOf({ case: "text", value: select.value }));
  return { inputs: [select], show: (value) => (select.value = textIn(value)) };
}

function textEditor(param: Param, listener: EditListener): Editor {
  const field = element("input", { type: "text", spellcheck: false, autocapitalize: "off" });
  if (param.isPath) field.placeholder = PATH_PLACEHOLDER;
  const typed = new TypedField(field, () => {
    const value = param.isPath ? field.value.trim() : field.value;
    listener.onEdit(valueOf({ case: "text", value }), { onRefused: () => typed.keep() });
  });
  return { inputs: [field], show: (value) => typed.show(textIn(value)) };
}

function numberEditor(param: Param, listener: EditListener): Editor {
  const whole = param.type === ParamType.INTEGER;
  const scale = new SliderScale(param.min, param.max, numberIn(param.defaultValue), whole);
  const slider = element("input", { type: "range", min: "0", max: "1", step: "any" });
  const field = element("input", { type: "number", step: whole ? "1" : "any" });
  slider.hidden = !scale.usable;

  const edit = (number: number, options?: EditOptions) => {
    const integer = () => valueOf({ case: "integer", value: BigInt(number) });
    if (!Number.isFinite(number)) listener.onMistake("Enter a number.");
    else if (!whole) listener.onEdit(valueOf({ case: "number", value: number }), options);
    else if (!Number.isSafeInteger(number)) listener.onMistake("Enter a whole number.");
    else listener.onEdit(integer(), options);
  };
  const typed = new TypedField(field, () => edit(field.valueAsNumber));
  const display = (number: number) => {
    typed.show(String(number));
    slider.ariaValueText = String(number);
    // A thumb that already stands for this value stays, or small steps would be rounded away.
    if (scale.usable && scale.valueAt(slider.valueAsNumber) !== number) {
      slider.valueAsNumber = scale.positionOf(number);
    }
  };

  let drag = {};
  slider.onchange = () => (drag = {});
  slider.oninput = () => {
    display(scale.valueAt(slider.valueAsNumber));
    edit(field.valueAsNumber, { gesture: drag });
  };

  const arrows = new ArrowKeys(field, (number, options) => {
    typed.discard();
    display(number);
    edit(number, options);
  });
  arrows.listen(slider, (from, direction) => scale.next(from, direction));
  arrows.listen(field, (from, direction) =>
    Math.min(Math.max(Number((from + direction).toPrecision(EXACT_DIGITS)), param.min), param.max),
  );

  const show = (value: Value) => {
    arrows.follow(numberIn(value));
    display(numberIn(value));
  };
  return { inputs: [slider, field], show };
}

function wordsIn(text: string): string[] {
  return text.split(/[\s,[\]]+/).filter((word) => word !== "");
}

/** Those of a list such as "1, 2" or "[1 2]", with NaN for any other word. */
export function numbersIn(text: string): number[] {
  return wordsIn(text).map(Number);
}

function listEditor(listener: EditListener): Editor {
  const field = element("input", { type: "text", spellcheck: false });
  const typed = new TypedField(field, () => {
    const mistake = wordsIn(field.value).find((word) => !Number.isFinite(Number(word)));
    if (mistake) listener.onMistake(`"${mistake}" is not a number. Enter a list such as 1, 2, 3.`);
    else listener.onEdit(valueOf({ case: "list", value: { values: numbersIn(field.value) } }));
  });
  return {
    inputs: [field],
    show: ({ kind }) => typed.show(kind.case === "list" ? kind.value.values.join(", ") : ""),
  };
}
