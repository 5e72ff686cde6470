// Who works on which goal, and which worktree made which.
import { contract } from "../../../gen/records/claim.ts";
import type { Claim } from "../../../gen/types.ts";
import { instantKey } from "../../model/base/time.ts";
import { bestEffort } from "../../system/durable.ts";
import { Home } from "./home.ts";

const SUFFIX = ".json";

/** Every claim that was not given back, by the goal's key. Some may have lapsed. */
export function readClaims(home: Home): Map<string, Claim> {
  const claims = new Map<string, Claim>();
  const latest = (claim: Claim | undefined) => claim ? instantKey(claim.renewed ?? claim.since) : "";
  // A sandbox cannot move other worktrees' `.goal/` into the home, so it reads their claims where they lie.
  for (const place of [home, ...home.unfolded]) {
    for (const name of place.names("claims")) {
      const [key, claim] = [name.slice(0, -SUFFIX.length), place.read(`claims/${name}`, contract)];
      if (claim && latest(claim) >= latest(claims.get(key))) claims.set(key, claim);
    }
  }
  return new Map([...claims].filter(([, claim]) => !claim.released));
}

export function writeClaim(home: Home, key: string, claim: Claim): void {
  home.write(`claims/${key}${SUFFIX}`, claim);
}

export function dropClaim(home: Home, key: string, claim: Claim): void {
  if (home.canShare || !home.shared) home.remove(`claims/${key}${SUFFIX}`);
  else writeClaim(home, key, { ...claim, renewed: home.ws.system.now(), released: true });
}

export function markCreatedHere(home: Home, key: string): void {
  // Outside git there is only one workspace, so nothing needs recording.
  if (home.shared) bestEffort(home.ws, () => home.writeText(`created/${home.worktree}/${key}`, ""));
}

export function createdHere(home: Home): Set<string> {
  return new Set(home.names(`created/${home.worktree}`));
}
