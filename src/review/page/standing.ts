// Why a goal is in its state, what is being done about it, and what the reader can do.
import type { Need, RunStatus, Work } from "../../../gen/types.ts";
import { isProven } from "../../record/format/ledger-view.ts";
import { passCount } from "../../record/format/round.ts";
import { plural } from "../../system/text.ts";
import { type Content, type Markup, markup } from "../views/html.ts";
import { durationWords, spendWords } from "../views/status.ts";
import { ago, block, facts, time } from "./parts.ts";
import type { Lookup, ReportedGoal } from "./report.ts";

type Advice = readonly [words: Content, command?: string];

const REMEDIES: Record<Need["kind"], Content> = {
  question: "Settle that, and then let the work go on:",
  stall: "See what the run last tried, remove the cause, and then let the work go on:",
  approval: "Look at the work, and approve it in your own terminal:",
  regression: markup`Mend the code and run <code>goal verify --all</code>, or take the goal up again:`,
  damage: "Repair its record:",
  link: "Waiting will not help. Correct the link:",
  wait: "When that has happened, let the work go on:",
  unlanded: "Bring its work in:",
  caveat: "Read the caveats, and approve them if you accept them:",
};

export function claimWords({ worktree, since }: Work): Markup {
  const place = worktree === "." ? "in this worktree" : `in ${worktree ?? "another clone"}`;
  return markup`Started ${ago(since)}, ${place}`;
}

export function costWords({ spent }: RunStatus): string | undefined {
  return spent && `${spendWords(spent)}, ${durationWords(spent.seconds)}`;
}

export function runWords({ phase, steps, reason, waitingUntil }: RunStatus): Markup {
  const isOver = phase === "Stalled" || phase === "Converged";
  return markup`${phase}${isOver ? ` after ${plural(steps, "step")}` : steps > 0 && `, step ${steps}`}${
    reason && ` (${reason})`
  }${waitingUntil && markup`, waiting for a usage limit to end at ${time(waitingUntil)}`}`;
}

/** How the work is going, in whichever worktree it is done. */
export function activity({ run, events }: ReportedGoal): Content {
  const round = events.find((event) => event.kind === "round")?.round;
  return facts(
    round
      && markup`${passCount(round.checks)} of ${plural(round.checks.length, "check")} passed ${
        ago(round.startedAt)
      }`,
    run && run.phase !== "Stalled" && runWords(run),
    run && costWords(run),
  );
}

function adviceForReady({ ledger, words }: ReportedGoal): Advice {
  if (isProven(ledger)) {
    return ["Every check passes on this tree, so try to finish it:", `goal finish ${words}`];
  }
  if (ledger.items.some(({ state }) => state === "stale")) {
    return ["Files have changed since its checks passed, so run them again:", `goal verify ${words}`];
  }
  return ["Take it, or give this to an agent:", `goal start ${words}`];
}

/** For a goal that asks nothing of a person. */
function adviceFor(goal: ReportedGoal, lookup: Lookup): Advice {
  const { standings } = lookup.report;
  const successor = standings.successor(goal);
  if (successor) return [markup`The work goes on in ${lookup.mention(successor)}.`];
  if (goal.outcome !== "open") return ["There is nothing left to do."];
  if (goal.execution !== "active") return ["When it should go on:", `goal unpause ${goal.words}`];
  if (standings.obstacle(goal)) return ["Finish or mend the goals below that hold it back."];
  const work = lookup.work.get(goal.id);
  if (!work) return adviceForReady(goal);
  return work.run
    ? ["Let the run go on."]
    : ["Let the work go on. If it has stopped, free the goal:", `goal unclaim ${goal.words}`];
}

export function standing(goal: ReportedGoal, lookup: Lookup): Markup {
  const { standings } = lookup.report;
  const { state, reason } = standings.of(goal);
  const obstacles = goal.outcome === "open" ? standings.obstacles(goal).map((it) => it.reason) : [];
  const needs = lookup.needs.get(goal.id);
  const details = needs?.flatMap(({ kind, detail }) => detail && kind !== "caveat" ? [detail] : []) ?? [];
  const work = lookup.work.get(goal.id);
  const advice = needs?.map(({ kind, command }): Advice => [REMEDIES[kind], command])
    ?? [adviceFor(goal, lookup)];
  return markup`
    <section class="standing ${goal.unapproved && state === "achieved" ? "waiting" : state}">
      <p class="reason text">${[...new Set([reason, ...obstacles, ...details])].join(" ")}</p>
      ${work && [facts(claimWords(work)), activity(goal)]}
      ${advice.map(([words, command]) => markup`<p>${words}</p>${block(command, "command")}`)}
    </section>`;
}
