// Where goals stand in this worktree: their records, with what the home knows.
import type { Claim } from "../../gen/types.ts";
import { type Facts, Standings } from "../model/backlog/state.ts";
import { readRegressions } from "../stores/home/findings.ts";
import type { Backlog, ListOptions } from "../stores/store.ts";
import { liveClaims } from "./claims.ts";
import type { Context } from "./context.ts";

/** A claim in this repository, or in another clone. */
export type AnyClaim = Pick<Claim, "by" | "since" | "run"> & Partial<Claim>;

export interface Survey extends Backlog {
  claims: ReadonlyMap<string, AnyClaim>;
  facts: Facts;
  standings: Standings;
}

/** Judges the goals that are given, which need not be the store's own. `elsewhere` are other clones' claims. */
export async function survey(
  context: Context,
  { goals, broken }: Backlog,
  elsewhere: ReadonlyMap<string, AnyClaim> = new Map(),
): Promise<Survey> {
  const { home, goals: store } = context;
  const claims = new Map([...elsewhere, ...await liveClaims(context)]);
  const regressed = readRegressions(home).map(({ key, cause }) => [key.split("@")[0], cause, key] as const)
    .filter(([id, , key]) => store.key(id) === key).map(([id, cause]) => [id, cause] as const);
  const wanting = goals.filter(({ needsApproval, outcome }) => needsApproval && outcome === "open");
  const facts: Facts = {
    claims,
    regressed: new Map(regressed),
    awaitingApproval: wanting.length > 0
      ? await (await import("./approval-state.ts")).awaitingApproval(context, wanting)
      : undefined,
    broken: new Set(broken.map(({ goalID }) => goalID)),
  };
  return { goals, broken, claims, facts, standings: new Standings(goals, facts) };
}

export async function readStandings(context: Context, options?: ListOptions): Promise<Survey> {
  return survey(context, await context.goals.list(options));
}
