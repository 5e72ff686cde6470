// Working out the record that a damaged folder stands for.
import { contract as attemptContract } from "../../../gen/records/goal-attempt.ts";
import { contract as criteriaContract } from "../../../gen/records/goal-criteria.ts";
import { contract as witnessContract } from "../../../gen/records/goal-ledger-witness.ts";
import { contract as goalContract } from "../../../gen/records/goal.ts";
import type { Contract } from "../../../gen/runtime.ts";
import type { Goal } from "../../../gen/types.ts";
import type { Moment } from "../../system/clock.ts";
import { GoalError } from "../../system/errors.ts";
import { decodeStored } from "../../system/formats/read-yaml.ts";
import { withoutBom } from "../../system/text.ts";
import {
  attemptPath,
  CRITERIA_FILE,
  documentPaths,
  GOAL_FILE,
  snapshotPath,
  WITNESS_FILE,
} from "../format/layout.ts";
import { isSameGoal } from "../format/record.ts";
import { merge } from "../merge/merge.ts";
import { type Remains, type Salvage, salvage } from "../transitions/salvage.ts";
import type { WholeRecord } from "./load.ts";

export interface Damage {
  id: string;
  /** The folder's files as they are now. */
  found: ReadonlyMap<string, string>;
  /** Whole versions of the goal, the likeliest first. */
  versions: readonly WholeRecord[];
  /** Other sets of its files, in which an artifact may be found by its digest. */
  spares: readonly ReadonlyMap<string, string>[];
}

function parseRemains({ found, spares }: Damage): Remains {
  const all = [found, ...spares];
  function parse<T>(contract: Contract<T>, path: string, sources = [found]): T | undefined {
    for (const files of sources) {
      try {
        return decodeStored(contract, withoutBom(files.get(path) ?? ""), path);
      } catch (error) {
        if (!(error instanceof GoalError)) throw error;
      }
    }
  }
  const attemptFiles = [...found.keys()].filter((path) => path.endsWith("/attempt.yaml"));
  return {
    goal: parse(goalContract, GOAL_FILE),
    witness: parse(witnessContract, WITNESS_FILE),
    snapshot: (revision) =>
      [parse(criteriaContract, snapshotPath(revision), all), parse(criteriaContract, CRITERIA_FILE)]
        .find((criteria) => criteria?.spec.revision === revision),
    attempts: attemptFiles.flatMap((path) => {
      const attempt = parse(attemptContract, path);
      return attempt && attemptPath(attempt, "attempt.yaml") === path ? [attempt] : [];
    }),
    artifact: (path) => all.flatMap((files) => files.get(path) ?? []),
    altered: (path) => found.get(path),
  };
}

/** The record to rebuild from: the known version that matches `goal.yaml`, or else what can be salvaged. */
function baseOf(damage: Damage, remains: Remains, moment: Moment): Salvage {
  const { goal } = remains;
  const records = damage.versions.map(({ record }) => record);
  const related = records.filter((record) => !goal || isSameGoal(record.goal, goal));
  const stamp = ({ metadata, status }: Goal) => `${metadata.resourceVersion} ${status.observedAt}`;
  const named = goal && related.find((record) => stamp(record.goal) === stamp(goal));
  if (named) return { record: named, gone: [], lostTerms: [] };

  // No copy has this version, as when the Go implementation wrote it. Trust it unless it lost terms.
  const salvaged = salvage(damage.id, remains, moment);
  const isTrusted = goal && salvaged.lostTerms.length === 0;
  const [latest] = related.toSorted((a, b) =>
    Number(b.goal.metadata.resourceVersion) - Number(a.goal.metadata.resourceVersion)
  );
  return isTrusted || !latest ? salvaged : { record: latest, gone: [], lostTerms: [] };
}

export function rebuild(damage: Damage, moment: Moment): Salvage {
  const base = baseOf(damage, parseRemains(damage), moment);
  let { record } = base;
  // Git leaves untracked files behind when it takes a record back. The version that they belong to is joined in,
  // unless it is achieved: the work that it proved has been taken back too.
  for (const { record: other, files } of damage.versions) {
    const held = new Set([...documentPaths(record), ...record.texts.keys()]);
    const explains = [...damage.found.keys()].some((path) => files.has(path) && !held.has(path));
    if (explains && isSameGoal(other.goal, record.goal) && other.goal.status.outcome !== "achieved") {
      record = merge(undefined, record, other, "ours").record;
    }
  }
  return { ...base, record };
}
