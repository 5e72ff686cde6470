// The backlog as a run of many goals sees it: the user's tree, or the project goals on a target with this clone's
// workspace goals.
import pLimit from "p-limit";
import path from "path-browserify";
import { chooseGoals, type RunFilter } from "../../backlog/listing.ts";
import { listParked, type Parked } from "../../backlog/parked.ts";
import { listClaims, type RemoteClaimant } from "../../backlog/remote-claims.ts";
import { stalledRun } from "../../backlog/run-state.ts";
import { type Survey, survey } from "../../backlog/standings.ts";
import { gitList, writeGit } from "../../git/git.ts";
import { type Context, goalAt, readMending, warnOfBroken } from "../../record/context.ts";
import { WORKSPACE_ROOT } from "../../record/format/layout.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { openRevision } from "../../record/stores/revision/store.ts";
import { DAMAGE } from "../../system/errors.ts";
import { sortedBy, sortedSet } from "../../system/text.ts";
import { confirm, confirmedCopyOf, followGit } from "../run/confirm.ts";
import type { Target } from "./target.ts";

/** A goal counts as achieved here only once its work is on the target. */
export interface RunSurvey extends Survey {
  /** The target's commit, if there is a target. */
  tip: string;
  /** The remote could not be reached, so this is what was last seen of it. */
  isStale: boolean;
  parked: Map<string, Parked>;
  /** The goals that a run could take up, best first, whoever has claimed them. */
  ready: string[];
  goal(id: string): GoalSummary | undefined;
}

/** The goals that a run is about, and for those that it will leave alone, why. */
export interface Agenda {
  first: RunSurvey;
  asked: readonly string[];
  leftAlone: ReadonlyMap<string, string>;
}

/** If more goals than this have changed, reading the whole root at once is faster. */
const FEW = 4;

/** Whether parked work waits for a person: to merge it, or to answer its question in the goal's record. */
function awaitsPerson({ reason, version }: Parked, goal: GoalSummary): boolean {
  return goal.scope === "project"
    && (reason === "Proven" || (reason === "Paused" && version === goal.version));
}

/** Why a goal was not taken up, in a sentence. */
export function whyNot(survey: RunSurvey, id: string): string {
  const [goal, work] = [survey.goal(id), survey.parked.get(id)];
  if (!goal) return "Its record is missing or broken.";
  const { state, reason } = survey.standings.of(goal);
  if (work?.reason === "Proven") return `It is proven on ${work.branch}, which is not merged.`;
  if (state !== "ready") return reason;
  if (!work) return "The run ended before its turn.";
  return work.question ? `It asks: ${work.question}` : `It stalled on ${work.branch}: ${work.message}.`;
}

/** Where a fleet's goals are. */
export interface Shared {
  target: Target;
  claimant?: RemoteClaimant;
  withWorkspaceGoals?: boolean;
}

export class RunBacklog {
  /** Goals whose records say that they are achieved, but are not to be believed. */
  readonly doubted = new Set<string>();
  /** The folder of the project goals, from the workspace. */
  readonly root: string;
  /** The target's commit at the last survey. */
  tip?: string;
  private readonly inTurn = pLimit(1);
  private readonly committed = new Map<string, GoalSummary>();
  private isMended = false;

  constructor(private readonly context: Context, private readonly shared?: Shared) {
    this.root = path.dirname(context.goals.address("_"));
  }

  /** One goal's agent can reach the others' records, so all their terms are confirmed before any agent starts. */
  async confirmTerms(): Promise<void> {
    const { context } = this;
    await this.ownGoals();
    for (const { id, outcome, items } of (await context.goals.list()).goals) {
      const goal = goalAt(context, context.goals.folder(id));
      const copy = confirmedCopyOf(goal);
      if (outcome === "achieved" && copy.value?.closedByAgent) this.doubted.add(id);
      const record = outcome === "open" && items && await goal.goals.read(id).catch(() => undefined);
      if (!record) continue;
      await followGit(goal, copy, record);
      await confirm(goal, copy, record);
    }
  }

  /** The open goals that pass the filter, or `only` one. `outOfReach` names those that the run cannot take. */
  async agenda(
    filter: RunFilter,
    only?: string,
    outOfReach?: (survey: RunSurvey) => Promise<Map<string, string>>,
  ): Promise<Agenda> {
    const first = await this.survey();
    const excluded = await outOfReach?.(first) ?? new Map<string, string>();
    if (only) return { first, asked: [only], leftAlone: excluded };
    const unseen =
      (await this.context.goals.list({ only: [...excluded.keys()].filter((id) => !first.goal(id)) })).goals;
    const open = [...first.goals.filter(({ outcome }) => outcome === "open"), ...unseen];
    const { chosen, leftAlone } = await chooseGoals(this.context, open, filter);
    const asked = sortedSet([...chosen.map(({ id }) => id), ...leftAlone.keys()]);
    return { first, asked, leftAlone: new Map([...excluded, ...leftAlone]) };
  }

  survey(): Promise<RunSurvey> {
    const { target, claimant } = this.shared ?? {};
    const remote = target?.remote;
    return this.inTurn(async () => {
      const fresh = await target?.tip().catch((error) => {
        if (!this.tip) throw error;
        this.context.ws.system.warn(error.message);
      });
      const tip = fresh ?? this.tip ?? "";
      const [work, own] = await Promise.all([
        target ? listParked(this.context.ws.root, remote?.name, tip) : [],
        this.ownGoals(),
        target && this.readAt(tip),
      ]);
      // A person may have replied in this clone only.
      const replied = remote
        ? (await listParked(this.context.ws.root, undefined, tip)).filter((it) => it.replies.length)
        : [];
      const parked = new Map([...work, ...replied].map((it) => [it.goalID, it]));
      const goals = sortedBy(
        [...own.map((it) => this.believed(it, parked)), ...this.committed.values()],
        ({ id }) => id,
      );
      const claims = remote ? await listClaims(remote, claimant) : [];
      const found = await survey(
        this.context,
        { goals, broken: [] },
        new Map(claims.map((it) => [it.goalID, it])),
      );
      const { standings } = found;
      const ready = [];
      for (const goal of standings.inOrder(
        goals.filter((it) => it.outcome === "open" && !standings.obstacle(it)),
      )) {
        if (await this.mayRun(goal, parked.get(goal.id))) ready.push(goal.id);
      }
      return { ...found, tip, isStale: !fresh, parked, ready, goal: (id) => standings.waits.goals.get(id) };
    });
  }

  /** The goals whose folders differ between two commits. */
  async changed(from: string, to: string): Promise<string[]> {
    return this.goalsOf(await this.git(["diff-tree", "-r", "--name-only", "--relative", from, to]));
  }

  /** The goals whose folders in the user's tree are not as they were committed. */
  async uncommitted(): Promise<string[]> {
    const lists = [
      ["diff", "--name-only", "--no-renames", "--relative", "HEAD"],
      ["ls-files", "--others", "--exclude-standard"],
    ];
    return this.goalsOf((await Promise.all(lists.map((args) => this.git(args)))).flat());
  }

  /** The commit of each goal that landed in a range of commits. */
  async landed(range: string): Promise<Map<string, string>> {
    const format = "--format=%H %(trailers:key=Goal,valueonly,separator=%x20)";
    const flags = ["--no-show-signature", "--grep=^Goal: ", format];
    const lines = await writeGit(this.context.ws.root, ["log", ...flags, range, "--"]);
    return new Map([...lines.matchAll(/^(\w+) (\S+)/gm)].map(([, commit, id]) => [id, commit]));
  }

  /** One goal's folder at a commit, or all of them. */
  open(commit: string, id?: string) {
    return openRevision(this.context.ws, commit, this.root, id);
  }

  async read({ goal, tip }: RunSurvey, id: string): Promise<GoalRecord> {
    return (goal(id)?.scope === "project" ? await this.open(tip, id) : this.context.goals).read(id);
  }

  async summaryAt(commit: string, id: string): Promise<GoalSummary | undefined> {
    return (await (await this.open(commit, id)).list()).goals[0];
  }

  /** Treats an "achieved" workspace goal as still open if its work has not landed or its record was forged. */
  private believed(goal: GoalSummary, parked: ReadonlyMap<string, Parked>): GoalSummary {
    const branch = parked.get(goal.id)?.branch;
    if (goal.outcome !== "achieved" || !(branch || this.doubted.has(goal.id))) return goal;
    const cause = branch ? `its work on ${branch} has not landed` : "its record was forged";
    return { ...goal, outcome: "open", execution: "waiting", cause };
  }

  private async mayRun(goal: GoalSummary, work?: Parked): Promise<boolean> {
    if (work && awaitsPerson(work, goal)) return false;
    return goal.execution === "active"
      || await stalledRun({ ...this.context, id: goal.id }).then(Boolean, () => false);
  }

  private git([command, ...args]: string[]): Promise<string[]> {
    return gitList(this.context.ws.root, ["--literal-pathspecs", command, "-z", ...args, "--", this.root]);
  }

  private goalsOf(files: readonly string[]): string[] {
    return sortedSet(
      files.flatMap((file) => /^([^/]+)\//.exec(path.relative(`/${this.root}`, `/${file}`))?.[1] ?? []),
    );
  }

  /** The goals that are not read from the target. The first call also recovers any that are damaged. */
  private async ownGoals(): Promise<GoalSummary[]> {
    const { context, shared } = this;
    const { goals, home } = context;
    const only = shared && home.names("goals").filter((id) => goals.address(id).startsWith(WORKSPACE_ROOT));
    if (shared && (!shared.withWorkspaceGoals || only!.length === 0)) return [];
    for (const broken of this.isMended ? [] : (await goals.list({ only, checked: true })).broken) {
      const isMended = DAMAGE.includes(broken.code)
        && await readMending(goalAt(context, goals.folder(broken.goalID))).catch(() => undefined);
      if (!isMended) warnOfBroken(context, [broken]);
    }
    this.isMended = true;
    return (await goals.list({ only })).goals;
  }

  private async readAt(tip: string): Promise<void> {
    if (tip === this.tip) return;
    const changed = this.tip && await this.changed(this.tip, tip);
    const some = changed && changed.length <= FEW ? changed : undefined;
    for (const id of some ?? [...this.committed.keys()]) this.committed.delete(id);
    await Promise.all((some ?? [undefined]).map(async (id) => {
      const { goals, broken } = await (await this.open(tip, id)).list();
      if (!this.tip) warnOfBroken(this.context, broken);
      for (const goal of goals) this.committed.set(goal.id, goal);
    }));
    this.tip = tip;
  }
}
