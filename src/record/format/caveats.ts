// Reasons to look twice at an achieved goal.
import type { Caveat } from "../../../gen/types.ts";
import { clip, listSome, oneLine, trim } from "../../system/text.ts";
import { BY_APPROVAL, BY_LEDGER } from "./approvals.ts";
import { acceptingRound } from "./integrity.ts";
import { criteriaItems, type GoalRecord } from "./record.ts";
import { IMPORTED_AS_DONE } from "./tags.ts";

const LONGEST_DETAIL = 1000;

export function caveat(kind: Caveat["kind"], detail: string): Caveat {
  return { kind, detail: trim(clip(oneLine(detail), LONGEST_DETAIL)) };
}

const quoted = (texts: readonly string[]): string => listSome(texts.map((text) => `"${clip(text, 80)}"`), 5);

export const ALREADY_MET = caveat("already-met", "It was declared already met, so no check shows the work");

export function assertedCaveats(record: GoalRecord, ids: readonly string[]): Caveat[] {
  const statements = criteriaItems(record).filter((it) => it.required && ids.includes(it.criterionID))
    .map(({ statement }) => statement);
  return statements.length > 0
    ? [caveat("asserted", `Asserted, and not checked: ${quoted(statements)}`)]
    : [];
}

export function droppedCaveats({ goal: { spec } }: GoalRecord): Caveat[] {
  return (spec.lineage ?? []).filter(({ dropped }) => dropped.length > 0).map(
    ({ goalRef, reason, dropped }) => {
      const [{ item, verify }] = dropped;
      const replacement = dropped.length === 1
        && spec.ledger?.find((it) => it.item === item && it.verify !== verify);
      const story = replacement
        ? `The check of ${quoted([item])} was changed from \`${clip(verify, 200)}\` to \`${
          clip(replacement.verify, 200)
        }\``
        : `${quoted(dropped.map(({ item }) => item))} was dropped from ${goalRef.name}`;
      return caveat("dropped", `${story}: ${reason}`);
    },
  );
}

/** An achieved goal's caveats, or those that an open one is already bound to have. */
export function caveatsOf(record: GoalRecord): Caveat[] {
  const { outcome, caveats, acceptedAttemptID } = record.goal.status;
  if (outcome !== "achieved") return outcome === "open" ? droppedCaveats(record) : [];
  if (acceptedAttemptID === IMPORTED_AS_DONE) {
    return [caveat("imported", "Its tracker counted it as finished. Nothing was checked here.")];
  }
  if (caveats) return caveats;
  const proof = acceptingRound(record);
  if (proof?.start) return [];
  // Goals without a ledger, and those that an earlier release finished, store no caveats.
  const asserted = criteriaItems(record).filter(({ evidenceMethod }) =>
    evidenceMethod !== BY_APPROVAL && !(evidenceMethod === BY_LEDGER && record.goal.spec.ledger)
  );
  return [
    ...proof?.alreadyMet ? [ALREADY_MET] : [],
    ...assertedCaveats(record, asserted.map(({ criterionID }) => criterionID)),
    ...droppedCaveats(record),
  ];
}
