// Each round is one file, so rounds that overlap need no lock, and those from a sandbox join the rest as they are.
import { contract } from "../../../gen/records/round.ts";
import type { Goal, Round } from "../../../gen/types.ts";
import { instantKey } from "../../system/clock.ts";
import { bestEffort } from "../../system/durable.ts";
import { type KeptRound, spentRounds } from "../format/ledger-view.ts";
import { Home } from "./home.ts";

const folderOf = (key: string): string => `rounds/${key}`;

/** The goal's rounds from every worktree, in the order in which they started. */
export function readRounds(home: Home, key: string, { metadata }: Goal): KeptRound[] {
  return home.names(folderOf(key)).flatMap((name) => {
    const path = `${folderOf(key)}/${name}`;
    const round = home.read(path, contract);
    return round?.goalCreated === metadata.creationTimestamp
      ? [{ ...round, path, here: round.worktree === home.worktree }]
      : [];
  });
}

/** The number for a round that starts now. A counter orders rounds, so that a wrong clock blocks nothing. */
export function nextRoundNumber(home: Home, key: string): number {
  return (parseInt(home.names(folderOf(key)).at(-1) ?? "0") || 0) + 1;
}

/** Stores a round, removes old ones that are no longer needed, and gives its path and the rounds that remain. */
export function keepRound(
  home: Home,
  key: string,
  goal: Goal,
  round: Round,
  number: number,
): { path: string; rounds: KeptRound[] } {
  const started = instantKey(round.startedAt).replace(/\D/g, "").slice(0, 17);
  const path = `${folderOf(key)}/${String(number).padStart(9, "0")}-${started}-${
    home.ws.system.randomHex(6)
  }.json`;
  home.write(path, { ...round, goalCreated: goal.metadata.creationTimestamp, worktree: home.worktree });
  const rounds = readRounds(home, key, goal);
  const spent = spentRounds(rounds);
  for (const old of spent) bestEffort(home.ws, () => home.remove(old.path));
  return { path, rounds: rounds.filter((it) => !spent.includes(it)) };
}

export const hasRounds = (home: Home, key: string): boolean => home.names(folderOf(key)).length > 0;

/** Changes the one of `rounds` that began in this working copy at `startedAt`, if it was kept. */
export function amendRound(
  home: Home,
  rounds: readonly KeptRound[],
  startedAt: string,
  change: (round: Round) => Round,
): void {
  const kept = rounds.findLast((round) => round.here && round.startedAt === startedAt);
  if (!kept) return;
  const { path, here: _, ...round } = kept;
  home.write(path, change(round));
}
