import type { Contract } from "../../gen/runtime.ts";
import { GoalError, refuseAll } from "../model/base/errors.ts";
import { withoutBom } from "../model/base/text.ts";
import { fieldName, validated } from "../model/base/validate.ts";

/** Decodes a catalog or a proposal as Go would: keys match in any letter case, and null means absent. */
export function decodeJson<T>(
  text: string,
  name: string,
  kind: { contract: Contract<T>; problems(value: T): string[]; hint: string },
): T {
  let parsed: unknown;
  try {
    parsed = JSON.parse(withoutBom(text));
  } catch (error) {
    throw new GoalError("invalid-input", `${name}: not one JSON value: ${Object(error).message}`, kind.hint);
  }
  const value = validated(kind.contract, parsed, {
    code: "invalid-input",
    hint: kind.hint,
    locate: (path) => `${name}: ${fieldName(path)}`,
    leniency: { foldKeys: true },
  });
  refuseAll("invalid-input", kind.problems(value).map((problem) => `${name}: ${problem}`), kind.hint);
  return value;
}
