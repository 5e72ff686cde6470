import { contract } from "../../../gen/records/run-state.ts";
import type { Goal, RunStatus } from "../../../gen/types.ts";
import { Home } from "./home.ts";

/** The state of `goal run` for a goal: from the home, or else from the status of an older record. */
export function readRun(home: Home, key: string, { metadata, status }: Goal): RunStatus | undefined {
  const state = home.read(`run-states/${key}.json`, contract);
  return state?.goalCreated === metadata.creationTimestamp ? state.run : status.run;
}

export function writeRun(home: Home, key: string, { metadata }: Goal, run: RunStatus): void {
  home.write(`run-states/${key}.json`, { goalCreated: metadata.creationTimestamp, run });
}
