// Reading the single files of a record.
import { contract as goalContract } from "../../../gen/records/goal.ts";
import type { Contract } from "../../../gen/runtime.ts";
import type { Goal } from "../../../gen/types.ts";
import { GoalError, RECOVER_HINT, refuseAll, THE_GOAL } from "../../system/errors.ts";
import { decodeStored } from "../../system/formats/read-yaml.ts";
import { decode } from "../../system/text.ts";
import { goalProblems } from "../format/integrity.ts";
import { GOAL_FILE, INTENT_FILE } from "../format/layout.ts";
import type { Entries, Folder } from "./folder.ts";

export function decodeRecordFile(folder: Folder, path: string, bytes: Uint8Array): string {
  try {
    return decode(bytes, path);
  } catch {
    throw folder.invalid(path, "is not UTF-8 text without NUL");
  }
}

export function readText(folder: Folder, path: string, entry: { isFile: boolean } | undefined): string {
  return decodeRecordFile(folder, path, folder.bytes(path, entry));
}

export function readDocument<T>(
  folder: Folder,
  contract: Contract<T>,
  path: string,
  entry: { isFile: boolean } | undefined,
): T {
  return decodeStored(contract, readText(folder, path, entry), folder.label(path));
}

/** Refuses problems whose messages start with a path inside the goal's folder. */
export function refuseInvalid(folder: Folder, problems: Iterable<string>): void {
  refuseAll("invalid-record", [...problems].map((problem) => `${folder.label("")}/${problem}`), RECOVER_HINT);
}

export function incomplete(folder: Folder, detail: string): GoalError {
  return new GoalError(
    "publication-incomplete",
    `${folder.label("")}: goal publication is incomplete: ${detail}`,
    `Run \`goal recover ${THE_GOAL}\``,
  );
}

export function refusePending(folder: Folder, top: Entries): void {
  if (top.has(INTENT_FILE)) throw incomplete(folder, "a write was cut short");
}

/** Reads `goal.yaml`, and checks what can be checked without the other files. */
export function readGoalFile(folder: Folder, top: Entries): Goal {
  const goal = readDocument(folder, goalContract, GOAL_FILE, top.get(GOAL_FILE));
  refuseInvalid(folder, goalProblems(goal, folder.name));
  return goal;
}
