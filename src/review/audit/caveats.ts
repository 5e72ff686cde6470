// The caveats of a goal that a branch has achieved: those in its record, and those that its record leaves out.
import type { AuditFinding, Caveat, TestFiles } from "../../../gen/types.ts";
import { proseCriteria } from "../../gate/verdict/obstacles.ts";
import { unapproved } from "../../record/format/approvals.ts";
import { assertedCaveats, caveatsOf, droppedCaveats } from "../../record/format/caveats.ts";
import { acceptingRound } from "../../record/format/integrity.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import type { Proof } from "../../record/format/round.ts";
import { IMPORTED_AS_DONE } from "../../record/format/tags.ts";
import { hiddenDrops } from "./changes.ts";

export type JudgedCaveat = Caveat & { caveat: NonNullable<AuditFinding["caveat"]> };

const edited = ({ changed = [], removed = [] }: TestFiles = {}): string[] => [...changed, ...removed];

/** The model that reviewed the goal. Its review counts only if some check also shows the work. */
export function reviewerOf(record: GoalRecord, proof: Proof | undefined): string | undefined {
  const recorded = acceptingRound(record);
  return (proof?.items ?? recorded?.checks)?.some(({ role }) => role === "work")
    ? recorded?.reviewer
    : undefined;
}

/**
 * The replays start at the merge base, and so see the work of all the branch's goals. What they find of the tests is
 * accounted for if one of those goals has a caveat of that kind, and each edited test is one that a proof names.
 */
function isAccountedFor({ kind }: Caveat, proof: Proof, achieved: readonly GoalRecord[]): boolean {
  const named = new Set(achieved.flatMap((record) => edited(acceptingRound(record)?.testFiles)));
  return edited(proof.tests).every((file) => named.has(file))
    && achieved.some((record) => caveatsOf(record).some((caveat) => caveat.kind === kind));
}

/** `proof` is the audit's own, unless nothing was run. `records` holds every goal that the branch adds or changes. */
export function judgeCaveats(
  record: GoalRecord,
  proof: Proof | undefined,
  records: readonly GoalRecord[],
  allowed: readonly Caveat["kind"][],
): JudgedCaveat[] {
  const stated = caveatsOf(record);
  const isStated = ({ kind }: Caveat) => stated.some((caveat) => caveat.kind === kind);
  const achieved = records.filter(({ goal }) => goal.status.outcome === "achieved");
  const isAsserted = record.goal.status.acceptedAttemptID !== IMPORTED_AS_DONE && !reviewerOf(record, proof);
  const omitted = [
    ...(proof?.caveats ?? []).filter((it) =>
      it.kind.startsWith("tests-") ? !isAccountedFor(it, proof!, achieved) : !isStated(it)
    ),
    ...assertedCaveats(record, isAsserted ? proseCriteria(record) : []).filter((it) => !isStated(it)),
    ...droppedCaveats(record).filter(({ detail }) => !stated.some((caveat) => caveat.detail === detail)),
    ...hiddenDrops(record, records),
  ];
  const open = new Set([...unapproved(stated, record.goal), ...omitted]);
  return [...stated, ...omitted].map((it) => (
    { ...it, caveat: !open.has(it) ? "approved" : allowed.includes(it.kind) ? "allowed" : "unapproved" }
  ));
}
