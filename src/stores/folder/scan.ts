// Reading every goal of a catalog, going on past the broken ones.
import type { BrokenRecord } from "../../../gen/types.ts";
import type { GoalSummary } from "../../model/backlog/summary.ts";
import { GoalError } from "../../model/base/errors.ts";
import { LIMITS, requireAtMost } from "../../model/base/limits.ts";
import { compare } from "../../model/base/text.ts";
import type { Workspace } from "../../system/workspace.ts";
import type { Reading } from "./readings.ts";
import { brokenRecord, candidateNames } from "./roots.ts";
import { StampIndex } from "./stamp-index.ts";
import { stampOf } from "./stamp.ts";

export { CHECKED_SUMMARIES, ENTRIES, SUMMARIES } from "./readings.ts";

interface Found<T> {
  /** Sorted by ID. */
  goals: T[];
  broken: BrokenRecord[];
}

export interface Scan<T> extends Found<T> {
  dirOf(id: string): string;
}

/** Listing this many names costs as much as reading one record. */
const NAMES_PER_RECORD = 60;

function indexedNames(ws: Workspace, root: string): string[] {
  const index = new StampIndex<string[]>(ws, "names", root);
  const [known] = index.recall([""], () => root);
  if (Array.isArray(known) && !/(^|\0)\.|\//.test(known.join("\0"))) return known;
  const since = Date.now();
  const names = candidateNames(ws, root);
  index.learn("", stampOf(ws.disk, root, [""], since), names, names.length / NAMES_PER_RECORD);
  index.save();
  return names;
}

async function scanRoot<T extends GoalSummary>(
  ws: Workspace,
  root: string,
  reading: Reading<T>,
  only?: readonly string[],
): Promise<Found<T>> {
  const index = !reading.name || reading.thorough || only
    ? undefined
    : new StampIndex<T>(ws, reading.name, root);
  const names = only?.filter((name) => ws.disk.stat(`${root}/${name}`)?.isDirectory)
    ?? (index ? indexedNames : candidateNames)(ws, root);
  requireAtMost(
    names.length,
    LIMITS.goals,
    `goals in ${ws.relative(root)}`,
    "Move some to another goals root",
  );
  const goals = index?.recall(names, (name) => `${root}/${name}`) ?? names.map(() => undefined);
  const missed = names.filter((_, position) => !goals[position]);
  const broken: BrokenRecord[] = [];
  if (missed.length > 0) {
    const { readBatch } = await import("./batch.ts");
    const findings = await readBatch(ws, reading, { root, names: missed, stamped: !!index });
    for (let position = 0, next = 0; position < names.length; position++) {
      if (goals[position]) continue;
      const finding = findings[next++];
      goals[position] = finding.goal;
      if (finding.goal) index?.learn(names[position], finding.stamp, finding.goal);
      if (finding.broken) broken.push(finding.broken);
    }
    index?.save();
  }
  return { goals: goals.filter((goal) => goal !== undefined), broken };
}

function idsOf({ goals, broken }: Found<{ id: string }>): Set<string> {
  return new Set([...goals.map(({ id }) => id), ...broken.map(({ goalID }) => goalID)]);
}

/** Reads the goals of a catalog, or `only` some. A promoted goal hides its source; no other ID may repeat. */
export async function scan<T extends GoalSummary>(
  ws: Workspace,
  [first, second]: readonly string[],
  reading: Reading<T>,
  only?: readonly string[],
): Promise<Scan<T>> {
  const nothing = { goals: [], broken: [] };
  const project = first ? await scanRoot(ws, first, reading, only) : nothing;
  const scratch = second ? await scanRoot(ws, second, reading, only) : nothing;
  const inScratch = idsOf(scratch);
  if (inScratch.size === 0) return { ...project, dirOf: (id) => `${first}/${id}` };

  const inProject = idsOf(project);
  const clashes = new Set(
    project.goals.filter((goal) => inScratch.has(goal.id) && !goal.promoted).map(({ id }) => id),
  );
  const clash = (id: string) => {
    const message = `The ID "${id}" is used by both ${ws.relative(first)}/${id} and ${
      ws.relative(second)
    }/${id}`;
    return brokenRecord(
      ws,
      `${first}/${id}`,
      new GoalError("ambiguous-goal", message, "Name one with --goal-dir, or move one away"),
    );
  };
  return {
    goals: [
      ...project.goals.filter(({ id }) => !clashes.has(id)),
      ...scratch.goals.filter(({ id }) => !inProject.has(id)),
    ]
      .sort((a, b) => compare(a.id, b.id)),
    broken: [
      ...project.broken,
      ...[...clashes].map(clash),
      ...scratch.broken.filter(({ goalID }) => !inProject.has(goalID)),
    ],
    dirOf: (id) => `${inProject.has(id) ? first : second}/${id}`,
  };
}

/** For answers that would be wrong if any record were left out. */
export function refuseBroken(broken: readonly BrokenRecord[]): void {
  if (broken.length === 0) return;
  // Unlike other lists of problems, this one is never cut: each broken record is named.
  throw new GoalError(broken[0].code, broken.map(({ message }) => message).join("\n"), broken[0].hint);
}

export function warnOfBroken(ws: Workspace, broken: readonly BrokenRecord[]): void {
  for (const { goalID, message, hint } of broken) ws.system.warn(`Skipped "${goalID}": ${message}\n${hint}`);
}
