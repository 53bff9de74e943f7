// What a stage type's declarations, their help included, say about its parameters.
import { equals } from "@bufbuild/protobuf";
import { type Param, type Stage, type StageType, ValueSchema } from "fovea/v1/catalog_pb";

import { comesFromModel, takesModel, takesProgram } from "./user_code";

/** What the type's help says about the keys that a user names, if it takes any. */
export function namedParamsHelp(type: StageType | undefined): string | undefined {
  return takesProgram(type) ? undefined : /Any other key is .*/.exec(type?.help ?? "")?.[0];
}

export function isFilledByDaemon({ help }: Param): boolean {
  return help.endsWith("The daemon fills it in.");
}

/** Whether a new stage is of no use without a value for it. */
export function isNeededFirst(type: StageType, param: Param): boolean {
  const isAboutModel = takesModel(type) && (param.isPath || param.name === "decode");
  return isAboutModel || param.help.endsWith("It must be given.");
}

/** The type's parameters that a user can set, and that have an effect beside these values. */
export function paramsThatApply(type: StageType, values: Stage["params"]): Param[] {
  // A data file sets all the parameters after it.
  const file = type.params.findIndex(
    ({ name, isPath, isCode }) => isPath && !isCode && Boolean(values[name]?.kind.value),
  );
  return type.params
    .slice(0, file < 0 ? undefined : file + 1)
    .filter((param) => !comesFromModel(type, param) && suitsChoices(type, param, values));
}

/** Help that begins as in "For classes:" names a choice of another parameter. */
function suitsChoices(type: StageType, param: Param, values: Stage["params"]): boolean {
  const choice = /^For (\w+)[:,]/.exec(param.help)?.[1] ?? "";
  const chooser = type.params.find(({ choices }) => choices.includes(choice));
  if (!chooser) return true;
  const chosen = (values[chooser.name] ?? chooser.defaultValue)?.kind.value;
  const value = values[param.name];
  const isSet = value && param.defaultValue && !equals(ValueSchema, value, param.defaultValue);
  return chosen === choice || Boolean(isSet);
}
