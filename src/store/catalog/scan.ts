// Reading every goal of a catalog, going on past the broken ones.
import type { BrokenRecord } from "../../../gen/types.ts";
import { GoalError, THE_GOAL } from "../../domain/base/errors.ts";
import { LIMITS, requireAtMost } from "../../domain/base/limits.ts";
import { compare } from "../../domain/base/text.ts";
import type { GoalSummary } from "../../domain/catalog/summary.ts";
import { INTENT_FILE, RECORD_PARTS } from "../../domain/record/layout.ts";
import { type Entries, Folder } from "../files/folder.ts";
import { holding, lockFolder } from "../files/locks.ts";
import { StampIndex } from "../files/stamp-index.ts";
import type { Workspace } from "../workspace.ts";
import { candidateNames, goalWords } from "./roots.ts";

/** How to get one answer from each record. */
export interface Reading<T extends GoalSummary> {
  /** Names the index that may hold the answers. Without it, every record is read. */
  index?: string;
  /** Whether one file gives the answer, so that no lock is needed unless a write is under way. */
  singleFile?: boolean;
  /** Loaded only when the index falls short, which keeps parsers and validators off the warm path. */
  reader(): Promise<(folder: Folder, top: Entries) => T>;
}

export interface Scan<T> {
  /** Sorted by ID. */
  goals: T[];
  broken: BrokenRecord[];
  dirOf(id: string): string;
}

/** `goal.yaml` alone. */
export const SUMMARIES: Reading<GoalSummary> = {
  index: "summaries",
  singleFile: true,
  reader: async () => (await import("./summaries.ts")).readSummary,
};

/** The same answer, for records that are valid in full. */
export const CHECKED_SUMMARIES: Reading<GoalSummary> = {
  index: "checked",
  reader: async () => (await import("./checked-summaries.ts")).readCheckedSummary,
};

const PROGRESS_EVERY = 256;

function brokenRecord(ws: Workspace, dir: string, id: string, error: unknown): BrokenRecord {
  const { code, message, hint } = ws.failure(error);
  return { goalID: id, code, message, hint: hint.replaceAll(THE_GOAL, () => goalWords(ws, dir)) };
}

async function scanRoot<T extends GoalSummary>(
  ws: Workspace,
  root: string,
  reading: Reading<T>,
  only?: readonly string[],
): Promise<Pick<Scan<T>, "goals" | "broken">> {
  const names = only?.filter((name) => ws.disk.stat(`${root}/${name}`)?.isDirectory)
    ?? candidateNames(ws, root);
  requireAtMost(
    names.length,
    LIMITS.goals,
    `goals in ${ws.relative(root)}`,
    "Move some to another goals root",
  );
  const index = reading.index && !only ? new StampIndex<T>(ws, reading.index, root) : undefined;
  const goals: T[] = [];
  const broken: BrokenRecord[] = [];
  let read: ((folder: Folder, top: Entries) => T) | undefined;

  for (let position = 0; position < names.length; position++) {
    const name = names[position];
    const dir = `${root}/${name}`;
    const known = index?.recall(name, dir);
    if (known) {
      goals.push(known);
      continue;
    }
    read ??= await reading.reader();
    if (position % PROGRESS_EVERY === PROGRESS_EVERY - 1) {
      ws.host.progress("Reading goals", position / names.length);
    }
    try {
      const folder = new Folder(ws, dir);
      const answer = (top: Entries) =>
        RECORD_PARTS.some((part) => top.has(part)) ? read!(folder, top) : undefined;
      const top = reading.singleFile ? folder.list("") : undefined;
      const goal = top && !top.has(INTENT_FILE)
        ? answer(top)
        : await holding([() => lockFolder(ws, dir, false)], () => answer(folder.list("")));
      if (!goal) continue;
      goals.push(goal);
      index?.learn(name, dir, folder.touched, goal);
    } catch (error) {
      broken.push(brokenRecord(ws, dir, name, error));
    }
  }
  index?.save();
  return { goals, broken };
}

/** Reads the goals of a catalog, or `only` some. A promoted goal hides its source; no other ID may repeat. */
export async function scan<T extends GoalSummary>(
  ws: Workspace,
  roots: readonly string[],
  reading: Reading<T>,
  only?: readonly string[],
): Promise<Scan<T>> {
  const nothing = { goals: [], broken: [] };
  const [first, second] = roots;
  const project = first ? await scanRoot(ws, first, reading, only) : nothing;
  const scratch = second ? await scanRoot(ws, second, reading, only) : nothing;
  const idsOf = ({ goals, broken }: typeof project) =>
    new Set([...goals.map((it) => it.id), ...broken.map((it) => it.goalID)]);
  if (scratch.goals.length + scratch.broken.length === 0) {
    return { ...project, dirOf: (id) => `${first}/${id}` };
  }

  const [inProject, inScratch] = [idsOf(project), idsOf(scratch)];
  const clashes = new Set(
    project.goals.filter((goal) => inScratch.has(goal.id) && !goal.promoted).map((goal) => goal.id),
  );
  const clash = (id: string) =>
    brokenRecord(
      ws,
      `${first}/${id}`,
      id,
      new GoalError(
        "ambiguous-goal",
        `The ID "${id}" is used by both ${ws.relative(first)}/${id} and ${ws.relative(second)}/${id}`,
        "Name one with --goal-dir, or move one away",
      ),
    );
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
  for (const { goalID, message, hint } of broken) ws.host.warn(`Skipped "${goalID}": ${message}\n${hint}`);
}
