// The gate: runs a goal's checks, then asks the three questions about them. It changes no record.
import type { Caveat, LedgerItem } from "../../gen/types.ts";
import { Waits } from "../backlog/states/graph.ts";
import type { Context, GoalHandle } from "../record/context.ts";
import { ALREADY_MET, caveat } from "../record/format/caveats.ts";
import { itemStatuses } from "../record/format/ledger-view.ts";
import { goalID, type GoalRecord } from "../record/format/record.ts";
import { covers, nameless, type Proof, roundHeader, type RoundResult } from "../record/format/round.ts";
import type { GoalSummary } from "../record/format/summary.ts";
import { isProtection, workItems } from "../record/format/terms.ts";
import { roundsOf } from "../record/ledger.ts";
import type { Backlog } from "../record/stores/store.ts";
import type { Tree } from "../record/tree/listing.ts";
import { readTree } from "../record/tree/tree.ts";
import type { GoalError } from "../system/errors.ts";
import { clip, listSome, oneLine } from "../system/text.ts";
import type { ReplayInput } from "./facts.ts";
import { answerQuestions } from "./replay.ts";
import { findingsRefusal, proseCriteria, roundFailure } from "./verdict/obstacles.ts";
import type { Answers, Finding } from "./verdict/questions.ts";
import { checkItems, type CheckOptions } from "./verify.ts";
import { OwnWork } from "./work/own-work.ts";
import { sightingsOf } from "./work/sightings.ts";

export interface GateOptions extends CheckOptions {
  /** Ignore what earlier rounds saw, and store no round, as an audit must. */
  distrust?: boolean;
  /** A round to reuse, if it ran on the present tree and covers every check. */
  round?: RoundResult;
  /** Other goals' checks, which must keep passing but cannot show this goal's work. */
  guards?: readonly LedgerItem[];
  /** The proof of this same work before other work was merged in. It has answered the first question. */
  beforeMerge?: Proof;
  /** The goal's parts, if the caller has just read them. */
  parts?: Parts;
  despite?: string;
  alreadyMet?: boolean;
}

export interface Judgement {
  round: RoundResult;
  refusal?: GoalError;
  /** Absent if a check failed. */
  proof?: Proof;
  work?: OwnWork;
}

export interface Parts {
  achieved: GoalRecord[];
  abandoned: GoalSummary[];
}

/** The goal's closed parts, their parts and so on. `listed` are the store's goals, if the caller has just listed them. */
export async function readParts(goal: GoalHandle, listed?: Backlog): Promise<Parts> {
  const parts = new Waits((listed ?? await goal.goals.list()).goals).descendants(goal.id);
  const achieved: GoalRecord[] = [];
  for (const part of parts) {
    if (part.outcome === "achieved" && part.items) achieved.push(await goal.goals.read(part.id));
  }
  return { achieved, abandoned: parts.filter(({ outcome }) => outcome === "abandoned") };
}

/** What stored rounds saw, plus the failures that only an older record's status mentions. */
function seenBy(goal: GoalHandle, record: GoalRecord): ReplayInput["seen"] {
  const statuses = itemStatuses(record, []);
  const failedOn = new Map(
    record.goal.spec.ledger?.flatMap(({ verify }, index) => {
      const { failedIn } = statuses[index];
      const tree = roundHeader(record.texts.get(failedIn ?? ""))?.tree;
      return failedIn && record.goal.status.outcome === "open" ? [[verify, { tree }] as const] : [];
    }),
  );
  return { ...sightingsOf(goal, record), failedOn };
}

function caveatsFrom({ findings, flaky }: Answers, { abandoned }: Parts, options: GateOptions): Caveat[] {
  const kinds = [...new Set(findings.map(({ kind }) => kind))];
  const accepted = kinds.flatMap((kind) => {
    const details = findings.filter((it) => it.kind === kind).map(({ detail }) => detail).join(". ");
    if (options.alreadyMet && kind === "nothing-proved") return [ALREADY_MET];
    return options.despite ? [caveat(kind, `${clip(options.despite, 400)} (${details})`)] : [];
  });
  const commands = flaky.map((command) => `\`${clip(oneLine(command), 80)}\``);
  const names = abandoned.map(({ id }) => id);
  return [
    ...accepted,
    ...flaky.length > 0
      ? [caveat("flaky", `${listSome(commands)} failed, then passed with no file changed`)]
      : [],
    ...names.length > 0 ? [caveat("abandoned-part", `Abandoned among its parts: ${listSome(names)}`)] : [],
  ];
}

/** `known` is the present tree, if the caller has just read it. */
export async function judgeGoal(
  context: Context,
  record: GoalRecord,
  options: GateOptions,
  known?: Tree,
): Promise<Judgement> {
  const goal = { ...context, id: goalID(record) };
  const parts = options.parts ?? await readParts(goal);
  const own = record.goal.spec.ledger ?? [];
  const ownIDs = new Set(own.map(({ id }) => id));
  const foreign = [...options.guards ?? [], ...parts.achieved.flatMap(workItems)]
    .filter((item) => !isProtection(item) && !ownIDs.has(item.id));
  const items = [...own, ...new Map(foreign.map((item) => [item.id, item])).values()];

  const present = known ?? await readTree(goal.ws.root);
  const given = options.round;
  const noRecord = options.noRecord || options.distrust || record.goal.status.outcome !== "open";
  const { round, tree } = given && covers(given, present.fingerprint, items)
    ? { round: given, tree: present }
    : await checkItems(goal, record, { ...options, noRecord }, items, present);
  // A check that exits with 0 but runs no test is not refused here. The three questions report it.
  const failed = round.checks.some((it) => it.result !== "pass" && (it.exitCode !== 0 || !it.tests));
  if (failed || round.changedPaths.length > 0) return { round, refusal: roundFailure(round) };

  const work = await OwnWork.read(goal, record, tree, options.start);
  const shown = own.every(({ id }) => options.beforeMerge?.items.some((it) => it.id === id))
    ? options.beforeMerge
    : undefined;
  const commands = new Set(workItems(record).map(({ verify }) => verify));
  const checks = [
    ...new Map(round.checks.filter((it) => !isProtection(it)).map((it) => [it.verify, it])).values(),
  ]
    .map((check) => ({ ...check, isForeign: !!shown || !commands.has(check.verify) }));
  const answers = await answerQuestions({
    work,
    checks,
    startedAt: round.startedAt,
    seen: options.distrust || shown ? undefined : seenBy(goal, record),
    isShownElsewhere: parts.achieved.length > 0 || (commands.size === 0 && proseCriteria(record).length > 0)
      || own.length === 0 || !!shown,
  }, options);
  const isAccepted = ({ kind }: Finding) =>
    options.despite || (options.alreadyMet && kind === "nothing-proved");
  const { commit, tree: startTree } = work.start.snapshot;
  const proof: Proof = {
    start: { commit, tree: startTree },
    items: shown?.items ?? own.map(({ id, verify }) => {
      const { showsWork, without } = answers.roles.get(verify) ?? {};
      const gave = without && { result: without.result, tests: nameless(without.tests) };
      return { id, role: showsWork ? "work" : "guard", without: gave };
    }),
    tests: answers.tests,
    shell: round.shell,
    caveats: shown?.caveats ?? caveatsFrom(answers, parts, options),
  };
  const refusal = findingsRefusal(answers.findings.filter((finding) => !isAccepted(finding)));
  const passed = round.checks.map((check) => ({ ...check, result: "pass" as const }));
  return { round: refusal ? round : { ...round, checks: passed }, refusal, proof, work };
}

/** The IDs of the items that have ever failed. */
export function everFailed(goal: GoalHandle, record: GoalRecord): Set<string> {
  return new Set(
    itemStatuses(record, roundsOf(goal, record)).filter((it) => it.failedIn).map(({ id }) => id),
  );
}
