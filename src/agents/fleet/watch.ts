// While a goal runs, renews its remote claim and watches for the user pausing or closing it.
import type { HeldClaim } from "../../backlog/remote-claims.ts";
import type { Stall } from "../loop/next-step.ts";
import { DISPLACED, stoppedElsewhere } from "./endings.ts";
import type { Fleet } from "./fleet.ts";

const LOOK_MS = 1000;
const RENEWALS_PER_CLAIM = 3;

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
    stop(stoppedElsewhere(id, own, "in your own tree"));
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
