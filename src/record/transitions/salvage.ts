// Making a valid record of whatever is left of one, when no whole version of it can be had.
import type { Goal, GoalAttempt, GoalCriteria, GoalLedgerWitness, Verdict } from "../../../gen/types.ts";
import type { Moment } from "../../system/clock.ts";
import { digest } from "../../system/digest.ts";
import { LIMITS } from "../../system/limits.ts";
import { headBytes, withLf } from "../../system/text.ts";
import { type EvidenceFile, isNoteName, ownEvidence } from "../format/evidence.ts";
import { attemptProblems, goalProblems, ledgerProblems, recordProblems } from "../format/integrity.ts";
import { attemptPath, manifest, sizeLimit } from "../format/layout.ts";
import {
  activeAttempt,
  goalID,
  type GoalRecord,
  newestFirst,
  withSpec,
  withStatus,
} from "../format/record.ts";
import { itemID, storedRegressions, withWitness } from "../format/terms.ts";
import { addEvidenceFiles, closeAttempt } from "./attempts.ts";
import { newRecord } from "./create.ts";
import { seal } from "./guards.ts";

/** The parts of a damaged record that could still be read. */
export interface Remains {
  goal?: Goal;
  witness?: GoalLedgerWitness;
  snapshot(revision: number): GoalCriteria | undefined;
  attempts: readonly GoalAttempt[];
  /** Every surviving text, from any copy, that might be the artifact at this path. */
  artifact(path: string): string[];
  /** What the artifact's file holds now, although it may no longer match its digest. */
  altered(path: string): string | undefined;
}

export interface Salvage {
  record: GoalRecord;
  /** The artifacts that are gone for good. */
  gone: string[];
  /** The items and criteria that the goal had, and that could not be recovered. */
  lostTerms: string[];
}

const GONE = "Gone: this file was lost, and proves nothing.\n";
const ALTERED = "Gone: this file was changed after it was stored, and proves nothing. It now reads:\n\n";

/** Puts a notice in the place of each artifact that is gone, and withdraws the verdicts that rested on those alone. */
function mendAttempt(
  attempt: GoalAttempt,
  remains: Remains,
): { attempt: GoalAttempt; texts: [string, string][]; gone: string[] } {
  const gone: string[] = [];
  const texts = new Map([...manifest(attempt)].map(([file, expected]) => {
    const path = attemptPath(attempt, file);
    const original = remains.artifact(path).flatMap((text) => [text, withLf(text)]).find((it) =>
      digest(it) === expected
    );
    if (original === undefined) gone.push(file);
    const altered = remains.altered(path);
    return [
      file,
      original ?? (altered ? ALTERED + headBytes(altered, sizeLimit(path) - ALTERED.length) : GONE),
    ];
  }));
  const { artifacts, review } = attempt.status;
  const status = {
    ...attempt.status,
    artifacts: {
      planDigest: digest(texts.get("plan.md")!),
      resultDigest: digest(texts.get("result.md")!),
      evidence: artifacts.evidence.map(({ path }) => ({ path, digest: digest(texts.get(path)!) })),
    },
    review: {
      ...review,
      criteria: review.criteria.map((entry): Verdict =>
        entry.evidenceRefs.every((ref) => gone.includes(ref)) ? { ...entry, verdict: "unverified" } : entry
      ),
    },
  };
  return {
    attempt: { ...attempt, status },
    texts: [...texts].map(([file, text]) => [attemptPath(attempt, file), text]),
    gone: gone.map((file) => attemptPath(attempt, file)),
  };
}

function snapshotsOf(goal: Goal, remains: Remains, blank: GoalCriteria): GoalCriteria[] {
  const snapshots: GoalCriteria[] = [];
  for (
    let revision = 1;
    revision <= Math.min(goal.status.criteriaRevision, LIMITS.criteriaRevisions);
    revision++
  ) {
    const { metadata, spec, ...rest } = remains.snapshot(revision) ?? snapshots.at(-1) ?? blank;
    const { name } = goal.metadata;
    snapshots.push({
      ...rest,
      metadata: { ...metadata, name },
      spec: { ...spec, goalRef: { name }, revision },
    });
  }
  return snapshots;
}

/** Accepts the items as they are in the damaged file, and records as dropped any that the witness has besides. */
function withTermsAsFound(record: GoalRecord, witness: GoalLedgerWitness | undefined): Omit<Salvage, "gone"> {
  const { spec } = record.goal;
  const items = new Map(spec.ledger?.map((item) => [itemID(item), { ...item, id: itemID(item) }]));
  const found = {
    ...record,
    goal: { ...record.goal, spec: { ...spec, ledger: spec.ledger && [...items.values()] } },
  };
  const lostTerms = witness ? storedRegressions(witness.terms, found) : [];
  const dropped = lostTerms.map((item) => ({ id: itemID({ item, verify: "false" }), item, verify: "false" }));
  const loss = {
    goalRef: { name: goalID(record) },
    reason: "Its record was damaged, and no copy was left",
    dropped,
  };
  const told = dropped.length > 0 ? withSpec(found, { lineage: [...spec.lineage ?? [], loss] }) : found;
  return { record: withWitness({ ...told, witness: undefined }, witness?.protections), lostTerms };
}

export function salvage(id: string, remains: Remains, moment: Moment): Salvage {
  const blank = newRecord({ id, title: id, scope: "project", ownerRoot: ".", criteria: [] }, moment.now);
  const named = remains.goal && { ...remains.goal, metadata: { ...remains.goal.metadata, name: id } };
  const goal = named && goalProblems(named, id).next().done ? named : blank.goal;
  const snapshots = snapshotsOf(goal, remains, blank.snapshots[0]);
  const bare = withStatus({ ...blank, goal, snapshots }, { criteriaRevision: snapshots.length });

  const mended = remains.attempts.map((it) => mendAttempt(it, remains))
    .filter(({ attempt }) => attemptProblems(attempt, bare).length === 0);
  const attempts = newestFirst(mended.map(({ attempt }) => attempt));
  const accepted = attempts.find(({ metadata }) => metadata.name === goal.status.acceptedAttemptID);
  const filled = withStatus(
    { ...bare, attempts, texts: new Map(mended.flatMap(({ texts }) => texts)) },
    {
      activeAttemptID: attempts.find(({ status }) => status.state === "open")?.metadata.name ?? "",
      acceptedResultDigest: accepted?.status.artifacts.resultDigest ?? "",
    },
  );
  const { record: termed, lostTerms } = withTermsAsFound(filled, remains.witness);

  const isSound = (it: GoalRecord) => recordProblems(it).next().done && ledgerProblems(it).length === 0;
  const unmarked = withStatus(termed, { ledger: undefined });
  const record = [termed, unmarked].find(isSound) ?? withStatus(unmarked, {
    outcome: "open",
    execution: "active",
    lifecycleGeneration: goal.status.lifecycleGeneration + Number(goal.status.outcome !== "open"),
    acceptedAttemptID: "",
    acceptedResultDigest: "",
    caveats: undefined,
  });
  return { record: seal(record, record, moment.now), gone: mended.flatMap(({ gone }) => gone), lostTerms };
}

/** The notes among `files`, by path, that the record does not hold. Of two with one name, the later is taken. */
export function missingNotes(
  record: GoalRecord,
  files: readonly (readonly [string, string])[],
): EvidenceFile[] {
  const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);
  const held = new Set(ownEvidence(record, "note").map(({ path }) => nameOf(path)));
  const notes = files.map(([path, text]) => [nameOf(path), text] as const)
    .filter(([name]) => isNoteName(name) && !held.has(name));
  return [...new Map(notes)].map(([name, text]) => ({ name, text }));
}

/** Gives stray notes a place, in the open attempt or in closed ones of their own. */
export function adoptNotes(record: GoalRecord, notes: readonly EvidenceFile[], moment: Moment): GoalRecord {
  if (notes.length === 0) return record;
  const adopted = addEvidenceFiles(record, notes, moment);
  return seal(record, activeAttempt(record) ? adopted : closeAttempt(adopted, moment), moment.now);
}
