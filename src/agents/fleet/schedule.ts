// The one scheduler: it keeps workers on the ready goals until nothing more can be done.
import type { RunResult, RunResults } from "../../../gen/types.ts";
import { sleep } from "../../system/clock.ts";
import type { Observer } from "../../system/system.ts";
import type { Supervisor } from "../run/supervisor.ts";
import { type Agenda, type RunSurvey, whyNot } from "./backlog.ts";
import type { Board } from "./board.ts";

/** Where goals are worked on: in the user's tree, in workplaces, or in a cluster. */
export interface Workers {
  jobs: number;
  board?: Board;
  /** The longest wait between two looks at goals that other machines hold. */
  longestWaitSeconds?: number;
  survey(): Promise<RunSurvey>;
  /** Whether a goal gets its turn now, although it is not ready or is claimed. */
  isDue(id: string, survey: RunSurvey): boolean;
  /** Gives the goal's result, or why it cannot have one, or nothing if it should wait for another turn. */
  work(id: string, turn: TurnTerms): Promise<RunResult | string | undefined>;
  /** Whether a result means that no further goal should start. */
  endsRun?(result: RunResult): boolean;
}

export interface TurnTerms {
  /** From 1. No two goals that are at work have the same. */
  slot: number;
  /** No goal waits for a turn after this one. */
  isLast: boolean;
  /** Whether the goal is still ready in a later survey. */
  isReady(survey: RunSurvey): boolean;
}

const FIRST_WAIT_SECONDS = 0.25;
const LONGEST_WAIT_SECONDS = 15;

/** Gives a function that says how long to wait before looking again: longer and longer while `seen` stays the same. */
export function patience(longestSeconds = Infinity): (seen: string) => number {
  let [last, seconds] = ["", 0];
  return (seen) => {
    seconds = seen === last
      ? Math.min(1.5 * seconds, longestSeconds, LONGEST_WAIT_SECONDS)
      : FIRST_WAIT_SECONDS;
    last = seen;
    return seconds;
  };
}

/** A cap stops the run only once a goal has reported it, so that the results say why. */
export const reportsCap = (supervisor: Supervisor, { reason }: RunResult): boolean =>
  reason === "BudgetExhausted" && !!supervisor.exhausted();

/** Goals that are made while it runs are left alone. */
export async function schedule(observer: Observer, workers: Workers, agenda: Agenda): Promise<RunResults> {
  const { first, asked } = agenda;
  const leftAlone = new Map(agenda.leftAlone);
  const waiting = new Set(asked.filter((id) => !leftAlone.has(id)));
  const results = new Map<string, RunResult>();
  const slots = new Map<number, Promise<void>>();
  const failures: unknown[] = [];
  let hasNews = false;
  let isOver = false;

  /** Not if another worker has parked the goal since we began, so that workers do not all retry it. */
  function isReady(id: string, { ready, parked }: RunSurvey): boolean {
    const work = parked.get(id);
    return ready.includes(id)
      && (!work || work.reason === "Interrupted" || work.commit === first.parked.get(id)?.commit);
  }

  async function take(id: string, slot: number): Promise<void> {
    waiting.delete(id);
    const terms = { slot, isLast: waiting.size === 0, isReady: (survey: RunSurvey) => isReady(id, survey) };
    const result = await workers.work(id, terms).catch((error) => void failures.push(error));
    slots.delete(slot);
    hasNews = true;
    if (typeof result === "string") return void leftAlone.set(id, result);
    if (result) results.set(id, result);
    if (!result || result.reason === "Displaced") waiting.add(id);
    isOver ||= !!result && !!workers.endsRun?.(result);
  }

  const waitFor = patience(workers.longestWaitSeconds);
  let survey = first;
  for (;; survey = await workers.survey()) {
    const open = isOver || observer.interruption().aborted ? [] : [...waiting];
    const due = open.filter((id) => workers.isDue(id, survey));
    const ready = survey.ready.filter((id) => open.includes(id) && !due.includes(id) && isReady(id, survey));
    for (const id of [...due, ...ready.filter((it) => !survey.claims.has(it))].slice(
      0,
      workers.jobs - slots.size,
    )) {
      let slot = 1;
      while (slots.has(slot)) slot++;
      slots.set(slot, take(id, slot));
    }
    // Another machine's run may die, or land what other goals wait for.
    const isElsewhere = (id: string) => survey.claims.get(id)?.run && !survey.claims.get(id)!.worktree;
    const mustLookAgain = slots.size < workers.jobs && ready.some(isElsewhere);
    if (slots.size === 0 && !mustLookAgain && !hasNews) break;
    workers.board?.setHeading(`${slots.size} running, ${results.size} ended, ${waiting.size} waiting`);

    const woken = new AbortController();
    const signal = AbortSignal.any([woken.signal, observer.interruption()]);
    const timer = mustLookAgain ? [sleep(waitFor(survey.tip), signal)] : [];
    if (!hasNews) await Promise.race([...slots.values(), ...timer]);
    woken.abort();
    hasNews = false;
    if (failures.length > 0) throw failures[0];
  }

  const isOthersWork = (id: string) => waiting.has(id) && survey.goal(id)?.outcome === "achieved";
  const skipped = asked.filter((id) => !results.has(id) && !isOthersWork(id));
  return {
    goals: [...results.values()].filter(({ goalID }) => !isOthersWork(goalID)),
    skipped,
    whySkipped: Object.fromEntries(skipped.map((id) => [id, leftAlone.get(id) ?? whyNot(survey, id)])),
  };
}
