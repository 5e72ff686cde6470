// The backlog as a fleet sees it: the project goals on the target, and this clone's workspace goals.
import path from "path-browserify";
import { listParked, type Parked } from "../../backlog/parked.ts";
import { listClaims, type RemoteClaimant } from "../../backlog/remote-claims.ts";
import { stalledRun } from "../../backlog/run-state.ts";
import { type Survey, survey } from "../../backlog/standings.ts";
import { gitList, writeGit } from "../../git/git.ts";
import { type Context, readMending, warnOfBroken } from "../../record/context.ts";
import { WORKSPACE_ROOT } from "../../record/format/layout.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { openRevision } from "../../record/stores/revision/store.ts";
import { queue } from "../../system/clock.ts";
import { sortedBy, sortedSet } from "../../system/text.ts";
import type { Target } from "./target.ts";

/** A goal counts as achieved here only once its work is on the target. */
export interface TargetSurvey extends Survey {
  tip: string;
  /** The remote could not be reached, so this is what was last seen of it. */
  isStale: boolean;
  parked: Map<string, Parked>;
  /** The goals that a run could take up, best first, whoever has claimed them. */
  ready: string[];
  goal(id: string): GoalSummary | undefined;
}

/** If more goals than this have changed, reading the whole root at once is faster. */
const FEW = 4;

/** Whether parked work waits for a person: to merge it, or to answer its question in the goal's record. */
function awaitsPerson({ reason, version }: Parked, goal: GoalSummary): boolean {
  return goal.scope === "project" && (reason === "" || (reason === "Paused" && version === goal.version));
}

export function isHeldByRemoteRun({ claims }: TargetSurvey, id: string): boolean {
  return !!claims.get(id)?.run && !claims.get(id)!.worktree;
}

/** Why a goal was not taken up, in a sentence. */
export function whyNot(survey: TargetSurvey, id: string): string {
  const [goal, work] = [survey.goal(id), survey.parked.get(id)];
  if (!goal) return "Its record is missing or broken.";
  const { state, reason } = survey.standings.of(goal);
  if (work?.reason === "") return `It is proven on ${work.branch}, which is not merged.`;
  if (state !== "ready") return reason;
  if (!work) return "The run ended before its turn.";
  return work.question ? `It asks: ${work.question}` : `It stalled on ${work.branch}: ${work.message}.`;
}

export class TargetBacklog {
  /** Goals whose records say that they are achieved, but are not to be believed. */
  readonly doubted = new Set<string>();
  private readonly inTurn = queue();
  private readonly committed = new Map<string, GoalSummary>();
  private tip?: string;

  /** The folder of the project goals, from the workspace. */
  readonly root: string;

  constructor(
    private readonly context: Context,
    private readonly target: Target,
    private readonly claimant?: RemoteClaimant,
  ) {
    this.root = path.dirname(context.goals.address("_"));
  }

  /** Looks at the target again. */
  survey(): Promise<TargetSurvey> {
    const { remote } = this.target;
    return this.inTurn(async () => {
      const fresh = await this.target.tip().catch((error) => {
        if (!this.tip) throw error;
        this.context.ws.system.warn(error.message);
      });
      const tip = fresh ?? this.tip!;
      const [work, own] = await Promise.all([
        listParked(this.context.ws.root, remote?.name, tip),
        this.workspaceGoals(),
        this.readAt(tip),
      ]);
      const parked = new Map(work.map((it) => [it.goalID, it]));
      const goals = sortedBy(
        [...own.map((it) => this.believed(it, parked)), ...this.committed.values()],
        ({ id }) => id,
      );
      const claims = remote ? await listClaims(remote, this.claimant) : [];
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

  /** This clone's workspace goals. The first call also recovers any that are damaged. */
  private async workspaceGoals(): Promise<GoalSummary[]> {
    const { context } = this;
    const { goals, home } = context;
    const only = home.names("goals").filter((id) => goals.address(id).startsWith(WORKSPACE_ROOT));
    if (this.target.remote || only.length === 0) return [];
    for (
      const { goalID: id, ...damage } of this.tip
        ? []
        : (await goals.list({ only, checked: true })).broken
    ) {
      await readMending({ ...context, id }).catch(() => warnOfBroken(context, [{ goalID: id, ...damage }]));
    }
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
