// From a record to the files that hold it.
import { contract as attemptContract } from "../../../gen/records/goal-attempt.ts";
import { contract as criteriaContract } from "../../../gen/records/goal-criteria.ts";
import { contract as witnessContract } from "../../../gen/records/goal-ledger-witness.ts";
import { contract as goalContract } from "../../../gen/records/goal.ts";
import type { Goal } from "../../../gen/types.ts";
import { sha256Hex } from "../../system/digest.ts";
import { refuseAll } from "../../system/errors.ts";
import { encodeStored } from "../../system/formats/write-yaml.ts";
import { tooLarge } from "../../system/limits.ts";
import { byteLength } from "../../system/text.ts";
import { goalProblems, ledgerProblems, recordProblems } from "../format/integrity.ts";
import * as layout from "../format/layout.ts";
import { goalID, type GoalRecord } from "../format/record.ts";
import type { WholeRecord } from "./load.ts";

/**
 * The first line differs between any two writes, so git can never merge two of them line by line into a record
 * that only looks valid.
 */
function encodeGoal(goal: Goal): string {
  const text = encodeStored(goalContract, goal, layout.GOAL_FILE);
  return `# Written by goal (${sha256Hex(text).slice(0, 12)}). Do not edit.\n${text}`;
}

/** Validates `after`, and gives the files in which it differs from `before`, in the order of installation. */
export function afterImages(before: GoalRecord | undefined, after: GoalRecord): Map<string, string> {
  const { CRITERIA_FILE, GOAL_FILE, WITNESS_FILE } = layout;
  const files = new Map([[GOAL_FILE, encodeGoal(after.goal)]]);
  if (after.witness && after.witness !== before?.witness) {
    files.set(WITNESS_FILE, encodeStored(witnessContract, after.witness, WITNESS_FILE));
  }
  for (const snapshot of after.snapshots.slice(before?.snapshots.length)) {
    const text = encodeStored(criteriaContract, snapshot, CRITERIA_FILE);
    files.set(CRITERIA_FILE, text).set(layout.snapshotPath(snapshot.spec.revision), text);
  }

  const earlier = new Map(before?.attempts.map((attempt) => [attempt.metadata.name, attempt]));
  for (const attempt of after.attempts) {
    const previous = earlier.get(attempt.metadata.name);
    if (attempt === previous) continue;
    const stored = previous && layout.manifest(previous);
    for (const [name, digest] of layout.manifest(attempt)) {
      if (stored?.get(name) === digest) continue;
      const path = layout.attemptPath(attempt, name);
      const text = after.texts.get(path)!;
      if (byteLength(text) > layout.sizeLimit(path)) throw tooLarge(name, layout.sizeLimit(path));
      files.set(path, text);
    }
    const path = layout.attemptPath(attempt, "attempt.yaml");
    files.set(path, encodeStored(attemptContract, attempt, path));
  }

  refuseAll(
    "invalid-input",
    [...goalProblems(after.goal, goalID(after)), ...recordProblems(after), ...ledgerProblems(after)]
      .map((problem) => `Cannot write ${problem}`),
    "Correct that and try again. Nothing was changed",
  );
  return files;
}

/** Every attempt among `paths` gets an `evidence/`, even an empty one, as the Go implementation needs it. */
export function evidenceFolders(paths: Iterable<string>): string[] {
  return [...paths].filter((path) => path.endsWith("/attempt.yaml"))
    .map((path) => path.replace(/attempt\.yaml$/, "evidence"));
}

/** All of a record's files. Those that it shares with one of `sources` keep their bytes, and so make no diff. */
export function encodeWhole(record: GoalRecord, sources: readonly WholeRecord[]): Map<string, string> {
  const files = afterImages(undefined, record);
  const fresh = new Map(files);
  for (const source of sources.toReversed()) {
    for (const [path, text] of afterImages(undefined, source.record)) {
      if (fresh.get(path) === text) files.set(path, source.files.get(path)!);
    }
  }
  return files;
}
