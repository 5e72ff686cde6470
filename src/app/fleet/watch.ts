// What must be seen to while a goal runs: its claim on the remote, and its record in the user's own tree.
import type { Stall } from "../../model/loop/next-step.ts";
import type { HeldClaim } from "./claims.ts";
import type { Fleet } from "./fleet.ts";

const LOOK_MS = 1000;
const RENEWALS_PER_CLAIM = 3;

export const DISPLACED: Stall = {
  reason: "Displaced",
  message: "The claim on the goal expired, and another worker took it",
  hint: "If workers are often slow to renew, raise --claim-seconds",
};

/** Calls `stop` if the claim is lost, or if the user stops a project goal, whose worktree has a record of its own. */
export function watch(
  { context: { ws, goals }, claimant }: Fleet,
  id: string,
  claim: HeldClaim | undefined,
  stop: (why: Stall) => void,
): { end(): void } {
  let wasActive = false;
  async function look(): Promise<void> {
    const [own] = (await goals.list({ only: [id] })).goals;
    wasActive ||= own?.execution === "active";
    if (!wasActive || own?.scope !== "project" || own.execution === "active" || own.outcome === "achieved") {
      return;
    }
    const [reason, state] = own.outcome === "open"
      ? ["Paused", own.execution] as const
      : ["Closed", own.outcome] as const;
    stop({ reason, message: `The goal is ${state}`, hint: `See why with \`goal show ${id}\`` });
  }
  async function renew(): Promise<void> {
    await claim!.renew();
    if (claim!.lost) stop(DISPLACED);
  }
  const safely = (action: () => Promise<void>) =>
    action().catch(({ message }) => ws.system.warn(`${id}: ${message}`));
  safely(look);
  const timers = [setInterval(safely, LOOK_MS, look)];
  if (claim) timers.push(setInterval(safely, claimant.seconds * 1000 / RENEWALS_PER_CLAIM, renew));
  return { end: () => timers.forEach((timer) => clearInterval(timer)) };
}
