// Finding where a branch began, in the shallow and partial clones that CI makes.
import { GoalError } from "../system/errors.ts";
import { lstat } from "../system/files.ts";
import { shellWord } from "../system/text.ts";
import { commitOf } from "./commits.ts";
import { filterNames, filtersOff, git, gitList, tryGit } from "./git.ts";

const FIRST_DEPTH = 64;
const DEEPENINGS = [`--deepen=${FIRST_DEPTH}`, "--deepen=1024", "--unshallow"];

const lines = (output: string): string[] => output.split("\n").filter(Boolean);

/** A repository that fetches what it lacks, or else refuses with the command that would. */
export class Clone {
  constructor(readonly root: string, private readonly mayFetch: boolean) {}

  /** The newest commit that HEAD shares with `base`, with all its files at hand. */
  async mergeBase(base: string): Promise<string> {
    const tip = await commitOf(this.root, base) ?? await this.fetchTip(base);
    // A local branch may lag behind its upstream, whose commits are merged already.
    const upstream = await commitOf(this.root, `${base}@{upstream}`) ?? tip;
    for (const deepening of [...DEEPENINGS, undefined]) {
      const [shared] = lines(await git(this.root, ["merge-base", "HEAD", tip, upstream], { allow: [1] }));
      // In a shallow clone, a newer shared commit may lie beyond the cut-off, so find where history is cut.
      const cuts = await this.isShallow()
        ? lines(
          await git(this.root, ["rev-list", "--max-parents=0", "HEAD", tip, ...shared ? [`^${shared}`] : []]),
        )
        : [];
      if (cuts.length > 0 && deepening) {
        const remote = (await this.remotes())[0] ?? "origin";
        await this.fetch([deepening, remote, ...cuts], `the history back to "${base}"`, [
          "--unshallow",
          remote,
        ]);
      } else if (shared) return this.complete(shared);
      else break;
    }
    throw new GoalError(
      "not-found",
      `HEAD shares no history with "${base}"`,
      "Name the branch that it will merge into",
    );
  }

  /** Makes sure that a partial clone has every file of `commit`, and gives it back. */
  async complete(commit: string): Promise<string> {
    const promisors = await git(this.root, ["config", "--get-regexp", String.raw`^remote\..*\.promisor$`], {
      allow: [1],
    });
    const remote = /^remote\.(.*)\.promisor true$/m.exec(promisors)?.[1];
    if (!remote) return commit;
    // A clone without trees learns which files it lacks only in a second round.
    for (let round = 0; round < 2; round++) {
      const listed = await git(this.root, ["rev-list", "--objects", "--missing=print", "--no-walk", commit]);
      const missing = lines(listed).filter((line) => line[0] === "?").map((line) => `${line.slice(1)}\n`);
      if (missing.length === 0) break;
      const byHand = ["--refetch", "--no-filter", remote];
      await this.fetch(
        ["--filter=blob:none", "--stdin", remote],
        `the files of ${commit}`,
        byHand,
        missing.join(""),
      );
    }
    return commit;
  }

  /** The paths under `folder` at which the work tree may differ from `commit`, with those that git was told not to look at. */
  async changesSince(commit: string, folder: string): Promise<string[]> {
    const settings = filtersOff(await filterNames(this.root));
    const list = (...args: string[]) =>
      gitList(this.root, ["--literal-pathspecs", ...args, "--", folder], { settings });
    const [edited, tagged] = await Promise.all([
      list("diff-index", "-z", "--name-only", "--relative", "--ignore-submodules", commit),
      list("ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard"),
    ]);
    // `H` is an ordinary tracked file, and `S` one that a sparse checkout leaves out.
    const isUnseen = (line: string) =>
      line[0] !== "H" && (line[0] !== "S" || lstat(`${this.root}/${line.slice(2)}`));
    return [...edited, ...tagged.filter(isUnseen).map((line) => line.slice(2))];
  }

  /** The commits since `start` that `git revert` made of something in `folder`, newest first. */
  async reverts(start: string, folder: string): Promise<string[]> {
    const grep = "--grep=^This reverts commit [0-9a-f]";
    const found = [];
    for (const commit of lines(await git(this.root, ["rev-list", "--no-merges", grep, `${start}..HEAD`]))) {
      const sides = [await this.complete(`${commit}^`), await this.complete(commit)];
      if (await git(this.root, ["--literal-pathspecs", "diff-tree", "-r", ...sides, "--", folder])) {
        found.push(commit);
      }
    }
    return found;
  }

  private async isShallow(): Promise<boolean> {
    return (await git(this.root, ["rev-parse", "--is-shallow-repository"])).trim() === "true";
  }

  /** `origin` comes first. */
  private async remotes(): Promise<string[]> {
    return lines(await git(this.root, ["remote"])).sort((a, b) =>
      Number(b === "origin") - Number(a === "origin")
    );
  }

  /** `base` may be a commit's full ID, `REMOTE/BRANCH`, or a branch that only the remote has. */
  private async fetchTip(base: string): Promise<string> {
    const remotes = await this.remotes();
    const named = remotes.find((name) => base.startsWith(`${name}/`));
    const [remote, branch] = named ? [named, base.slice(named.length + 1)] : [remotes[0], base];
    const isID = /^[0-9a-f]{40,64}$/.test(base);
    const target = isID ? base : `refs/remotes/${remote}/${branch}`;
    if (remote && /^[^\s~^:?*[\\]+$/.test(branch) && !await commitOf(this.root, target)) {
      const wanted = [remote, isID ? base : `+refs/heads/${branch}:${target}`];
      await this.fetch(
        [...await this.isShallow() ? [`--depth=${FIRST_DEPTH}`] : [], ...wanted],
        `"${base}"`,
        wanted,
      );
    }
    const tip = await commitOf(this.root, target);
    if (tip) return tip;
    throw new GoalError(
      "not-found",
      `"${base}" is not a git revision`,
      "Name a branch or a commit, such as origin/main",
    );
  }

  private async fetch(args: string[], what: string, byHand: string[], input?: string): Promise<void> {
    const quietly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"];
    // Turn off negotiation, or the server would skip objects that belong to commits that we already have.
    const settings = input ? ["fetch.negotiationAlgorithm=noop"] : [];
    const result = this.mayFetch
      ? await tryGit(this.root, ["fetch", ...quietly, ...args], { input, settings })
      : undefined;
    if (result && !result.complaint) return;
    const cause = result ? `, and fetching failed: ${lines(result.complaint!)[0]}` : "";
    throw new GoalError(
      "not-found",
      `This clone lacks ${what}${cause}`,
      `Run \`git fetch ${byHand.map(shellWord).join(" ")}\``,
    );
  }
}
