// A goal's terms are its definition of done. One rule, `regressions`, guards them at the write, at every load,
// in a run and against git.
import type { GoalType, ItemDraft, LedgerItem, Protection, Terms } from "../../../gen/types.ts";
import { digest, sha256Hex } from "../../system/digest.ts";
import { problemsWhere } from "../../system/errors.ts";
import { clip, oneLine, shellWord } from "../../system/text.ts";
import { API_VERSION, criteriaItems, goalID, type GoalRecord } from "./record.ts";

/** The parts of a record that hold its terms. */
export type Promises = Pick<GoalRecord, "goal" | "snapshots">;

const DEFAULT_TYPE = "feature";

export const typeOf = (record: Pick<GoalRecord, "goal">): GoalType => record.goal.spec.type ?? DEFAULT_TYPE;

/** Whether `to` lets work through that `from` does not. `fix` and `feature` are equal, and the strictest. */
export function loosens(from: GoalType, to: GoalType): boolean {
  return to !== from && to !== "fix" && to !== "feature";
}

export function itemID({ item, verify }: ItemDraft): string {
  return sha256Hex(`${item}\0${verify}`).slice(0, 16);
}

export function nameItem({ id, item }: { id: string; item: string }): string {
  return `${id} "${clip(oneLine(item), 60)}"`;
}

export function termsOf(record: Promises): Terms {
  const { spec, status } = record.goal;
  const lineage = (spec.lineage ?? []).map(({ goalRef, reason, dropped }) => [
    goalRef.name,
    reason,
    dropped.map(({ id, item, verify }) => [id, item, verify]),
  ]);
  return {
    type: spec.type,
    objectiveDigest: digest(spec.objective ?? ""),
    lineageDigest: digest(JSON.stringify(lineage)),
    baselineTree: status.baselineTree,
    items: (spec.ledger ?? []).map(({ id, item }) => ({ id, item })),
    criteria: criteriaItems(record).filter((criterion) => criterion.required).map((criterion) => (
      {
        criterionID: criterion.criterionID,
        digest: digest(`${criterion.statement}\0${criterion.evidenceMethod}`),
      }
    )),
  };
}

function retyping({ type = DEFAULT_TYPE }: Terms, record: Promises): string[] {
  return type === typeOf(record) ? [] : [`the type was changed from ${type} to ${typeOf(record)}`];
}

/** Every way in which `record` promises less than, or other than, what was `promised`. */
export function regressions(promised: Terms, record: Promises): string[] {
  const now = termsOf(record);
  const present = new Set(now.items.map((item) => item.id));
  const lost = promised.items.filter((item) => !present.has(item.id));
  const criteria = new Map(now.criteria.map(({ criterionID, digest }) => [criterionID, digest]));
  return [
    ...lost.map((item) => `the item ${nameItem(item)} was removed or reworded`),
    ...promised.criteria.filter(({ criterionID, digest }) => criteria.get(criterionID) !== digest)
      .map(({ criterionID }) =>
        `the required criterion "${criterionID}" was removed, reworded or made optional`
      ),
    ...retyping(promised, record),
    ...problemsWhere(
      [now.objectiveDigest !== promised.objectiveDigest, "the objective was changed"],
      [now.lineageDigest !== promised.lineageDigest, "the record of what supersession dropped was changed"],
    ),
  ];
}

/** The regressions from terms that a record once had. Until it has a ledger, only its type is fixed. */
export function storedRegressions(stored: Terms, record: Promises): string[] {
  if (stored.items.length > 0) return regressions(stored, record);
  // A plan may give a goal that has no type one, along with its first items.
  return !stored.type && record.goal.spec.ledger ? [] : retyping(stored, record);
}

/** Brings the witness up to date with the ledger and the type. */
export function withWitness(record: GoalRecord, additions: readonly Protection[] = []): GoalRecord {
  if (!record.goal.spec.ledger && !record.goal.spec.type) return record;
  const terms = termsOf(record);
  const { witness } = record;
  const kept = witness?.protections ?? [];
  const added = additions.filter(({ path, fingerprint }) =>
    !kept.some((known) => known.path === path && known.fingerprint === fingerprint)
  );
  if (added.length === 0 && JSON.stringify(witness?.terms) === JSON.stringify(terms)) return record;
  return {
    ...record,
    witness: {
      apiVersion: API_VERSION,
      kind: "GoalLedgerWitness",
      goalRef: { name: goalID(record) },
      terms,
      protections: [...kept, ...added],
    },
  };
}

/** Enough of an ID to give to `--item` or `--drop`. */
export function shortID(id: string): string {
  return id.slice(0, 8);
}

// A protection is an ordinary item, whose check goal itself carries out.

const word = (path: string): string => shellWord(path.startsWith("-") ? `./${path}` : path);
const PROTECTION =
  /^goal fingerprint --(?:unchanged|expect sha256:\w+) (?:[\w./:@%+=,-]+|'(?:[^']|'\\'')*')$/;

/** The work may not change or remove the files that were under `path` at the start. */
export function protectionItem(path: string): ItemDraft {
  return { item: `${path} is unchanged`, verify: `goal fingerprint --unchanged ${word(path)}` };
}

export const isProtection = ({ verify }: Pick<ItemDraft, "verify">): boolean => PROTECTION.test(verify);

/** The path that an item protects, if it was made by `protectionItem`. */
export function protectedPath(item: Pick<ItemDraft, "verify">): string | undefined {
  const quoted = isProtection(item)
    ? /^goal fingerprint --unchanged (.*)/s.exec(item.verify)?.[1]
    : undefined;
  return quoted?.replace(/^'|'$/g, "").replaceAll(`'\\''`, "'").replace(/^\.\/-/, "-");
}

/** The protections that an earlier release stored, by their checks. Each holds one path to a fingerprint. */
export function protections(record: GoalRecord): Map<string, Protection> {
  return new Map(
    record.witness?.protections?.map((
      it,
    ) => [`goal fingerprint --expect ${it.fingerprint} ${word(it.path)}`, it]),
  );
}

/** The items that ask for work. Protections alone are no plan. */
export function workItems(record: GoalRecord): LedgerItem[] {
  return (record.goal.spec.ledger ?? []).filter((item) => !isProtection(item));
}
