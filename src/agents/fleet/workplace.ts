// The folder in which one goal's agent works. Its `.git` is a repository of its own that borrows the user's objects, so
// the agent's git commands reach nothing else. We read and write its files with the user's repository and our own index.
import path from "path-browserify";
import { goalBranch } from "../../backlog/parked.ts";
import { lines } from "../../git/commits.ts";
import { gitFailure, gitList, type GitOptions, tryGit, writeGit } from "../../git/git.ts";
import { BASE_REF } from "../../git/repository.ts";
import { changesBetween, unquoted } from "../../git/trees.ts";
import { SUBMODULE } from "../../record/tree/listing.ts";
import { entriesOf, lstat, removeAll, unlessGone } from "../../system/files.ts";
import type { BranchWork } from "./branch.ts";
import type { Fleet } from "./fleet.ts";

const SPARES = ".spares";

/** What outlasts a reset of the agent's repository: its commits, stash and submodules. */
const AGENTS_OWN = ["objects", "refs", "packed-refs", "logs", "modules", "lfs"];

function put(file: string, text: string): void {
  Deno.mkdirSync(path.dirname(file), { recursive: true });
  Deno.writeTextFileSync(`${file}.new`, text);
  Deno.renameSync(`${file}.new`, file);
}

/** Moves a file or folder, in place of whatever is there. */
export function move(from: string, to: string): void {
  if (!lstat(from)) return;
  Deno.mkdirSync(path.dirname(to), { recursive: true, mode: 0o700 });
  removeAll(to);
  Deno.renameSync(from, to);
}

/** The commits in HEAD's reflog from which the files may stem. */
function visitsIn(reflog: string): string[] {
  // The agent's own commits may be gone, so each stands for the one on which it was made.
  const madeOn = new Map<string, string>();
  let visits: string[] = [];
  for (const [, from, to, what = ""] of reflog.matchAll(/^(\w+) (\w+) .*?(?:\t(.*))?$/gm)) {
    if (from === to) continue;
    // A checkout replaces the files, so earlier visits have left nothing.
    if (what.startsWith("checkout:")) visits = [];
    if (/^commit(:| \(amend)/.test(what)) madeOn.set(to, madeOn.get(from) ?? from);
    else visits.push(madeOn.get(to) ?? to);
  }
  return visits;
}

export class Workplace {
  readonly path: string;
  /** Our own files about it, outside the agent's folder. */
  readonly notes: string;
  /** Where files go that an agent wrote and no commit holds. */
  readonly kept: string;
  private readonly index: string;
  /** A hard link to the agent's reflog, which outlasts the removal of its `.git`. */
  private readonly reflog: string;

  constructor(private readonly fleet: Fleet, private readonly goalID: string) {
    this.path = `${fleet.folder}/${goalID}`;
    this.notes = `${fleet.folder}/.notes/${goalID}`;
    this.kept = `${fleet.folder}/.kept/${goalID}-${Date.now()}`;
    this.index = `${this.notes}/index`;
    this.reflog = `${this.notes}/reflog`;
  }

  /** Whether an agent may have worked here. */
  get isReady(): boolean {
    return !!lstat(`${this.notes}/ready`) && !!lstat(this.path);
  }

  markReady(): void {
    put(`${this.notes}/ready`, "");
  }

  /** The commit that the files are edits of. There is none while they are being replaced. */
  get commit(): string | undefined {
    return unlessGone(() => Deno.readTextFileSync(`${this.notes}/commit`));
  }

  /** Makes the folder. Writing every file takes longer than all else, so it starts from an earlier goal's if it can. */
  async create(tree: string): Promise<void> {
    const spares = `${this.fleet.folder}/${SPARES}`;
    // What an agent worked in is never deleted, even if our notes on it are lost.
    if (!lstat(this.notes) && lstat(this.path)) move(this.path, this.kept);
    removeAll(this.path);
    removeAll(this.notes);
    Deno.mkdirSync(this.notes, { recursive: true, mode: 0o700 });
    const isSpare = entriesOf(spares).some(({ name }) =>
      unlessGone(() => (Deno.renameSync(`${spares}/${name}`, this.path), true))
    );
    if (isSpare) Deno.renameSync(`${this.path}/.git`, this.index);
    else Deno.mkdirSync(this.path);
    await this.git(["read-tree", "--reset", "-u", tree]);
    if (isSpare) await this.git(["clean", "-qffdx"]);
  }

  /** The files as a tree, but for those that git ignores. */
  async capture(): Promise<string> {
    removeAll(`${this.index}.lock`);
    const { complaint } = await tryGit(this.path, ["add", "-A", "--ignore-errors"], this.options());
    // Git cannot add a nested repository that has no commit. `nestedWork` names it.
    const left = complaint ? await this.list("--others", "--exclude-standard") : [];
    if (complaint && (left.length === 0 || left.some((it) => !it.endsWith("/")))) {
      throw gitFailure("add", complaint);
    }
    return this.git(["write-tree"]);
  }

  /**
   * The commit that the captured `tree` is really based on. An agent may have checked out another, or only moved its
   * HEAD, so of those that it visited this is the one from which the files differ least.
   */
  async origin({ parent }: BranchWork, tree: string, tip: string): Promise<string> {
    const folder = `${this.path}/.git`;
    const logs = [this.reflog, ...lstat(folder)?.isDirectory ? [`${folder}/logs/HEAD`] : []];
    const visited = new Set(
      logs.flatMap((it) => visitsIn(unlessGone(() => Deno.readTextFileSync(it)) ?? "")),
    );
    const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(`${folder}/objects`) };
    const bases = await Promise.all(
      [...visited].map((it) => lines(this.fleet.top, ["merge-base", it, parent, tip], undefined, { env })),
    );
    const candidates = [...new Set([parent, ...bases.flat()])];
    if (candidates.length === 1) return parent;
    const distances = await Promise.all(candidates.map(async (commit) => {
      const counts = await lines(this.fleet.top, ["diff-tree", "-r", "--numstat", commit, tree]);
      return counts.flatMap((line) => line.split("\t", 2)).reduce(
        (sum, it) => sum + (Number(it) || 0),
        counts.length,
      );
    }));
    return candidates[distances.indexOf(Math.min(...distances))];
  }

  /** Turns the files from the tree `from`, which was captured, into `to`. Gives the paths that changed. */
  async replaceFiles(from: string, to: string): Promise<string[]> {
    const changes = await changesBetween(this.fleet.top, from, to);
    if (changes.length === 0) return [];
    removeAll(`${this.notes}/commit`);
    // An ignored file may lie where the target has added one.
    for (const name of changes.filter(({ before }) => !before).map((it) => unquoted(it.path))) {
      if (lstat(`${this.path}/${name}`)?.isFile) move(`${this.path}/${name}`, `${this.kept}/${name}`);
    }
    await this.git(["read-tree", "--reset", "-u", to]);
    return changes.map((it) => unquoted(it.path));
  }

  /** Notes that the files are edits of `commit`, and shows the agent's git that commit on the goal's branch. */
  settle(commit: string, { base }: BranchWork, head = commit): void {
    const { repository, target } = this.fleet;
    const folder = `${this.path}/.git`;
    if (!lstat(folder)?.isDirectory) removeAll(folder);
    for (const { name } of entriesOf(folder)) if (!AGENTS_OWN.includes(name)) removeAll(`${folder}/${name}`);
    removeAll(`${folder}/logs/HEAD`);
    put(this.reflog, "");
    Deno.mkdirSync(`${folder}/logs`, { recursive: true });
    Deno.linkSync(this.reflog, `${folder}/logs/HEAD`);
    const branch = `refs/heads/${goalBranch(this.goalID)}`;
    const files = {
      ...repository,
      [`refs/heads/${target.branch}`]: `${base}\n`,
      [`refs/remotes/${target.remote?.name ?? "origin"}/${target.branch}`]: `${base}\n`,
      [BASE_REF]: `${base}\n`,
      [branch]: `${head}\n`,
      HEAD: `ref: ${branch}\n`,
    };
    for (const [name, text] of Object.entries(files)) {
      if (name !== "packed-refs" || !lstat(`${folder}/${name}`)) put(`${folder}/${name}`, text);
    }
    // The copy keeps its time, by which git knows which entries it may trust.
    const { mtime } = lstat(this.index)!;
    Deno.copyFileSync(this.index, `${folder}/index`);
    Deno.utimeSync(`${folder}/index`, mtime!, mtime!);
    put(`${this.notes}/commit`, commit);
  }

  /** A file for `git config --global` to write to. Git reads the user's own settings through it. */
  globalSettings(): string {
    const { env } = this.fleet.context.ws.system;
    const usual = [`${env("XDG_CONFIG_HOME") ?? "~/.config"}/git/config`, "~/.gitconfig"];
    const files = env("GIT_CONFIG_GLOBAL")
      ? [path.resolve(this.fleet.top, env("GIT_CONFIG_GLOBAL")!)]
      : usual;
    put(
      `${this.notes}/gitconfig`,
      `[include]\n${files.map((it) => `path = ${JSON.stringify(it)}\n`).join("")}`,
    );
    return `${this.notes}/gitconfig`;
  }

  /** Each submodule's path and commit. */
  async submodules(): Promise<[path: string, commit: string][]> {
    if (!lstat(`${this.path}/.gitmodules`)) return [];
    return gitlinks(await this.list("--stage"));
  }

  /** The nested repositories and submodules that hold work which no commit of ours would. */
  async nestedWork(base: string): Promise<string[]> {
    const found = (await this.list("--others", "--exclude-standard")).filter((it) => it.endsWith("/"));
    for (const [name, commit] of await this.submodules()) {
      const folder = `${this.path}/${name}`;
      const [pinned] = await lines(this.fleet.top, ["rev-parse", "-q", "--verify", `${base}:${name}`]);
      const questions = [
        ["status", "--porcelain"],
        ...pinned === commit ? [] : [["rev-list", "-1", "HEAD", "--not", "--remotes"]],
      ];
      const answers = lstat(`${folder}/.git`)
        ? await Promise.all(questions.map((it) => lines(folder, it)))
        : [entriesOf(folder)];
      if (answers.some(({ length }) => length > 0)) found.push(name);
    }
    return found.map((it) => it.replace(/\/$/, ""));
  }

  /** Removes the folder. First it moves `loose` files, and whatever differs from the last save, to `kept`. Gives those. */
  async remove(loose: readonly string[] = []): Promise<string[]> {
    const listed = this.isReady
      ? [...await this.list("--modified", "--others", "--exclude-standard"), ...loose]
      : [];
    // A name that is not UTF-8 cannot be moved by itself.
    if (listed.some((it) => it.includes("\ufffd"))) {
      move(this.path, `${this.kept}/all`);
      removeAll(this.notes);
      return listed;
    }
    const unsaved = listed.map((it) => it.replace(/\/$/, "")).filter((it) => lstat(`${this.path}/${it}`));
    const hasCommits = entriesOf(`${this.path}/.git/objects`).some(({ name }) => name !== "info");
    for (const name of [...unsaved, ...hasCommits ? [".git"] : []]) {
      move(`${this.path}/${name}`, `${this.kept}/${name}`);
    }
    const isWhole = this.isReady && !lstat(`${this.path}/.gitmodules`);
    removeAll(`${this.notes}/ready`);
    if (isWhole) {
      move(this.index, `${this.path}/.git`);
      move(this.path, `${this.fleet.folder}/${SPARES}/${crypto.randomUUID()}`);
    }
    removeAll(this.path);
    removeAll(this.notes);
    return unsaved;
  }

  /** Runs the user's git on these files. */
  git(args: readonly string[], input?: string): Promise<string> {
    return writeGit(this.path, args, { ...this.options(), input });
  }

  list(...flags: string[]): Promise<string[]> {
    return gitList(this.path, ["ls-files", "-z", ...flags], this.options());
  }

  private options(): GitOptions {
    const off = [
      "core.sparseCheckout",
      "core.splitIndex",
      "core.untrackedCache",
      "core.ignoreStat",
      "core.safecrlf",
      "submodule.recurse",
    ];
    return {
      settings: [...off.map((it) => `${it}=false`), "checkout.workers=0"],
      env: { GIT_DIR: this.fleet.common, GIT_WORK_TREE: this.path, GIT_INDEX_FILE: this.index },
    };
  }
}

/** The submodules among the lines of `git ls-files --stage`. */
export function gitlinks(entries: readonly string[]): [path: string, commit: string][] {
  return entries.filter((it) => it.startsWith(SUBMODULE)).map((
    it,
  ) => [it.slice(it.indexOf("\t") + 1), it.split(" ")[1]]);
}

/** Removes the folders that were kept to start from, those of a killed fleet included. */
export async function discardSpares({ folder }: Fleet): Promise<void> {
  // One rename takes them out of every fleet's reach.
  unlessGone(() => Deno.renameSync(`${folder}/${SPARES}`, `${folder}/${SPARES}-${crypto.randomUUID()}`));
  for (const { name } of entriesOf(folder).filter((it) => it.name.startsWith(`${SPARES}-`))) {
    await Deno.remove(`${folder}/${name}`, { recursive: true }).catch(() => removeAll(`${folder}/${name}`));
  }
}
