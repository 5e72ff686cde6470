// Changes to a goal that an audit allows, but points out to the reviewer.
import type { AuditFinding, Caveat, Goal } from "../../../gen/types.ts";
import { approvalsOf, BY_LEDGER } from "../../record/format/approvals.ts";
import { ownEvidence } from "../../record/format/evidence.ts";
import { criteriaItems, goalID, type GoalRecord } from "../../record/format/record.ts";
import type { History } from "../../record/merge/history.ts";
import { shortTime } from "../../system/clock.ts";
import { clip, oneLine, trim } from "../../system/text.ts";

export type Remark = Pick<AuditFinding, "kind" | "detail">;

const quoted = (text: string): string => `"${clip(oneLine(text), 200)}"`;
const namesOf = (refs: Goal["spec"]["relationships"]["dependsOnGoalRefs"]) =>
  (refs ?? []).map(({ name }) => name);

/** The goals among `records` that take over from `id`, directly or not. */
export function successorsOf(id: string, records: readonly GoalRecord[]): GoalRecord[] {
  const found = new Map<string, GoalRecord | undefined>([[id, undefined]]);
  for (const name of found.keys()) {
    for (const record of records) {
      if (namesOf(record.goal.spec.relationships.supersedesGoalRefs).includes(name)) {
        found.set(goalID(record), record);
      }
    }
  }
  return [...found].flatMap(([name, record]) => name === id ? [] : record!);
}

/** The promises of `from` that `to` does not make. A link that has moved on to a successor is still there. */
function droppedTerms(from: History, to: History, records: readonly GoalRecord[]): Remark[] {
  const [was, is] = [from.goal.spec, to.goal.spec];
  const isKept = (name: string, links: readonly (string | undefined)[]) =>
    [name, ...successorsOf(name, records).map(goalID)].some((it) => links.includes(it));
  const parent = was.relationships.parentGoalRef?.name;
  const statements = new Set(
    criteriaItems(to).filter(({ required }) => required).map(({ statement }) => statement),
  );
  return [
    ...(was.ledger ?? []).filter(({ id }) => !is.ledger?.some((item) => item.id === id))
      .map(({ item, verify }) => ({
        kind: "dropped-item",
        detail: `${quoted(item)}, checked by ${quoted(verify)}`,
      })),
    ...criteriaItems(from).filter((it) =>
      it.required && it.evidenceMethod !== BY_LEDGER && !statements.has(it.statement)
    )
      .map(({ statement }) => ({
        kind: "dropped-criterion",
        detail: `${quoted(statement)} is no longer required`,
      })),
    ...namesOf(was.relationships.dependsOnGoalRefs).filter((name) =>
      !isKept(name, namesOf(is.relationships.dependsOnGoalRefs))
    )
      .map((name) => ({ kind: "dropped-link", detail: `${name} is no longer a prerequisite` })),
    ...parent && !isKept(parent, [is.relationships.parentGoalRef?.name])
      ? [{ kind: "dropped-link", detail: `It is no longer a part of ${parent}` }]
      : [],
    ...was.objective && was.objective !== is.objective
      ? [{
        kind: "objective",
        detail: `It was ${quoted(was.objective)}, and is now ${quoted(is.objective ?? "")}`,
      }]
      : [],
  ];
}

/** A superseded goal is compared with its successor, whatever the successor says that it dropped. */
function supersession(record: GoalRecord, records: readonly GoalRecord[]): Remark[] {
  const [next] = successorsOf(goalID(record), records);
  if (!next) {
    return [{ kind: "abandoned", detail: "It is marked superseded, but this branch has no successor to it" }];
  }
  const reason = next.goal.spec.lineage?.findLast(({ goalRef }) => goalRef.name === goalID(record))?.reason;
  return droppedTerms(record, next, records).map(({ kind, detail }) => (
    { kind, detail: `${detail} (superseded by ${goalID(next)}${reason ? `: ${oneLine(reason)}` : ""})` }
  ));
}

function abandonment(record: GoalRecord): Remark {
  const notes = ownEvidence(record, "note").map(({ path }) => record.texts.get(path) ?? "");
  const reason = notes.map((text) => /^Abandoned: (.*)/ms.exec(text)?.[1]).findLast(Boolean);
  return {
    kind: "abandoned",
    detail: `${quoted(record.goal.spec.title)}: ${reason ? oneLine(trim(reason)) : "no reason is given"}`,
  };
}

function newApprovals(before: History | undefined, { goal }: GoalRecord): Remark[] {
  const known = new Set(before && approvalsOf(before.goal).map(({ by, at }) => by + at));
  return approvalsOf(goal).filter(({ by, at }) => !known.has(by + at)).map(
    ({ by, at, criteria, caveats }) => {
      const what = [...criteria, ...caveats.length > 0 ? ["its caveats"] : []].join(", ") || "the work";
      return {
        kind: "approval",
        detail: `The record says that ${oneLine(by)} approved ${what} at ${shortTime(at)} UTC`,
      };
    },
  );
}

/** `records` holds every goal that the branch adds or changes. */
export function remarksOn(
  before: History | undefined,
  after: GoalRecord,
  records: readonly GoalRecord[],
): Remark[] {
  const { outcome } = after.goal.status;
  const became = outcome === before?.goal.status.outcome ? undefined : outcome;
  const parentOf = ({ goal }: History) => goal.spec.relationships.parentGoalRef?.name;
  const isAdopted = before?.goal.status.outcome === "achieved" && !parentOf(before) && parentOf(after);
  return [
    ...before ? droppedTerms(before, after, records) : [],
    ...before && became === "open"
      ? [{ kind: "reopened", detail: `It was ${before.goal.status.outcome}, and is open again` }]
      : [],
    ...became === "abandoned" ? [abandonment(after)] : [],
    ...became === "superseded" ? supersession(after, records) : [],
    ...isAdopted
      ? [{
        kind: "adopted",
        detail: `It was already achieved, and now counts as the work of ${parentOf(after)}`,
      }]
      : [],
    ...newApprovals(before, after),
  ];
}

/** Items and criteria of its predecessors that `record` neither keeps nor lists as dropped. */
export function hiddenDrops(record: GoalRecord, records: readonly GoalRecord[]): Caveat[] {
  const { ledger = [], lineage = [] } = record.goal.spec;
  const told = [...ledger, ...lineage.flatMap(({ dropped }) => dropped)];
  const isTold = (text: string) => told.some(({ item }) => item.includes(text.slice(0, 1000)));
  const statements = new Set(
    criteriaItems(record).filter(({ required }) => required).map(({ statement }) => statement),
  );
  return records.filter((old) =>
    old.goal.status.outcome === "superseded" && successorsOf(goalID(old), records).includes(record)
  )
    .flatMap((old) =>
      [
        ...(old.goal.spec.ledger ?? []).filter(({ id }) => !told.some((it) => it.id === id)).map(({ item }) =>
          item
        ),
        ...criteriaItems(old).filter((it) => it.required && it.evidenceMethod !== BY_LEDGER).map((
          { statement },
        ) => statement)
          .filter((statement) => !statements.has(statement) && !isTold(statement)),
      ].map((text): Caveat => ({
        kind: "dropped",
        detail: `${quoted(text)} of ${goalID(old)} is missing, and no reason is given`,
      }))
    );
}
