// Replacing a goal with a successor. It writes several records, so repeating it completes a call that was cut short.
import type { ReopenInput, Succession, SupersedeInput } from "../../../gen/types.ts";
import { authorOf, readClaims, unclaim, writeClaim } from "../../backlog/claims.ts";
import { refuseCycle } from "../../backlog/links.ts";
import { goalBranch } from "../../backlog/parked.ts";
import { markCreatedHere, parentGoal } from "../../backlog/select.ts";
import { attachSession, readBinding, sessionIDs } from "../../backlog/sessions.ts";
import { redirectLinks } from "../../backlog/states/links.ts";
import { Standings } from "../../backlog/states/state.ts";
import { commitOf } from "../../git/commits.ts";
import { isGitTree } from "../../git/git.ts";
import { type Context, type GoalHandle, keyOf, updateGoal, withGoalInHints } from "../../record/context.ts";
import { WORKSPACE_ROOT } from "../../record/format/layout.ts";
import { criteriaItems, goalID, type GoalRecord, referenceTo } from "../../record/format/record.ts";
import { boundPath } from "../../record/format/session.ts";
import { type GoalSummary, summarize } from "../../record/format/summary.ts";
import { tagsOf, withTags } from "../../record/format/tags.ts";
import { loosens, typeOf } from "../../record/format/terms.ts";
import { warnOfLeaks } from "../../record/inputs.ts";
import { hasProjectChecks } from "../../record/settings.ts";
import { requireOpen, requireVersion } from "../../record/transitions/guards.ts";
import { giveUp } from "../../record/transitions/lifecycle.ts";
import { reopened, successor, successorID } from "../../record/transitions/succession.ts";
import { readTree } from "../../record/tree/tree.ts";
import type { Moment } from "../../system/clock.ts";
import { GoalError, THE_GOAL } from "../../system/errors.ts";
import { nonBlank } from "../../system/formats/validate.ts";
import { momentOf } from "../../system/system.ts";
import { trim } from "../../system/text.ts";
import { markStart } from "../work/start.ts";
import { gatherAdditions } from "./additions.ts";

interface Replacement {
  /** The successor's ID, if the caller chose it. */
  goalId?: string;
  /** Refuses a goal that cannot be replaced in this way. */
  require(old: GoalRecord): void;
  make(old: GoalRecord, id: string, moment: Moment): GoalRecord;
  close(old: GoalRecord, moment: Moment): GoalRecord;
}

/** When the successor exists already, the command succeeds only if it asks for nothing that the successor lacks. */
function requireSameSuccessor(existing: GoalRecord, wanted: GoalRecord, words: string): void {
  const story = ({ goal: { spec } }: GoalRecord) =>
    JSON.stringify([
      spec.title,
      spec.type,
      spec.objective,
      spec.lineage?.map((
        { goalRef, reason, dropped },
      ) => [goalRef.name, reason, dropped.map(({ id }) => id)]),
    ]);
  const terms = (record: GoalRecord) => [
    ...(record.goal.spec.ledger ?? []).map(({ id }) => id),
    ...criteriaItems(record).map(({ statement }) => statement),
  ];
  const present = new Set(terms(existing));
  const isSame = goalID(existing) === goalID(wanted) && story(existing) === story(wanted);
  if (isSame && terms(wanted).every((term) => present.has(term))) return;
  throw new GoalError(
    "already-exists",
    `"${goalID(existing)}" already succeeds this goal, with another reason or other terms`,
    `Go on from there: \`goal show ${words}\``,
  );
}

/** Points dependents, parts, sessions and the claim at the successor, and gives the goals that it changed. */
async function handOver(
  old: GoalHandle,
  next: GoalRecord,
  backlog: readonly GoalSummary[],
): Promise<string[]> {
  const { home, goals } = old;
  const heir = { ...old, id: goalID(next) };
  const linked = backlog.filter(({ parent, needs, outcome }) =>
    parent === old.id || (outcome === "open" && needs?.includes(old.id))
  );
  for (const { id } of linked) {
    await withGoalInHints(
      { ...old, id },
      (goal) => updateGoal(goal, {}, (record) => redirectLinks(record, old.id, heir.id)),
    );
  }
  for (const sessionId of sessionIDs(home)) {
    if (bindingPath(old, sessionId) === goals.address(old.id)) await attachSession(heir, { sessionId }, next);
  }
  const claim = readClaims(home).get(keyOf(old));
  if (claim && !claim.run) writeClaim(home, keyOf(heir), claim);
  unclaim(old);
  markCreatedHere(heir);
  return linked.map(({ id }) => id);
}

/** The goal path that a session is bound to. An unreadable binding gives nothing, and is not an error. */
function bindingPath({ ws, home }: Context, sessionId: string): string | undefined {
  try {
    const binding = readBinding(home, { sessionId });
    return binding && boundPath(binding);
  } catch (error) {
    if (ws.failure(error).code === "io-error") throw error;
  }
}

async function replaceGoal(
  goal: GoalHandle,
  replacement: Replacement,
): Promise<{ next: GoalRecord; moved: string[] }> {
  const { ws, id } = goal;
  const replaced = await goal.goals.exclusively(async (goals) => {
    const whole = await goals.readWhole(id);
    const old = whole.record;
    const backlog = (await goals.list()).goals;
    const named = new Standings(backlog).successor(summarize(old.goal));
    if (!named) replacement.require(old);
    const nextID = replacement.goalId ?? named ?? successorID(old, (it) => goals.has(it));
    let next = replacement.make(old, nextID, momentOf(ws.system));
    if (named && named !== nextID && !goals.has(named)) {
      const message = `"${id}" already names "${named}" as its successor`;
      throw new GoalError("already-exists", message, "Repeat the command without --goal-id");
    }
    if (named && goals.has(named)) {
      const existing = await goals.read(named);
      requireSameSuccessor(existing, next, goals.words(named));
      next = existing;
    } else {
      await refuseCycle(goals, next);
      const unchanged = { expectedResourceVersion: old.goal.metadata.resourceVersion };
      // Close the old goal after staging the new one and before renaming it in, so both are never open.
      const confirm = async () =>
        void (named
          || await updateGoal(
            goal,
            unchanged,
            (record, moment) => withTags(replacement.close(record, moment), { successor: nextID }),
          ));
      const scope = goals.address(id).startsWith(WORKSPACE_ROOT) ? "workspace" : "project";
      await goals.create([next], { scope, sources: [whole], confirm }).catch((error) =>
        cutShort(goal, error)
      );
    }
    return { next, moved: await handOver(goal, next, backlog).catch((error) => cutShort(goal, error)) };
  });
  await markStart({ ...goal, id: goalID(replaced.next) }).catch((error) => cutShort(goal, error));
  return replaced;
}

/** Says so if the old goal was closed before the failure, since the command must then be repeated. */
async function cutShort({ ws, goals, id }: GoalHandle, error: unknown): Promise<never> {
  const { code, message, hint } = ws.failure(error);
  const isClosed = await goals.read(id).then(({ goal }) => !!tagsOf(goal).successor, () => true);
  if (!isClosed) throw error;
  throw new GoalError(
    code,
    `"${id}" is superseded, or may be. ${message}`,
    `${hint}. Then repeat this command to complete it`,
  );
}

/** Whether the goal has work of its own. One that has no checks has no start, and so none. */
export async function hasBegun(goal: GoalHandle, record: GoalRecord): Promise<boolean> {
  if (!record.goal.spec.ledger && !await hasProjectChecks(goal.ws)) return false;
  const { OwnWork } = await import("../work/own-work.ts");
  const work = await OwnWork.read(goal, record, await readTree(goal.ws.root));
  return (await work.changes()).length > 0;
}

export async function supersedeGoal(goal: GoalHandle, input: SupersedeInput): Promise<Succession> {
  const { ws, id } = goal;
  if (ws.system.env("GOAL_PHASE") && parentGoal(goal)?.id === id) {
    throw new GoalError(
      "run-in-progress",
      "An agent may not supersede the goal that it is working on",
      "Say what is wrong with `goal pause --as blocked --reason TEXT`, and leave the decision to a person",
    );
  }
  const seen = await goal.goals.read(id);
  const additions = await gatherAdditions(ws, input, { hasBaseline: !!seen.goal.status.baselineTree });
  const facts = {
    hasProjectChecks: await hasProjectChecks(ws),
    hasBegun: !!input.type && loosens(typeOf(seen), input.type) && await hasBegun(goal, seen),
  };
  const closing = { outcome: "superseded", reason: input.reason, author: await authorOf(goal) } as const;
  const { next, moved } = await replaceGoal(goal, {
    goalId: input.goalId,
    require(old) {
      requireVersion(old, input.expectedResourceVersion);
      if (old.goal.status.outcome !== "superseded") requireOpen(old);
    },
    make: (old, nextID, moment) => successor(old, { ...input, ...facts, id: nextID, additions }, moment),
    close: (old, moment) => old.goal.status.outcome === "open" ? giveUp(old, closing, moment) : old,
  });
  await warnOfLeaks(ws, "--reason", input.reason);
  if (await isGitTree(ws.root) && await commitOf(ws.root, `refs/heads/${goalBranch(id)}`)) {
    ws.system.warn(
      `The work on "${id}" stays on the branch ${goalBranch(id)}, and its successor starts afresh`,
    );
  }
  const entry = next.goal.spec.lineage?.find(({ goalRef }) => goalRef.name === id);
  return {
    ...referenceTo(next),
    supersedes: id,
    reason: trim(input.reason),
    dropped: entry?.dropped ?? [],
    moved,
  };
}

export async function reopenGoal(goal: GoalHandle, input: ReopenInput): Promise<Succession> {
  const reason = nonBlank(input.reason, "--reason");
  const note = { message: `Reopened: ${reason}`, author: await authorOf(goal) };
  const additions = { drafts: [], tree: (await readTree(goal.ws.root)).fingerprint };
  const { next, moved } = await replaceGoal(goal, {
    require({ goal: { status } }) {
      if (status.outcome !== "open") return;
      throw new GoalError(
        "invalid-transition",
        `Cannot reopen "${goal.id}": it is still open`,
        `Go on with \`goal brief ${THE_GOAL}\``,
      );
    },
    make: (old, id, moment) => reopened(old, { id, additions }, note, moment),
    close: (old) => old,
  });
  return { ...referenceTo(next), supersedes: goal.id, reason, dropped: [], moved };
}
