// How often the stop hook has held each session.
import { contract } from "../../../gen/records/stop-count.ts";
import type { StopCount } from "../../../gen/types.ts";
import { Home } from "./home.ts";

const nameOf = (sessionId: string): string => `stops/${sessionId}.json`;

export function readStopCount(home: Home, sessionId: string): StopCount | undefined {
  return home.read(nameOf(sessionId), contract);
}

export function writeStopCount(home: Home, sessionId: string, count: StopCount): void {
  home.write(nameOf(sessionId), count);
}

export function resetStopCount(home: Home, sessionId: string): void {
  // A sandbox cannot remove the home's count, but it can hide it behind one that is not valid.
  if (home.find(nameOf(sessionId)).length > 0) home.write(nameOf(sessionId), {});
}
