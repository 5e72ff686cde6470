// The supervisor's view of a backlog: what needs a person, who works on what, and what is next.
import type {
  BrokenRecord,
  GoalReview,
  Need,
  Round,
  RunStatus,
  Status,
  StatusInput,
  Work,
} from "../../gen/types.ts";
import { isOwnStall, readRun } from "../backlog/run-state.ts";
import { type AnyClaim, readParked, readStandings, type Survey, survey } from "../backlog/standings.ts";
import { byID, cycles } from "../backlog/states/graph.ts";
import { commandLine, type Context, keyOf, limitedToRoot } from "../record/context.ts";
import { accountOf, amountsTo } from "../record/format/account.ts";
import { continuation } from "../record/format/continuation.ts";
import { acceptingRound } from "../record/format/integrity.ts";
import type { GoalRecord } from "../record/format/record.ts";
import type { GoalSummary } from "../record/format/summary.ts";
import { DEFAULT_PRIORITY } from "../record/format/tags.ts";
import { roundsOf } from "../record/ledger.ts";
import { DEFAULT_LIMIT } from "../system/limits.ts";
import { compare, listSome, shellWord, sortedBy, sortedSet } from "../system/text.ts";

/** The most pressing first. */
const NEED_ORDER: readonly Need["kind"][] = [
  "question",
  "stall",
  "approval",
  "regression",
  "damage",
  "link",
  "unlanded",
  "caveat",
  "wait",
];

/** The one thing that a goal needs of a person. `words` are those after `goal`, with a goal's ID second. */
interface Matter extends Pick<Need, "kind" | "detail"> {
  words: string;
}

function stallMatter(id: string, reason: string): Matter {
  if (reason === "ReviewNeeded") return { kind: "approval", words: `approve ${id}` };
  if (reason === "Proven" || reason === "LandingBlocked") return { kind: "unlanded", words: `approve ${id}` };
  // No reply confirms a ledger or mends a record.
  const isBeyondReply = reason === "ApprovalNeeded" || reason === "LedgerRegressed";
  return { kind: "stall", words: isBeyondReply ? `review ${id}` : `reply ${id} --message TEXT` };
}

function achievedMatter(goal: GoalSummary, { standings, facts }: Survey): Matter | undefined {
  const { id, needs = [], imported } = goal;
  const reopen: Matter = { kind: "regression", words: `reopen ${id} --reason Regressed` };
  if (facts.regressed?.has(id)) return reopen;
  // A task that was finished before it was imported asks nothing of anybody.
  if (imported?.version === goal.version) return undefined;
  const lost = needs.filter((name) => {
    const other = standings.waits.goals.get(name);
    return other?.outcome === "open" || (facts.regressed?.has(name) && !other?.successor);
  });
  if (lost.length > 0) {
    return { ...reopen, detail: `It was built on ${listSome(lost)}, which no longer holds.` };
  }
  return goal.doubtfulSince ? { kind: "caveat", words: `approve ${id}` } : undefined;
}

/** It goes by `goal.yaml` alone, so `explained` has the last word. */
function matterOf(goal: GoalSummary, found: Survey): Matter | undefined {
  const { id, outcome, execution, successor } = goal;
  const { standings, facts } = found;
  const question: Matter = { kind: "question", words: `reply ${id} --message TEXT` };
  if (successor || outcome === "abandoned" || (outcome === "open" && execution === "paused")) {
    return undefined;
  }
  const work = facts.claims?.has(id) ? undefined : facts.parked?.get(id);
  if (work?.reason === "Interrupted") return undefined;
  if (work) {
    const detail = work.question
      ?? (work.reason !== "Proven" ? work.message : `It is proven on ${work.branch}.`);
    return { ...work.question ? question : stallMatter(id, work.reason), detail };
  }
  if (outcome !== "open") return outcome === "achieved" ? achievedMatter(goal, found) : undefined;
  const obstacle = standings.obstacle(goal);
  if (facts.awaitingApproval?.has(id) && !obstacle) return { kind: "approval", words: `approve ${id}` };
  if (execution !== "active") {
    return execution === "blocked" ? question : { kind: "wait", words: `unpause ${id}` };
  }
  return obstacle?.remedy ? { kind: "link", words: obstacle.remedy } : undefined;
}

/** What a goal that somebody has stopped asks, or waits for. */
export function questionOf(record: GoalRecord, run?: RunStatus): Pick<GoalReview, "question" | "until"> {
  const { outcome, execution } = record.goal.status;
  if (outcome !== "open" || execution === "active" || execution === "paused" || isOwnStall(run, record)) {
    return {};
  }
  const { blocker, resumeCondition } = continuation(record);
  return { question: blocker, until: resumeCondition };
}

/** What a round's proof amounts to, if the gate judged it. */
export function summaryOf(round: Pick<Round, "checks"> | undefined): string | undefined {
  const account = accountOf(round);
  return account && amountsTo(account);
}

/** Fills a matter in from the whole record and the home. Gives nothing if a person is not needed after all. */
async function explained(
  context: Context,
  summary: GoalSummary,
  matter: Matter,
): Promise<Matter | undefined> {
  if (matter.kind === "caveat" && !summary.unapproved) return undefined;
  if (matter.kind === "link" || matter.kind === "regression") return matter;
  const goal = { ...context, id: summary.id };
  const record = await goal.goals.read(goal.id, { toShow: true });
  const run = readRun(goal.home, keyOf(goal), record.goal);
  const { question, until } = questionOf(record, run);
  const isStalled = !matter.detail && run?.reason && isOwnStall(run, record);
  const found = isStalled ? { ...stallMatter(goal.id, run.reason!), detail: run.message } : matter;
  const proof = summaryOf(acceptingRound(record) ?? roundsOf(goal, record).at(-1));
  const cause = question ?? found.detail ?? summary.doubts;
  const lines = [cause, until && `Until: ${until}`, proof && !cause?.includes(proof) && `It is ${proof}.`];
  return { ...found, detail: lines.filter(Boolean).join("\n") || undefined };
}

/** What every entry says of its goal. */
function heading(
  { standings }: Survey,
  goal: GoalSummary,
): Pick<Need, "goalID" | "title" | "state" | "reason"> {
  return { goalID: goal.id, title: goal.title, ...standings.of(goal) };
}

function needOf(context: Context, found: Survey, goal: GoalSummary, { kind, detail, words }: Matter): Need {
  const { branch, remote } = found.facts.parked?.get(goal.id) ?? {};
  // Work that was proven on a branch of the user's own is theirs to merge.
  const command = kind === "unlanded" && branch && !branch.startsWith("goal/")
    ? `git merge ${shellWord(branch)}`
    : commandLine(context, remote ? `${words} --remote ${remote}` : words);
  return { ...heading(found, goal), kind, detail, command };
}

export const damage = ({ goalID, message, hint }: BrokenRecord): Need => ({
  goalID,
  title: "",
  state: "unknown",
  reason: "Its record cannot be read.",
  kind: "damage",
  detail: message.split("\n")[0],
  command: /`(goal [^`]*)`/.exec(hint)?.[1] ?? "goal validate",
});

/** Cycles of supersession. They block no goal, so no state shows them, and only a merge can make one. */
function supersessionCycles(found: Survey): Need[] {
  const known = found.standings.waits.goals;
  const starts = found.goals.filter(({ replaces }) => replaces).map(({ id }) => id);
  return cycles(starts, (id) => known.get(id)?.replaces ?? []).map((members) => {
    const detail = `The links among ${listSome(members)} form a supersession cycle`;
    return { ...heading(found, known.get(members[0])!), kind: "link", detail, command: "goal graph" };
  });
}

function work({ ws }: Context, found: Survey, goalID: string, claim: AnyClaim): Work[] {
  const goal = found.standings.waits.goals.get(goalID);
  if (goal?.outcome !== "open" || found.standings.of(goal).state !== "working") return [];
  const { by, since, run, folder } = claim;
  const seconds = Math.max(0, Math.floor((Date.parse(ws.system.now()) - Date.parse(since)) / 1000));
  return [{ ...heading(found, goal), by, worktree: folder && ws.relative(folder), since, seconds, run }];
}

/** With a remote, project goals are taken as they are there, and its claims count too. */
export async function surveyOf(context: Context, remote?: string): Promise<Survey> {
  if (!remote) return readStandings(context);
  const shared = await (await import("../backlog/remote-claims.ts")).openShared(context, remote);
  const local = await context.goals.list();
  const goals = sortedBy(byID([...local.goals, ...shared.goals]).values(), ({ id }) => id);
  const elsewhere = new Map(shared.claims.map((claim) => [claim.goalID, claim]));
  const parked = await readParked(context, goals, { name: remote, commit: shared.commit });
  return survey(context, { goals, broken: local.broken }, elsewhere, parked);
}

const byUrgency = <T extends Pick<Need, "kind">>(needs: T[]): T[] =>
  needs.sort((a, b) => NEED_ORDER.indexOf(a.kind) - NEED_ORDER.indexOf(b.kind));

/** Each list holds at most `most` entries. */
export async function statusOf(context: Context, found: Survey, most: number): Promise<Status> {
  const { goals, standings, claims } = found;
  const matters = byUrgency(
    goals.flatMap((goal) => {
      const matter = matterOf(goal, found);
      return matter ? [{ goal, ...matter }] : [];
    }).sort((a, b) => compare(b.goal.doubtfulSince ?? "", a.goal.doubtfulSince ?? "")),
  );
  const ready = standings.ready();

  // What is shown is read in full, so that no damaged goal passes for a healthy one.
  const [someMatters, someReady] = [matters.slice(0, most), ready.slice(0, most)];
  const only = sortedSet([
    ...someMatters.map(({ goal }) => goal.id),
    ...someReady.map(({ id }) => id),
    ...claims.keys(),
  ]);
  const checked = await context.goals.list({ only, checked: true });
  const [sound, damaged] = [byID(checked.goals), new Set(checked.broken.map(({ goalID }) => goalID))];
  const needs = [...found.broken.filter(({ goalID }) => !damaged.has(goalID)), ...checked.broken].map(damage);
  for (const { goal, ...first } of someMatters.filter(({ goal }) => !damaged.has(goal.id))) {
    const whole = sound.get(goal.id)?.version === goal.version ? sound.get(goal.id) : undefined;
    const matter = whole ? await explained(context, whole, first) : first;
    if (matter) needs.push(needOf(context, found, whole ?? goal, matter));
  }
  const listed = new Set(needs.map(({ goalID }) => goalID));
  needs.push(...supersessionCycles(found).filter(({ goalID }) => !listed.has(goalID)));

  const working = [...claims].flatMap(([id, claim]) =>
    damaged.has(id) || listed.has(id) ? [] : work(context, found, id, claim)
  ).sort((a, b) => b.seconds - a.seconds);
  const next = someReady.filter(({ id }) => !damaged.has(id));
  return {
    needsYou: byUrgency(needs).slice(0, most),
    working,
    ready: next.map((goal) => {
      const { priority = DEFAULT_PRIORITY, labels, assignee } = goal;
      return { ...heading(found, goal), priority, labels, assignee };
    }),
    totals: {
      needsYou: needs.length + matters.length - someMatters.length,
      working: working.length,
      ready: ready.length - someReady.length + next.length,
      open: goals.filter(({ outcome }) => outcome === "open").length,
    },
  };
}

export async function readStatus(all: Context, input: Pick<StatusInput, "goalsRoot" | "remote" | "limit">) {
  const context = limitedToRoot(all, input.goalsRoot);
  return statusOf(context, await surveyOf(context, input.remote), input.limit || DEFAULT_LIMIT);
}
