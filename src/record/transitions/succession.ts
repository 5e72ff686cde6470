// The goal that takes over from one that was superseded or reopened.
import type { Goal, GoalType, LedgerItem } from "../../../gen/types.ts";
import type { Moment } from "../../system/clock.ts";
import { GoalError, THE_GOAL } from "../../system/errors.ts";
import { nonBlank } from "../../system/formats/validate.ts";
import { headBytes } from "../../system/text.ts";
import { BY_LEDGER } from "../format/approvals.ts";
import { continuation } from "../format/continuation.ts";
import { inheritedNotes, type NoteDraft, noteFile } from "../format/evidence.ts";
import {
  activeAttempt,
  asNew,
  criteriaItems,
  goalID,
  type GoalRecord,
  OWNER_ROOT_KEY,
  withLinks,
} from "../format/record.ts";
import { summarize } from "../format/summary.ts";
import { withTags } from "../format/tags.ts";
import { loosens, protections, typeOf } from "../format/terms.ts";
import { addEvidenceFiles, annotate } from "./attempts.ts";
import { type GoalSeed, newRecord, numberedCriteria } from "./create.ts";
import { type Additions, selectItems, toItem, withInitialItems, withLedgerCriterion } from "./items.ts";

const LONGEST_ID = 63;

/** The old ID with `-v2`, or with the next number that is free. */
export function successorID({ goal }: GoalRecord, isTaken: (id: string) => boolean): string {
  const { name } = goal.metadata;
  const numbered = goal.spec.relationships.supersedesGoalRefs?.length ? /^(.+)-v(\d{1,6})$/.exec(name) : null;
  for (let number = Number(numbered?.[2] ?? 1) + 1;; number++) {
    const suffix = `-v${number}`;
    const id = (numbered?.[1] ?? name).slice(0, LONGEST_ID - suffix.length).replace(/[.-]+$/, "") + suffix;
    if (!isTaken(id)) return id;
  }
}

export interface Correction {
  id: string;
  reason: string;
  title?: string;
  type?: GoalType;
  objective?: string;
  /** Items by ID or prefix, and criteria by ID. */
  drop: readonly string[];
  criterion: readonly string[];
  additions: Additions;
  /** The project has checks, so the goal has a start and needs no item. */
  hasProjectChecks: boolean;
  /** Files have changed since the start. It matters only to a looser type. */
  hasBegun: boolean;
}

interface Inheritance
  extends Pick<GoalSeed, "id" | "title" | "criteria">, Pick<Goal["spec"], "type" | "objective" | "lineage">
{
  additions: Additions;
}

/** A new goal with the given terms, and with the links, tags and notes of `old`, which holds every text. */
function heir(
  old: GoalRecord,
  { id, title, criteria, type, objective, lineage, additions }: Inheritance,
  moment: Moment,
): GoalRecord {
  const { metadata, spec } = old.goal;
  const { parent, needs, priority, labels, assignee } = summarize(old.goal);
  const created = newRecord({
    id,
    title,
    scope: spec.scope,
    retention: spec.retention.policy,
    ownerRoot: metadata.annotations![OWNER_ROOT_KEY],
    criteria: objective || additions.drafts.length > 0 ? withLedgerCriterion(criteria) : criteria,
    spec: { type, objective, lineage },
  }, moment.now);
  const linked = asNew(
    withTags(withLinks(created, { parent, needs, replaces: [metadata.name] }), {
      priority,
      labels,
      assignee,
    }),
  );
  const inherited = [...protections(old)].filter(([verify]) =>
    additions.drafts.some((draft) => draft.verify === verify)
  );
  const protecting = [...inherited.map(([, kept]) => kept), ...additions.protections ?? []];
  const noted = addEvidenceFiles(
    withInitialItems(linked, { ...additions, protections: protecting }),
    inheritedNotes(old),
    moment,
  );
  return activeAttempt(noted) ? annotate(noted, { nextAction: continuation(old).nextAction }) : noted;
}

/** Wraps a dropped criterion as a ledger item, so that views can list it along with dropped items. */
const droppedTerm = (what: string, text: string): LedgerItem =>
  toItem({ item: headBytes(`${what}: ${text}`, 4000), verify: "# no check" });

/** The goal that takes over from `old`: the same terms, less what is dropped, plus the additions. */
export function successor(old: GoalRecord, change: Correction, moment: Moment): GoalRecord {
  const { spec, status } = old.goal;
  const prose = criteriaItems(old).filter(({ evidenceMethod }) => evidenceMethod !== BY_LEDGER);
  const lost = prose.filter(({ criterionID }) => change.drop.includes(criterionID));
  const items = selectItems(
    old,
    change.drop.filter((id) => !lost.some(({ criterionID }) => criterionID === id)),
  );
  const drafts = [...(spec.ledger ?? []).filter((item) => !items.includes(item)), ...change.additions.drafts];
  const unused = numberedCriteria(Array(prose.length + change.criterion.length).fill(""))
    .filter(({ criterionID }) => !prose.some((it) => it.criterionID === criterionID));
  const criteria = [
    ...criteriaItems(old).filter((it) => !lost.includes(it)),
    ...change.criterion.map((statement, index) => ({
      ...unused[index],
      statement: nonBlank(statement, "--criterion"),
    })),
  ];
  if (drafts.length === 0 && spec.ledger && !change.hasProjectChecks) {
    throw new GoalError(
      "invalid-input",
      `Cannot supersede "${goalID(old)}": its successor would have no item`,
      `Add --item TEXT --verify COMMAND, or give up with \`goal abandon ${THE_GOAL} --reason TEXT\``,
    );
  }
  const objective = change.objective ? nonBlank(change.objective, "--objective") : spec.objective;
  const type = change.type ?? spec.type;
  const isLoosened = change.hasBegun && type && loosens(typeOf(old), type);
  const dropped = [
    ...items,
    ...isLoosened ? [droppedTerm("The type", `${typeOf(old)} (now ${type})`)] : [],
    ...lost.filter(({ required }) => required).map((it) =>
      droppedTerm(`The criterion ${it.criterionID}`, it.statement)
    ),
  ];
  const entry = { goalRef: { name: goalID(old) }, reason: nonBlank(change.reason, "--reason"), dropped };
  // With no ledger and nothing dropped, the lineage is left out, so that the Go implementation can read the goal.
  const isTold = drafts.length > 0 || dropped.length > 0 || objective || spec.lineage || type
    || change.hasProjectChecks;
  return heir(old, {
    id: change.id,
    title: change.title ? nonBlank(change.title, "--title") : spec.title,
    type,
    objective,
    criteria,
    lineage: isTold ? [...spec.lineage ?? [], entry] : undefined,
    // Keep the old start. Otherwise dropping the hard item and changing nothing would count as work done.
    additions: { ...change.additions, drafts, tree: status.baselineTree ?? change.additions.tree },
  }, moment);
}

/** A closed goal's successor, with the same terms. Its work starts afresh, so it has no lineage. */
export function reopened(
  old: GoalRecord,
  { id, additions }: Pick<Correction, "id" | "additions">,
  note: NoteDraft,
  moment: Moment,
): GoalRecord {
  const { title, type, objective, ledger = [], lineage } = old.goal.spec;
  // The successor inherits what earlier goals dropped, unless the old goal was achieved and so has that caveat
  // already.
  const owed = old.goal.status.outcome === "achieved" ? undefined : lineage;
  const terms = {
    id,
    title,
    type,
    objective,
    lineage: owed,
    criteria: criteriaItems(old),
    additions: { ...additions, drafts: ledger },
  };
  const created = heir(old, terms, moment);
  return addEvidenceFiles(created, [noteFile(created, note, moment.now)], moment);
}
