// A claim on a remote is a ref to a commit that names its holder and its expiry. The expiry only decides when another
// worker may take over. Safety rests on the ref alone: whoever no longer holds it cannot push.
import pLimit from "p-limit";
import { commitMessage, goalRefs, makeCommit, refEnding } from "../git/commits.ts";
import { writeGit } from "../git/git.ts";
import type { Context } from "../record/context.ts";
import { PROJECT_ROOT } from "../record/format/layout.ts";
import type { GoalSummary } from "../record/format/summary.ts";
import { openRevision } from "../record/stores/revision/store.ts";
import { formatTime } from "../system/clock.ts";
import { sha256Hex } from "../system/digest.ts";
import { GoalError } from "../system/errors.ts";
import { CLAIMS, type RefChange, Remote, retrying } from "./remote.ts";

export interface RemoteClaim {
  goalID: string;
  by: string;
  since: string;
  expires: string;
  /** Held by a run, which will land the goal or let it go without anyone's help. */
  run: boolean;
}

export interface RemoteClaimant {
  by: string;
  seconds: number;
  run: boolean;
  /** Whoever has the same key takes the claim over at once. Default: this clone and `by`. */
  key?: string;
}

interface StoredClaim extends RemoteClaim {
  commit: string;
  key?: string;
}

const claimRef = (goalID: string) => `${CLAIMS}/${refEnding(goalID)}`;
const isLive = ({ expires }: RemoteClaim) => Date.parse(expires) > Date.now();

async function storedClaims(remote: Remote): Promise<StoredClaim[]> {
  return (await goalRefs(remote.root, remote.claimsFolder)).map(({ goalID, commit, time, trailers }) => ({
    goalID,
    by: trailers.By ?? "unknown",
    since: trailers.Since ?? time,
    expires: trailers.Expires ?? time,
    run: trailers.Kind === "run",
    key: trailers.Key,
    commit,
  }));
}

async function storedClaim(remote: Remote, goalID: string): Promise<StoredClaim | undefined> {
  return (await storedClaims(remote)).find((claim) => claim.goalID === goalID);
}

function claimKey(remote: Remote, { key, by }: RemoteClaimant): string {
  return key ?? sha256Hex(`${Deno.hostname()}\0${remote.root}\0${by}`).slice(0, 16);
}

/** The claims that had not expired at the last fetch, but for those that `claimant` may take over. */
export async function listClaims(remote: Remote, claimant?: RemoteClaimant): Promise<RemoteClaim[]> {
  return (await storedClaims(remote))
    .filter((claim) => isLive(claim) && !(claimant && claim.key === claimKey(remote, claimant)))
    .map(({ goalID, by, since, expires, run }) => ({ goalID, by, since, expires, run }));
}

export class HeldClaim {
  /** A renewal changes the commit that any other push must name, so they take turns. */
  private readonly inTurn = pLimit(1);
  private readonly since = formatTime(new Date());
  private state: "held" | "lost" | "released" = "held";

  constructor(
    private readonly remote: Remote,
    private readonly goalID: string,
    private readonly claimant: RemoteClaimant,
    private commit: string,
  ) {}

  get lost(): boolean {
    return this.state === "lost";
  }

  /** Moves the expiry on. Gives false if the claim is no longer ours. */
  renew(): Promise<boolean> {
    const { remote, claimant: { by, seconds, run } } = this;
    return this.inTurn(async () => {
      if (this.state !== "held") return false;
      const message = commitMessage(`Claim ${this.goalID}`, {
        By: by,
        Since: this.since,
        Expires: formatTime(new Date(Date.now() + seconds * 1000)),
        Kind: run ? "run" : "start",
        Key: claimKey(remote, this.claimant),
        // Two workers that pushed the very same commit would both be told that they had succeeded.
        Nonce: crypto.randomUUID(),
      });
      const next = await makeCommit(remote.root, await writeGit(remote.root, ["mktree"]), message);
      return retrying(async () => {
        const complaint = await remote.push([{ ref: claimRef(this.goalID), from: this.commit, to: next }]);
        const found = complaint ? await this.onRemote() : next;
        if (found === this.commit) throw refused(remote, complaint!);
        if (found === next) this.commit = next;
        else this.state = "lost";
        return !this.lost;
      });
    });
  }

  /** Gives the claim up, in one push with `changes`. If that fails, it fetches, and gives git's complaint. */
  release(changes: readonly RefChange[] = []): Promise<string | undefined> {
    return this.inTurn(async () => {
      if (this.state !== "held") return "the claim is no longer held";
      const complaint = await this.remote.push(
        [...changes, { ref: claimRef(this.goalID), from: this.commit }],
      );
      if (!complaint) this.state = "released";
      else if (await this.onRemote() !== this.commit) this.state = "lost";
      return complaint;
    });
  }

  private async onRemote(): Promise<string> {
    await this.remote.fetch();
    return (await storedClaim(this.remote, this.goalID))?.commit ?? "";
  }
}

function refused({ name }: Remote, complaint: string): GoalError {
  return new GoalError(
    "git-failed",
    `"${name}" refused a claim: ${complaint}`,
    `Check that you may push to ${CLAIMS}/ there`,
  );
}

/** Claims a goal, unless someone else held it at the last fetch or has taken it since. */
export async function takeClaim(
  remote: Remote,
  goalID: string,
  claimant: RemoteClaimant,
): Promise<HeldClaim | undefined> {
  const old = await storedClaim(remote, goalID);
  if (old && isLive(old) && old.key !== claimKey(remote, claimant)) return undefined;
  const claim = new HeldClaim(remote, goalID, claimant, old?.commit ?? "");
  return await claim.renew() ? claim : undefined;
}

/** Removes the claim that the last fetch saw, whoever holds it. Gives false if there was none. */
export async function releaseClaim(remote: Remote, goalID: string): Promise<boolean> {
  const claim = await storedClaim(remote, goalID);
  const complaint = claim && await remote.push([{ ref: claimRef(goalID), from: claim.commit }]);
  if (complaint) throw refused(remote, complaint);
  return !!claim;
}

// What a remote says of a backlog that several clones share.

export interface SharedBacklog {
  remote: Remote;
  /** The commit of the shared branch. */
  commit: string;
  claims: RemoteClaim[];
  /** The project goals as they are there. */
  goals: GoalSummary[];
  closed: Set<string>;
}

/** Fetches once. */
export async function openShared({ ws }: Context, name: string): Promise<SharedBacklog> {
  const remote = await Remote.open(ws.root, name);
  const commit = await remote.fetch();
  const { goals } = await (await openRevision(ws, commit, PROJECT_ROOT)).list();
  const closed = new Set(goals.filter(({ outcome }) => outcome !== "open").map(({ id }) => id));
  return { remote, commit, claims: await listClaims(remote), goals, closed };
}
