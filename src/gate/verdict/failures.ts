// Decides whether a check's earlier failure shows that the work is what made it pass.
import type { TestCounts } from "../../../gen/types.ts";
import { type Change, type ClassifiedChange, isHollow } from "./versions.ts";

export interface SeenFailure {
  tests?: TestCounts;
  /** How today's files differ from those that it failed on. */
  since: Change[];
  /** Other people's work has arrived since, and may be what made it pass. */
  overtaken?: boolean;
  /** What has changed since outside the tree: installed `tools`, or `surroundings` such as variables. */
  outside?: "tools" | "surroundings";
  /** It failed for want of an installed package. */
  uninstalled?: boolean;
  /** It has passed since, on the very files that it failed on. */
  flaky?: boolean;
}

export const linesOf = (text = ""): Set<string> =>
  new Set(text.split("\n").map((line) => line.trim()).filter(Boolean));

/** The edits from the start to the failure, worked out from start-to-today and failure-to-today. */
function editsAtFailure(changes: readonly Change[], since: readonly Change[]): Change[] {
  const [fromStart, fromFailure] = [changes, since].map((all) => new Map(all.map((it) => [it.path, it])));
  return [...new Set([...fromStart.keys(), ...fromFailure.keys()])].flatMap((path) => {
    const [start, failure] = [fromStart.get(path), fromFailure.get(path)];
    const before = start ? start.before : failure!.after;
    const after = failure ? failure.before : start!.after;
    return before?.id === after?.id ? [] : [{ path, before, after }];
  });
}

/** Whether an edit has been taken back since, which may be all that made the check pass. */
function wasUndone({ path, before, after }: Change, since: readonly Change[]): boolean {
  const later = since.find((change) => change.path === path);
  if (!later) return false;
  if (!before || !later.after) return !later.after;
  const [start, failure, today] = [before.text, after?.text, later.after.text].map(linesOf);
  const isBack = [...start].some((line) => !failure.has(line) && today.has(line));
  const isGone = [...failure].some((line) => !start.has(line) && !today.has(line));
  return isBack || (isGone && [...start].every((line) => today.has(line)))
    || before.text === later.after.text;
}

export interface Reading {
  /** The changes since the failure. */
  since: ClassifiedChange[];
  /** Code had already been edited when the check failed, so those edits may have caused the failure. */
  isMidway: boolean;
  /** The failure is proof enough, so today's tests need not be replayed on the starting code. */
  isEnough: boolean;
}

export function readFailure(
  failure: SeenFailure,
  changes: readonly ClassifiedChange[],
  classify: (changes: readonly Change[]) => ClassifiedChange[],
): Reading {
  const since = classify(failure.since);
  const edits = classify(editsAtFailure(changes, failure.since)).filter(({ inCode }) => inCode);
  const isUnchanged = since.length === 0;
  const isDoubtful = failure.overtaken || failure.outside === "tools" || (failure.outside && !isUnchanged)
    || changes.some(isHollow) || edits.some((edit) => wasUndone(edit, failure.since));
  const isEnough = !isDoubtful && !since.some(({ inTests }) => inTests);
  return {
    since,
    isMidway: edits.length > 0,
    isEnough,
  };
}
