// What `verify --all` last found in each worktree.
import { contract } from "../../../gen/records/rechecks.ts";
import type { Rechecks } from "../../../gen/types.ts";
import type { Home } from "./home.ts";

const rechecksOf = (home: Home): string => `rechecks/${home.worktree}.json`;

/** The achieved goals that failed their latest recheck in this worktree. */
export function readRegressions(home: Home): Rechecks["regressed"] {
  return home.read(rechecksOf(home), contract)?.regressed ?? [];
}

export function writeRegressions(home: Home, regressed: Rechecks["regressed"]): void {
  home.write(rechecksOf(home), { regressed });
}
