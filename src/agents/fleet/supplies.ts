// What a workplace needs besides the project's files: submodules, dependencies and the user's other ignored files.
// None of that lands, so this also tells what was supplied from what an agent has left among it.
import path from "path-browserify";
import { landedCommit } from "../../backlog/parked.ts";
import { isDependency, isManifest, isOutput } from "../../gate/ecosystems/files.ts";
import { Relocation } from "../../gate/lab/relocation.ts";
import { lines } from "../../git/commits.ts";
import { gitList, tryGit } from "../../git/git.ts";
import { GoalError } from "../../system/errors.ts";
import { entriesOf, lstat, removeAll, unlessGone } from "../../system/files.ts";
import { LIMITS } from "../../system/limits.ts";
import { runProcess, Tail } from "../../system/process.ts";
import { nulEnded, runProgram } from "../../system/programs.ts";
import { redact } from "../../system/secrets/leaks.ts";
import type { System } from "../../system/system.ts";
import { sortedSet, trim } from "../../system/text.ts";
import { isWithin, STATE_FOLDER } from "../../system/workspace.ts";
import type { Fleet } from "./fleet.ts";
import { gitlinks, move, type Workplace } from "./workplace.ts";

/** The variables that tell a toolchain where to look and where to install. */
const TOOLCHAIN = /PATH$|^(VIRTUAL_ENV|CONDA_PREFIX|INIT_CWD|GOBIN)$|^(UV|PIP|GEM|BUNDLE|CARGO|npm)_/;
/** What a package manager writes whenever it installs. */
const RECEIPT =
  /\/(\.package-lock\.json|\.modules\.yaml|\.yarn-(integrity|state\.yml)|RECORD|installed\.json|[^/]*\.gemspec)$/;
const COPY = ["cp", "-a", "-f", Deno.build.os === "darwin" ? "-c" : "--reflink=auto"];
const LINES_SHOWN = 10;
/** A larger build output is not kept. */
const MOST_KEPT_KB = 20 * 1024;

const holdsDependencies = (root: string, name: string) =>
  !!lstat(`${root}/${name}/pyvenv.cfg`) || (isDependency(name) && !/(^|\/)\.env[^/]*$/.test(name));

/** Whether a program makes this again by itself, so that nobody would miss it. */
function isCache(root: string, name: string): boolean {
  const hasMark = (mark: string) => lstat(`${root}/${name}/${mark}`);
  return name.split("/").some((it) =>
    it === "__pycache__" || it === STATE_FOLDER || (it[0] === "." && isOutput(it))
  )
    || (!!(hasMark("CACHEDIR.TAG") || hasMark("CMakeCache.txt")) && !holdsDependencies(root, name));
}

/** The topmost ignored files and folders, from what `git ls-files` lists. */
const IGNORED = ["--others", "--ignored", "--exclude-standard", "--directory"];

function topmost(root: string, listed: readonly string[]): string[] {
  // A folder that holds only ignored files is listed with them.
  const names = listed.filter((it, at) => !(it.endsWith("/") && listed[at + 1]?.startsWith(it)));
  return names.map((it) => it.replace(/\/$/, "")).filter((it) => !isCache(root, it));
}

/** The files under `names` that have changed since the file `mark` was written. */
async function writtenSince(root: string, names: readonly string[], mark: string): Promise<string[]> {
  const places = names.filter((it) => lstat(`${root}/${it}`)).map((it) => `./${it}`);
  if (places.length === 0) return [];
  const { stdout } = await runProgram(["find", ...places, "!", "-type", "d", "-cnewer", mark, "-print0"], {
    cwd: root,
  });
  return nulEnded(stdout).map((it) => it.slice(2)).filter((it) => !isCache(root, it));
}

/** The toolchain's variables that lead into the user's tree, as a virtualenv's do, made to lead into the workplace. */
export function toolchainIn({ top }: Fleet, workplace: string): Record<string, string> {
  const moved = (place: string) => {
    const inner = place.slice(top.length);
    return isWithin(top, place) && (isDependency(inner) || lstat(workplace + inner))
      ? workplace + inner
      : place;
  };
  return Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name, value]) => TOOLCHAIN.test(name) && value.includes(top))
      .map(([name, value]) => [name, value.split(":").map(moved).join(":")]),
  );
}

/** Checks out each submodule, from the user's copy of it if that has the commit. Gives what went wrong. */
async function fillSubmodules(user: string, place: string, wanted: [string, string][]): Promise<string[]> {
  const problems = [];
  for (const [name, commit] of wanted) {
    const [source, folder] = [`${user}/${name}`, `${place}/${name}`];
    if (!lstat(`${folder}/.git`) && lstat(`${source}/.git`)) {
      await tryGit(place, [
        "clone",
        "-q",
        "--shared",
        "--no-checkout",
        "-c",
        "remote.origin.pushurl=/dev/null",
        source,
        folder,
      ]);
    }
    if (
      lstat(`${folder}/.git`) && !(await tryGit(folder, ["checkout", "-q", "--detach", commit])).complaint
    ) {
      problems.push(
        ...await fillSubmodules(
          source,
          folder,
          gitlinks(await gitList(folder, ["ls-files", "-z", "--stage"])),
        ),
      );
      continue;
    }
    if (lstat(`${source}/.git`) && entriesOf(folder).length === 1) removeAll(`${folder}/.git`);
    // A submodule's URL may be relative to the project's.
    const [url = user] = lstat(user) ? await lines(user, ["config", "remote.origin.url"]) : [];
    const args = ["submodule", "update", "-q", "--init", "--recursive", "--", name];
    const { complaint } = await tryGit(place, args, { settings: [`remote.origin.url=${url}`] });
    if (complaint) problems.push(`Cannot fill the submodule ${name}: ${complaint.split("\n")[0]}`);
  }
  return problems;
}

export class Supplies {
  /** Lists what was supplied. Its time says when. */
  private readonly list: string;
  private readonly aside: string;
  private readonly layers: string;

  constructor(
    private readonly fleet: Fleet,
    private readonly workplace: Workplace,
    private readonly system: System,
  ) {
    this.list = `${workplace.notes}/given`;
    this.aside = `${workplace.notes}/aside`;
    this.layers = `${fleet.folder}/.installed`;
  }

  /** The ignored files and folders that the workplace was given. */
  get given(): string[] {
    return this.noted("given");
  }

  /** Whether `provide` has something to do. */
  get isStale(): boolean {
    return !!lstat(`${this.workplace.notes}/stale`);
  }

  markStale(): void {
    this.note("stale", []);
  }

  /** Supplies whatever the workplace lacks, for work that is based on `base`. */
  async provide(base: string): Promise<void> {
    const { fleet: { top, options: { setup } }, workplace } = this;
    if (!lstat(this.list)) this.note("given", []);
    await this.fillSubmodules();
    if (setup !== undefined) await this.runSetup(setup);
    else {
      const ignored = topmost(top, await gitList(top, ["ls-files", "-z", ...IGNORED]));
      // Other checkouts of the project often lie in an ignored folder.
      const others = [...await lines(top, ["worktree", "list", "--porcelain"]), `worktree ${workplace.path}`];
      const isWanted = (name: string) => !others.some((line) => isWithin(`worktree ${top}/${name}`, line));
      await this.copy(ignored.filter(isWanted));
      await this.addLayers(base);
    }
    const ignored = topmost(workplace.path, await workplace.list(...IGNORED));
    this.note("given", ignored);
    if (setup !== undefined) this.note("folders", await this.untrackedFolders());
    removeAll(`${workplace.notes}/stale`);
  }

  async fillSubmodules(): Promise<void> {
    const { fleet, workplace, system } = this;
    (await fillSubmodules(fleet.top, workplace.path, await workplace.submodules())).forEach(system.warn);
  }

  /**
   * The ignored files that were made or changed since they were supplied. Dependencies that were installed, and not
   * just edited, are given apart. `changed` are the paths that the work changes.
   */
  async strays(changed: readonly string[] = []): Promise<{ strays: string[]; installs: string[] }> {
    const { workplace, given } = this;
    const root = workplace.path;
    const ignored = topmost(root, await workplace.list(...IGNORED));
    const [dependencies, others] = [true, false].map((kind) =>
      ignored.filter((it) => holdsDependencies(root, it) === kind)
    );
    const [touched, edited] = await Promise.all([
      writtenSince(root, dependencies, this.list),
      writtenSince(root, others.filter((it) => given.includes(it)), this.list),
    ]);
    const strays = [...others.filter((it) => !given.includes(it)), ...edited];
    const wasInstalled = changed.some(isManifest) || touched.some((it) => RECEIPT.test(it));
    return wasInstalled ? { strays, installs: touched } : { strays: [...strays, ...touched], installs: [] };
  }

  /** Moves the strays out of the way, and gives them. What they had replaced is supplied by the next `provide`. */
  async setAside(changed: readonly string[]): Promise<string[]> {
    const { workplace, given, aside, fleet: { top, options: { setup } } } = this;
    const { strays, installs } = await this.strays(changed);
    this.note("installs", [...this.noted("installs"), ...installs]);
    this.note("strays", [...this.noted("strays"), ...strays]);
    for (const name of strays) {
      // If one is there already, this is only what a check has made since.
      if (lstat(`${aside}/${name}`)) removeAll(`${workplace.path}/${name}`);
      else move(`${workplace.path}/${name}`, `${aside}/${name}`);
    }
    const replaced = strays.filter((name) => given.some((it) => isWithin(it, name)));
    const isLacking = replaced.length > 0 || given.some((it) => !lstat(`${workplace.path}/${it}`));
    if (isLacking || (setup !== undefined && installs.length > 0)) this.markStale();
    if (setup === undefined) await this.copy(replaced.filter((it) => lstat(`${top}/${it}`)));
    // No commit holds an empty folder either.
    const folders = (await this.untrackedFolders()).filter((it) => !this.noted("folders").includes(it));
    if (folders.length > 0) {
      await runProgram(["find", ...folders, "-depth", "-type", "d", "-empty", "-delete"], {
        cwd: workplace.path,
      });
    }
    return strays;
  }

  private async untrackedFolders(): Promise<string[]> {
    const listed = await this.workplace.list("--others", "--exclude-standard", "--directory");
    const isPlain = (it: string) => it.endsWith("/") && !lstat(`${this.workplace.path}/${it}.git`);
    return listed.filter(isPlain).map((it) => `./${it}`);
  }

  /** Undoes `setAside`, also that of a run that was killed. */
  bringBack(): void {
    for (const name of this.noted("strays")) move(`${this.aside}/${name}`, `${this.workplace.path}/${name}`);
    removeAll(`${this.workplace.notes}/strays`);
  }

  /** The strays that someone might miss. */
  async worthKeeping(): Promise<string[]> {
    const { strays } = await this.strays();
    const isBulky = async (name: string) =>
      isOutput(name)
      && parseInt((await runProgram(["du", "-sk", `${this.workplace.path}/${name}`])).stdout) > MOST_KEPT_KB;
    const kept = [];
    for (const name of strays) if (!await isBulky(name)) kept.push(name);
    return kept;
  }

  /** Passes what a goal has installed on to the workplaces that are based on its work. */
  passOn(goalID: string, base: string): void {
    if (this.fleet.options.setup !== undefined) return;
    const layer = `${this.workplace.notes}/layer`;
    for (const name of this.noted("installs")) move(`${this.workplace.path}/${name}`, `${layer}/${name}`);
    if (lstat(layer)) this.system.say("It installed packages, which your own checkout does not have yet");
    move(layer, `${this.layers}/${Date.now()} ${goalID} ${base}`);
  }

  private noted(list: string): string[] {
    return unlessGone(() => Deno.readTextFileSync(`${this.workplace.notes}/${list}`))?.split("\0").filter(
      Boolean,
    ) ?? [];
  }

  private note(list: string, names: readonly string[]): void {
    Deno.writeTextFileSync(`${this.workplace.notes}/${list}`, sortedSet(names).join("\0"));
  }

  /** Adds what landed goals have installed, unless the user has installed since. */
  private async addLayers(tip: string): Promise<void> {
    const { fleet: { top, folder }, workplace } = this;
    for (const name of entriesOf(this.layers).map((it) => it.name).sort()) {
      const [layer, [, goalID, base]] = [`${this.layers}/${name}`, name.split(" ")];
      const mark = `${workplace.notes}/has ${name}`;
      if (lstat(mark) || !await landedCommit(top, goalID, tip, `^${base}`)) continue;
      const tops = entriesOf(layer).map((it) => it.name);
      if ((await writtenSince(top, tops, layer)).some((it) => RECEIPT.test(it))) removeAll(layer);
      else {
        await this.copyInto(workplace.path, layer, tops);
        await this.repoint(`${folder}/${goalID}`, tops);
        Deno.writeTextFileSync(mark, "");
      }
    }
  }

  /** Real copies, so that nothing which an agent installs or edits reaches the user's. */
  private async copy(names: readonly string[]): Promise<void> {
    const { fleet: { top }, workplace } = this;
    const lacking = names.filter((it) => !lstat(`${workplace.path}/${it}`));
    if (lacking.length === 0) return;
    // What only the user's uncommitted rules ignore would be committed from here.
    const asked = lacking.map((it) => `./${it}${lstat(`${top}/${it}`)?.isDirectory ? "/" : ""}\0`).join("");
    const answer = await workplace.git(["check-ignore", "-z", "--stdin"], asked).catch(() => "");
    const ignored = nulEnded(answer).map((it) => it.replace(/^\.\/|\/$/g, ""));
    for (const [folder, group] of Map.groupBy(ignored, path.dirname)) {
      Deno.mkdirSync(`${workplace.path}/${folder}`, { recursive: true });
      await this.copyInto(`${workplace.path}/${folder}`, top, group);
    }
    await this.repoint(top, ignored);
  }

  /** What the user cannot read, such as a container's data, no check of theirs can read either. */
  private async copyInto(folder: string, from: string, names: readonly string[]): Promise<void> {
    const argv = [...COPY, ...names.map((it) => `./${it}`), folder];
    const { stderr } = await runProgram(argv, { cwd: from, env: { LC_ALL: "C" } });
    const error = stderr.split("\n").find((it) => it && !/No such file|Permission denied|socket/.test(it));
    if (!error) return;
    const hint = "Check the free space, or install what is needed with --setup";
    throw new GoalError("io-error", `Cannot copy the ignored files: ${error}`, hint);
  }

  /** Points copied links, scripts and settings that name the folder `from` at the workplace. */
  private async repoint(from: string, names: readonly string[]): Promise<void> {
    const root = this.workplace.path;
    if (names.length === 0) return;
    const relocation = new Relocation(new Map([[from, root]]));
    const found = await relocation.find(names.map((it) => `${root}/${it}`));
    for (const link of found.filter((it) => lstat(it)?.isSymlink)) {
      const target = path.resolve(from + path.dirname(link).slice(root.length), Deno.readLinkSync(link));
      if (isWithin(from, target)) continue;
      Deno.removeSync(link);
      Deno.symlinkSync(target, link);
    }
    relocation.rewrite(found);
  }

  private async runSetup(setup: string): Promise<void> {
    const { fleet, workplace, system } = this;
    system.progress(`$ ${setup}`);
    const output = new Tail(LIMITS.excerptBytes);
    const signal = system.interruption();
    const { code } = await runProcess({
      argv: ["sh", "-ec", setup],
      cwd: system.cwd,
      env: { ...system.overrides, ...toolchainIn(fleet, workplace.path) },
      timeoutMs: fleet.options.stepTimeout * 1000,
      signal,
      onOutput: (chunk) => output.add(chunk),
    });
    if (signal.aborted) throw new GoalError("interrupted", "The run was interrupted", "Run again to resume");
    if (code === 0) return;
    const lastWords = trim(await redact(output.text(), workplace.path)).split("\n").slice(-LINES_SHOWN).join(
      "\n",
    );
    throw new GoalError(
      "run-stalled",
      `The setup command exited with status ${code}${lastWords && `: ${lastWords}`}`,
      "Correct the command, which runs in a fresh checkout, then run again",
    );
  }
}
