// The backlog as a fleet sees it: the project goals on the target, and this clone's workspace goals.
import path from "path-browserify";
import { byID } from "../../model/backlog/graph.ts";
import { Standings } from "../../model/backlog/state.ts";
import type { GoalSummary } from "../../model/backlog/summary.ts";
import { listSome, sortedBy, sortedSet } from "../../model/base/text.ts";
import { WORKSPACE_ROOT } from "../../model/record/layout.ts";
import { openRevision } from "../../stores/revision/store.ts";
import { warnOfBroken } from "../backlog.ts";
import type { Context } from "../context.ts";
import { wasStalled } from "../run/state.ts";
import { listGit, runGit } from "./git.ts";
import { listParked, type Parked } from "./parked.ts";
import type { Target } from "./target.ts";
import { queue } from "./waiting.ts";

export interface Survey {
  tip: string;
  /** A goal counts as achieved only once its work is on the target. */
  goals: Map<string, GoalSummary>;
  parked: Map<string, Parked>;
  /** The goals that a run could take up, best first, whoever has claimed them. */
  ready: GoalSummary[];
}

/** More changed goals than this are read faster all together. */
const FEW = 4;

/** Whether parked work waits for a person: to merge it, or to answer its question in the goal's record. */
function awaitsPerson({ reason, version }: Parked, goal: GoalSummary): boolean {
  return goal.scope === "project" && (reason === "" || (reason === "Paused" && version === goal.version));
}

/** Why a goal that was not taken up was not. */
export function obstacle({ goals, parked }: Survey, id: string): string {
  const [goal, work] = [goals.get(id), parked.get(id)];
  if (!goal) return "is missing or broken";
  if (goal.outcome !== "open") return `is ${goal.outcome}`;
  if (work?.reason === "") return `is proven on ${work.branch}, which is not merged`;
  if (work && goal.execution === "waiting" && goal.scope === "workspace" && !work.question) {
    return `waits on ${work.branch}, which has not landed`;
  }
  if (work?.question) return `asks: ${work.question}`;
  const unmet = goal.needs?.filter((need) => goals.get(need)?.outcome !== "achieved") ?? [];
  if (unmet.length > 0) return `waits for ${listSome(unmet)}`;
  if (work) return `stalled on ${work.branch}: ${work.message}`;
  return goal.execution === "active" ? "was not started" : `is ${goal.execution}`;
}

export class TargetBacklog {
  /** Goals whose records say that they are achieved, but are not to be believed. */
  readonly doubted = new Set<string>();
  private readonly inTurn = queue();
  private readonly committed = new Map<string, GoalSummary>();
  private tip?: string;

  /** The folder of the project goals, from the workspace. */
  readonly root: string;

  constructor(private readonly context: Context, private readonly target: Target) {
    this.root = path.dirname(context.goals.address("_"));
  }

  /** Looks at the target again. If a remote cannot be reached, what was last seen of it stands. */
  survey(): Promise<Survey> {
    return this.inTurn(async () => {
      const tip = await this.target.tip().catch((error) => this.tip ?? Promise.reject(error));
      const [work, own] = await Promise.all([
        listParked(this.context.ws.root, this.target.remote?.name, tip),
        this.workspaceGoals(),
        this.readAt(tip),
      ]);
      const parked = new Map(work.map((it) => [it.goalID, it]));
      const believed = (goal: GoalSummary): GoalSummary =>
        goal.outcome === "achieved" && (this.doubted.has(goal.id) || parked.has(goal.id))
          ? { ...goal, outcome: "open", execution: "waiting" }
          : goal;
      const goals = sortedBy([...own.map(believed), ...this.committed.values()], ({ id }) => id);
      const ready = [];
      const standings = new Standings(goals);
      const free = goals.filter((goal) => goal.outcome === "open" && !standings.obstacle(goal));
      for (const goal of standings.inOrder(free)) {
        if (await this.mayRun(goal, parked.get(goal.id))) ready.push(goal);
      }
      return { tip, goals: byID(goals), parked, ready };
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
    const lines = await runGit(this.context.ws.root, [
      "log",
      "--no-show-signature",
      "--grep=^Goal: ",
      format,
      range,
      "--",
    ]);
    return new Map(
      lines.split("\n").map((line) => line.split(" ")).filter(([, id]) => id).map((
        [commit, id],
      ) => [id, commit]),
    );
  }

  /** One goal's folder at a commit, or all of them. */
  open(commit: string, id?: string) {
    return openRevision(this.context.ws, commit, this.root, id);
  }

  private async mayRun(goal: GoalSummary, work?: Parked): Promise<boolean> {
    if (work && awaitsPerson(work, goal)) return false;
    return goal.execution === "active"
      || await wasStalled({ ...this.context, id: goal.id }).catch(() => false);
  }

  private git([command, ...args]: string[]): Promise<string[]> {
    return listGit(this.context.ws.root, ["--literal-pathspecs", command, "-z", ...args, "--", this.root]);
  }

  private goalsOf(files: readonly string[]): string[] {
    return sortedSet(
      files.flatMap((file) => /^([^/]+)\//.exec(path.relative(`/${this.root}`, `/${file}`))?.[1] ?? []),
    );
  }

  private async workspaceGoals(): Promise<GoalSummary[]> {
    const { goals, home } = this.context;
    if (this.target.remote) return [];
    const only = home.names("goals").filter((id) => goals.address(id).startsWith(WORKSPACE_ROOT));
    return only.length > 0 ? (await goals.list({ only })).goals : [];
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
