import { contract } from "../../../gen/records/run-state.ts";
import type { Goal, RunStatus } from "../../../gen/types.ts";
import { Home } from "./home.ts";

/** Where `goal run` stands with a goal. An older record says so itself. */
export function readRun(home: Home, key: string, { metadata, status }: Goal): RunStatus | undefined {
  const state = home.read(`run-states/${key}.json`, contract);
  return state?.goalCreated === metadata.creationTimestamp ? state.run : status.run;
}

export function writeRun(home: Home, key: string, { metadata }: Goal, run: RunStatus): void {
  home.write(`run-states/${key}.json`, { goalCreated: metadata.creationTimestamp, run });
}
