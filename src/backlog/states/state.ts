// The one rule for where a goal stands. Every view asks it, so all of them agree.
import type { Claim, State } from "../../../gen/types.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { DEFAULT_PRIORITY } from "../../record/format/tags.ts";
import { listSome, plural } from "../../system/text.ts";
import { Waits } from "./graph.ts";

/** What the home knows, by goal ID. */
export interface Facts {
  claims?: ReadonlyMap<string, Pick<Claim, "by" | "run">>;
  /** The achieved goals that no longer hold, each with the reason. */
  regressed?: ReadonlyMap<string, string>;
  /** The goals that lack nothing but an approval. */
  awaitingApproval?: ReadonlySet<string>;
  /** The goals whose records cannot be read. */
  broken?: ReadonlySet<string>;
  parked?: ReadonlyMap<string, ParkedWork>;
}

/** Work that a fleet left on a branch. */
interface ParkedWork {
  branch: string;
  /** Why it stalled, or `Proven`. */
  reason: string;
  message: string;
  question?: string;
  /** The remote that has the branch, or that the work is for. */
  remote?: string;
}

export interface Standing {
  state: State;
  /** One sentence. */
  reason: string;
}

/** Why another goal keeps an open one from being finished: an unmet prerequisite, or an open part. */
export interface Obstacle extends Standing {
  code: "prerequisites-unmet" | "parts-open";
  /** The arguments of the command that removes it, where waiting will not. */
  remedy?: string;
}

const sentence = (text: string): string => /[.!?…]$/.test(text) ? text : `${text}.`;
const SEVERITY: readonly State[] = ["blocked", "unknown", "waiting"];
const STOPPED = { paused: "Paused", waiting: "Waiting", blocked: "Blocked" };

function parkedStanding({ branch, reason, message, question }: ParkedWork): Standing {
  if (reason === "Proven") {
    return { state: "waiting", reason: `It is proven on ${branch}, which is not merged.` };
  }
  const state = reason === "ReviewNeeded" ? "waiting" : "blocked";
  return { state, reason: `Stalled: ${question ?? message} (on the branch ${branch}).` };
}

export class Standings {
  readonly waits: Waits;
  private replacedBy?: Map<string, string>;

  constructor(private readonly backlog: readonly GoalSummary[], private readonly facts: Facts = {}) {
    this.waits = new Waits(backlog);
  }

  of(goal: GoalSummary): Standing {
    const { id, outcome, execution, cause } = goal;
    const { claims, awaitingApproval, parked } = this.facts;
    if (outcome !== "open") return this.ofClosed(goal);
    if (awaitingApproval?.has(id) && execution !== "paused" && !this.obstacle(goal)) {
      return { state: "waiting", reason: "Waiting for a person to approve it." };
    }
    if (execution !== "active") {
      return { state: execution, reason: sentence(STOPPED[execution] + (cause ? `: ${cause}` : "")) };
    }
    const obstacle = this.obstacle(goal);
    if (obstacle) return { state: obstacle.state, reason: obstacle.reason };
    const claim = claims?.get(id);
    if (claim) {
      return { state: "working", reason: sentence(`${claim.run ? "Being run" : "Claimed"} by ${claim.by}`) };
    }
    const work = parked?.get(id);
    return work ? parkedStanding(work) : { state: "ready", reason: "Nothing holds it back." };
  }

  /** The goal that took this one's place. Older records say so only in the successor. */
  successor({ id, outcome, successor }: GoalSummary): string | undefined {
    if (successor || outcome !== "superseded") return successor;
    this.replacedBy ??= new Map(
      this.backlog.flatMap((goal) => (goal.replaces ?? []).map((old) => [old, goal.id])),
    );
    return this.replacedBy.get(id);
  }

  /** The end of the goal's line of successors. */
  private lastSuccessor({ id }: GoalSummary): string {
    const line = new Set([id]);
    for (const name of line) {
      const goal = this.waits.goals.get(name);
      line.add((goal && this.successor(goal)) ?? name);
    }
    return [...line].at(-1)!;
  }

  /** The worst of the goal's obstacles. */
  obstacle(goal: GoalSummary): Obstacle | undefined {
    return this.obstacles(goal)[0];
  }

  /** The goal's obstacles, worst first. They apply even if the goal is paused or claimed. */
  obstacles(goal: GoalSummary): Obstacle[] {
    const openParts = this.waits.parts(goal.id).filter(({ outcome }) => outcome === "open").map(({ id }) =>
      id
    );
    if (!goal.needs && !goal.parent && openParts.length === 0) return [];
    const prerequisites = this.waits.prerequisites(goal);
    const unmet = prerequisites.filter(({ id }) => !this.isMet(id));
    const pending = unmet.map(({ id }) => id).filter((id) => this.waits.goals.get(id)?.outcome === "open");
    const found = unmet.filter(({ id }) => !pending.includes(id)).map(({ id, of }) =>
      this.failedPrerequisite(id, of)
    );
    const cycle = this.waits.cycle(goal.id);
    if (cycle) found.unshift(this.tangle(cycle));
    if (pending.length > 0) {
      const reason = `Waiting for ${pending.length > 1 ? "the prerequisites" : "the prerequisite"} ${
        listSome(pending, 5)
      }.`;
      found.push({ code: "prerequisites-unmet", state: "waiting", reason });
    }
    if (openParts.length > 0) {
      const reason = `Waiting for ${plural(openParts.length, "open part")}: ${listSome(openParts, 5)}.`;
      found.push({ code: "parts-open", state: "waiting", reason });
    }
    return cycle ? found : found.sort((a, b) => SEVERITY.indexOf(a.state) - SEVERITY.indexOf(b.state));
  }

  /** The goals that can be started, the most urgent first, and then those that most others wait for. */
  ready(): GoalSummary[] {
    const canStart = (goal: GoalSummary) =>
      goal.outcome === "open" && goal.execution === "active"
      && (goal.needs ?? []).every((id) => this.isMet(id))
      && this.of(goal).state === "ready";
    return this.inOrder(this.backlog.filter(canStart));
  }

  /** `goals` in the order in which to take them. */
  inOrder(goals: readonly GoalSummary[]): GoalSummary[] {
    return goals.map((goal) => ({
      goal,
      priority: goal.priority ?? DEFAULT_PRIORITY,
      unblocks: this.waits.unblocks(goal.id),
    }))
      .sort((a, b) => a.priority - b.priority || b.unblocks - a.unblocks).map(({ goal }) => goal);
  }

  private isMet(id: string): boolean {
    const goal = this.waits.goals.get(id);
    return goal?.outcome === "achieved" && !goal.successor && !this.facts.regressed?.has(id);
  }

  private ofClosed(goal: GoalSummary): Standing {
    const { id, outcome, items, caveats, unapproved } = goal;
    const successor = this.successor(goal);
    if (outcome === "abandoned") return { state: outcome, reason: "It was given up." };
    if (outcome === "superseded" || successor) {
      const how = outcome === "achieved" ? "Reopened as" : "Replaced by";
      return { state: "superseded", reason: successor ? `${how} ${successor}.` : "It was replaced." };
    }
    const failure = this.facts.regressed?.get(id);
    if (failure) return { state: "regressed", reason: sentence(failure) };
    const basis = items ? "Proven when finished" : "Finished without checks";
    const doubts = unapproved
      ? `, with ${plural(unapproved, "caveat")} that nobody has approved`
      : caveats
      ? `, with ${plural(caveats, "approved caveat")}`
      : "";
    return { state: "achieved", reason: `${basis}${doubts}.` };
  }

  /** A prerequisite that no amount of waiting will meet. `of` is the goal that names it. */
  private failedPrerequisite(id: string, of: string): Obstacle {
    const goal = this.waits.goals.get(id);
    const unlink = `edit ${of} --remove-depends-on ${id}`;
    const held = (state: State, what: string, remedy?: string): Obstacle => (
      { code: "prerequisites-unmet", state, reason: `The prerequisite ${id} ${what}.`, remedy }
    );
    if (!goal) {
      return this.facts.broken?.has(id)
        ? held("unknown", "is damaged")
        : held("unknown", "is missing", unlink);
    }
    const heir = this.lastSuccessor(goal);
    if (heir !== id) {
      const canStandIn = heir !== of
        && ["open", "achieved"].includes(this.waits.goals.get(heir)?.outcome ?? "");
      return held(
        "blocked",
        `was replaced by ${heir}`,
        canStandIn ? `${unlink} --depends-on ${heir}` : unlink,
      );
    }
    return goal.outcome === "achieved"
      ? held("waiting", "has regressed")
      : held("blocked", `was ${goal.outcome}`, unlink);
  }

  private tangle(cycle: readonly string[]): Obstacle {
    const links = cycle.flatMap((id) =>
      (this.waits.goals.get(id)!.needs ?? []).map((target) => [id, target])
    );
    const [from, to] = links.find(([, target]) => cycle.includes(target)) ?? [];
    return {
      code: "prerequisites-unmet",
      state: "unknown",
      reason: `It lies on a cycle of links among ${listSome(cycle, 5)}.`,
      remedy: from ? `edit ${from} --remove-depends-on ${to}` : `edit ${cycle[0]} --clear-parent`,
    };
  }
}
