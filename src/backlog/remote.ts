// A git remote as the arbiter between clones: it holds the target branch, the claims and the parked work.
import pLimit from "p-limit";
import pRetry from "p-retry";
import path from "path-browserify";
import { targetBranch } from "../git/branch.ts";
import { commitOf } from "../git/commits.ts";
import { tryGit, writeGit } from "../git/git.ts";
import { GoalError } from "../system/errors.ts";

export const CLAIMS = "refs/claims";

/** Tries an action a few times, for failures that pass: a dropped connection, or a lock that git holds briefly. */
export const retrying = <T>(action: () => Promise<T>): Promise<T> =>
  pRetry(action, { retries: 3, minTimeout: 100, factor: 3, randomize: true });

export interface RefChange {
  ref: string;
  /** Absent to delete the ref. */
  to?: string;
  /** What the ref must be at, or "" if it must not exist. */
  from: string;
}

export class Remote {
  /** Fetches and pushes both write the tracking refs, so they take turns. */
  private readonly inTurn = pLimit(1);
  /** Where the remote's claims are fetched to. */
  readonly claimsFolder: string;

  private constructor(
    readonly root: string,
    readonly name: string,
    readonly url: string,
    readonly branch: string,
  ) {
    this.claimsFolder = `refs/goal/${name}/claims`;
  }

  static async open(root: string, name: string, branch?: string): Promise<Remote> {
    const { output: url, complaint } = await tryGit(root, ["remote", "get-url", "--", name]);
    if (complaint) {
      throw new GoalError("not-found", `There is no git remote "${name}"`, "`git remote -v` lists them");
    }
    // A folder may be named from the top of the checkout, which means nothing elsewhere.
    const whole = /^[^/]*:/.test(url) ? url : path.resolve(root, url);
    return new Remote(root, name, whole, await targetBranch(root, branch));
  }

  /** The commit that one of the remote's branches was at when it was last fetched. */
  fetched(branch: string): Promise<string | undefined> {
    return commitOf(this.root, `refs/remotes/${this.name}/${branch}`);
  }

  /** Fetches the target, the claims and the goals' branches, and gives the target's commit. */
  fetch(): Promise<string> {
    const { root, name, branch } = this;
    const args = [
      ...[
        "fetch",
        "-q",
        "--prune",
        "--no-tags",
        "--no-recurse-submodules",
        "--no-write-fetch-head",
        "--",
        name,
      ],
      ...[branch, "goal/*"].map((it) => `+refs/heads/${it}:refs/remotes/${name}/${it}`),
      `+${CLAIMS}/*:${this.claimsFolder}/*`,
    ];
    return this.inTurn(async () => {
      await retrying(() => writeGit(root, args)).catch(({ message }: GoalError) => {
        const hint = `Check that \`git fetch ${name} ${branch}\` works, with no prompt for a password`;
        throw new GoalError("git-failed", message, hint);
      });
      return (await this.fetched(branch))!;
    });
  }

  /** Changes all of the refs or none, and gives git's complaint if it was none. */
  async push(changes: readonly RefChange[]): Promise<string | undefined> {
    const args = [
      ...["push", "-q", "--atomic", "--no-follow-tags"],
      ...changes.map(({ ref, from }) => `--force-with-lease=${ref}:${from}`),
      "--",
      this.name,
      ...changes.map(({ ref, to = "" }) => `${to}:${ref}`),
    ];
    return (await this.inTurn(() => tryGit(this.root, args))).complaint;
  }
}
