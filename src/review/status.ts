// The supervisor's view of a backlog.
import type { BrokenRecord, Need, Status, StatusInput, Work } from "../../gen/types.ts";
import { type AnyClaim, readParked, readStandings, type Survey, survey } from "../backlog/standings.ts";
import { byID, cycles } from "../backlog/states/graph.ts";
import { type Facts, parkedStanding, Standings } from "../backlog/states/state.ts";
import { commandLine, type Context, limitedToRoot } from "../record/context.ts";
import type { GoalSummary } from "../record/format/summary.ts";
import { DEFAULT_PRIORITY } from "../record/format/tags.ts";
import { DEFAULT_LIMIT } from "../system/limits.ts";
import { compare, listSome, sortedBy, sortedSet } from "../system/text.ts";

/** What every entry says of its goal. */
function heading(
  { standings }: Survey,
  goal: GoalSummary,
): Pick<Need, "goalID" | "title" | "state" | "reason"> {
  return { goalID: goal.id, title: goal.title, ...standings.of(goal) };
}

function needOf(context: Context, found: Survey, goal: GoalSummary, { kind, command }: Matter): Need {
  return { ...heading(found, goal), kind, command: commandLine(context, command) };
}

/** Fills in a need from the whole record and the home. Gives nothing if a person is not needed after all. */
async function explained(
  context: Context,
  found: Survey,
  goal: GoalSummary,
  matter: Matter,
): Promise<Need | undefined> {
  if (matter.kind === "caveat" && !goal.unapproved) return undefined;
  const need = needOf(context, found, goal, matter);
  if (matter.kind === "caveat") return { ...need, detail: goal.doubts };
  if (matter.kind !== "question") return need;
  const { stalledRun } = await import("../backlog/run-state.ts");
  const run = await stalledRun({ ...context, id: goal.id }, { toShow: true });
  if (!run) return need;
  // Running it again would only stall again, until some check fails.
  const command = run.reason === "NothingToProve"
    ? commandLine(context, `ledger add ${goal.id} --item TEXT --verify COMMAND`)
    : need.command;
  return { ...need, kind: "stall", command };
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
async function surveyShared(context: Context, name: string): Promise<Survey> {
  const shared = await (await import("../backlog/remote-claims.ts")).openShared(context, name);
  const local = await context.goals.list();
  const goals = sortedBy(byID([...local.goals, ...shared.goals]).values(), ({ id }) => id);
  const elsewhere = new Map(shared.claims.map((claim) => [claim.goalID, claim]));
  const parked = await readParked(context, goals, { name, commit: shared.commit });
  return survey(context, { goals, broken: local.broken }, elsewhere, parked);
}

export async function readStatus(
  all: Context,
  { goalsRoot, remote, limit }: Pick<StatusInput, "goalsRoot" | "remote" | "limit">,
): Promise<Status> {
  const context = limitedToRoot(all, goalsRoot);
  const found = await (remote ? surveyShared(context, remote) : readStandings(context));
  const { goals, standings, facts, claims } = found;
  const most = limit || DEFAULT_LIMIT;
  const byUrgency = <T extends { kind: Need["kind"] }>(needs: T[]) =>
    needs.sort((a, b) => NEED_ORDER.indexOf(a.kind) - NEED_ORDER.indexOf(b.kind));

  const matters = byUrgency(
    goals.flatMap((goal) => {
      const matter = matterOf(goal, standings, facts);
      // Work that lies on a branch cannot be approved in this tree.
      return matter && !(matter.kind === "approval" && facts.parked?.has(goal.id))
        ? [{ goal, ...matter }]
        : [];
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
  const needs = [
    ...parkedNeeds(context, found, remote),
    ...[...found.broken.filter(({ goalID }) => !damaged.has(goalID)), ...checked.broken].map(damage),
  ];
  needs.push(...supersessionCycles(found));
  for (const { goal, ...matter } of someMatters.filter(({ goal }) => !damaged.has(goal.id))) {
    const whole = sound.get(goal.id)?.version === goal.version ? sound.get(goal.id) : undefined;
    const need = whole
      ? await explained(context, found, whole, matter)
      : needOf(context, found, goal, matter);
    if (need) needs.push(need);
  }

  const working = [...claims].flatMap(([id, claim]) => damaged.has(id) ? [] : work(context, found, id, claim))
    .sort((a, b) => b.seconds - a.seconds);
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

/** What a person can do about each piece of work that a fleet left on a branch. */
function parkedNeeds(context: Context, { standings, facts }: Survey, remote?: string): Need[] {
  const waiting = [...facts.parked ?? []].filter(([goalID]) => !facts.claims?.has(goalID));
  return waiting.map(([goalID, work]): Need => {
    const { branch, reason, question } = work;
    const goal = standings.waits.goals.get(goalID)!;
    const need = { goalID, title: goal.title, ...standings.of(goal), detail: parkedStanding(work).reason };
    if (!reason) {
      return { ...need, kind: "unlanded", command: `git merge ${remote ? `${remote}/` : ""}${branch}` };
    }
    if (reason === "ReviewNeeded") return { ...need, kind: "approval", command: `git switch ${branch}` };
    const command = commandLine(context, `note ${goalID} --message ANSWER`);
    return { ...need, kind: question ? "question" : "stall", command };
  });
}

// Decides which goals need a person, and which command would settle each.

/** `command` is the words after `goal`, with the goal's ID second. */
export type Matter = Pick<Need, "kind" | "command">;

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
];

/** What a goal needs of a person. A "caveat" found from `goal.yaml` alone must be checked in the whole record. */
function matterOf(goal: GoalSummary, standings: Standings, facts: Facts): Matter | undefined {
  const { id, outcome, execution } = goal;
  if (outcome !== "open") {
    if (outcome !== "achieved" || goal.successor) return undefined;
    if (facts.regressed?.has(id)) return { kind: "regression", command: `reopen ${id} --reason Regressed` };
    // A task that was finished before it was imported asks nothing of anybody.
    return goal.doubtfulSince && goal.imported?.version !== goal.version
      ? { kind: "caveat", command: `approve ${id}` }
      : undefined;
  }
  if (execution === "paused") return undefined;
  const obstacle = standings.obstacle(goal);
  if (facts.awaitingApproval?.has(id) && !obstacle) return { kind: "approval", command: `approve ${id}` };
  if (execution !== "active") return { kind: "question", command: `unpause ${id}` };
  return obstacle?.remedy ? { kind: "link", command: obstacle.remedy } : undefined;
}
