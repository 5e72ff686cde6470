// What this machine has found about goals, beyond their rounds.
import { contract as requestContract } from "../../../gen/records/approval-request.ts";
import { contract as rechecksContract } from "../../../gen/records/rechecks.ts";
import type { Rechecks } from "../../../gen/types.ts";
import { Home } from "./home.ts";

const rechecksOf = (home: Home): string => `rechecks/${home.worktree}.json`;

/** The achieved goals that failed their latest recheck in this worktree. */
export function readRegressions(home: Home): Rechecks["regressed"] {
  return home.read(rechecksOf(home), rechecksContract)?.regressed ?? [];
}

export function writeRegressions(home: Home, regressed: Rechecks["regressed"]): void {
  home.write(rechecksOf(home), { regressed });
}

/** When `finish` was last refused for want of an approval. */
export function approvalRequestedAt(home: Home, key: string): string | undefined {
  return home.read(`approval-requests/${key}.json`, requestContract)?.at;
}

export function requestApproval(home: Home, key: string): void {
  home.write(`approval-requests/${key}.json`, { at: home.ws.system.now() });
}
