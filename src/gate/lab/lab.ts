// The lab runs commands on other versions of the project's files. Each run sees the project as it lies, ignored files
// included, with only the differing files replaced. Nothing that it writes reaches the project, or the next run.
import path from "path-browserify";
import { changedPaths, type Listing, SUBMODULE, type Tree } from "../../record/tree/listing.ts";
import { changedSince, readTree } from "../../record/tree/tree.ts";
import { GoalError } from "../../system/errors.ts";
import { entriesOf, lstat, removeAll, withTemporaryFolder } from "../../system/files.ts";
import { tryFlock } from "../../system/locks.ts";
import { listSome } from "../../system/text.ts";
import { type CheckSettings, type CommandRun, runCommand } from "../checks/command.ts";
import { Contents, isInstalled, type Overlay } from "./contents.ts";
import { copiedView } from "./copied.ts";
import { mountedView } from "./mounted.ts";
import { commitListing } from "./snapshot.ts";
import { type Footprint, footprintOf, shell, type View } from "./view.ts";

export interface LabOptions {
  root: string;
  /** The files that runs see. Default: those of `commit`, or else today's. */
  tree?: Listing;
  /** What git shows as HEAD, unless a run says otherwise. */
  commit?: string;
  /** Where the files that are not today's are found. Default: in git. */
  contents?: Contents;
  /** The files that lie in `root`, if the caller has just read them. */
  today?: Tree;
}

export interface Scenario {
  overlay?: Overlay;
  /** What git shows as HEAD. */
  head?: string;
  /**
   * Commands that run first and may build what this one needs. How they end does not matter. If they are just what
   * last ran on the same files, they are not run again.
   */
  after?: readonly string[];
  /** How long the command took on today's code. Other code may hang, so its time is limited by that. */
  todayMs?: number;
}

const PREFIX = "goal-lab-";
const TIME_FACTOR = 5;
const LEAST_SECONDS = 20;
/** Runs are repeated if the project's files changed under them. */
const MOST_TRIES = 3;
/** Looking for such changes waits for the end, once it would add more than this share to a run. */
const MOST_LOOKING = 0.1;

/** $1 holds the list `gone` and the folder `files`, and $2 is the commit for HEAD. */
const LAY_OUT = `xargs -0 rm -rf -- <"$1/gone"
xargs -0 rmdir -p -- <"$1/emptied" 2>/dev/null || true
cp -pRP "$1/files/." .
[ -n "$2" ] || exit 0
rm -f "$(git rev-parse --git-path index.lock)"
git update-ref --no-deref HEAD "$2"
git read-tree --reset --no-recurse-submodules HEAD`;

/** Removes the labs that a kill left behind. A lab in use is locked before anything is put in it. */
async function sweep(parent: string): Promise<void> {
  for (const { name } of entriesOf(parent)) {
    const folder = `${parent}/${name}`;
    if (!name.startsWith(PREFIX) || lstat(folder)?.uid !== Deno.uid()) continue;
    const file = entriesOf(folder).length > 0 && await Deno.open(folder).catch(() => undefined);
    if (!file || !await tryFlock(file, true)) continue;
    removeAll(folder);
    file.close();
  }
}

/** The path itself, or the first file or link on the way to it, which would lead a removal elsewhere. */
function obstacleTo(root: string, file: string): string {
  const parts = file.split("/");
  const ways = parts.map((_, index) => parts.slice(0, index + 1).join("/"));
  return ways.find((way) => lstat(`${root}/${way}`)?.isDirectory === false) ?? file;
}

export class Lab {
  /** The results of some runs were given out before `confirm`. */
  isUnconfirmed = false;
  private mayMount = true;
  private folder?: { path: string; lock: Deno.FsFile };
  private view?: View;
  private footprint?: Footprint;
  private today?: Tree;
  private tree?: Listing;
  /** Which files the view was given, and what has run on them. */
  private last?: { key: string; commands: string[] };

  constructor(private readonly options: LabOptions) {}

  /** Runs `command` on the lab's tree with the scenario's overlay. Runs of one lab must not overlap. */
  async run(command: string, scenario: Scenario, settings: CheckSettings): Promise<CommandRun> {
    const { root, commit } = this.options;
    this.today ??= this.options.today ?? await readTree(root);
    this.tree ??= this.options.tree ?? (commit ? await commitListing(root, commit) : this.today.files);
    for (let tries = 1;; tries++) {
      const run = await this.runOnce(command, scenario, settings);
      this.isUnconfirmed ||= this.today.readMs! > MOST_LOOKING * run.durationMs;
      if (this.view!.hindered(run)) this.mayMount = false;
      else if (this.isUnconfirmed || await this.confirm(tries)) return run;
      this.close();
    }
  }

  /** The last run did not see the project at its own path, so it is likelier to have failed for the lab's sake. */
  get isCopy(): boolean {
    return this.view?.wrap.length === 0;
  }

  /** Whether the project's files stayed as they were under the last runs. It fails unless a new run can make up for it. */
  async confirm(tries: number): Promise<boolean> {
    const { tree, paths } = await changedSince(this.options.root, this.today!);
    if (paths.length === 0) return true;
    const needed = new Map([...this.tree!].filter(([file]) => paths.includes(file)));
    const lost = await withTemporaryFolder((folder) => this.contents.write(needed, folder));
    if (lost.length > 0 || tries === MOST_TRIES) {
      throw new GoalError("tree-unstable", `${listSome(paths)} changed meanwhile`, "Try again");
    }
    this.today = tree;
    return false;
  }

  close(): void {
    if (this.folder) removeAll(this.folder.path);
    this.folder?.lock.close();
    this.folder = this.view = this.last = undefined;
  }

  private get contents(): Contents {
    return this.options.contents ?? new Contents(this.options.root, []);
  }

  private async runOnce(command: string, scenario: Scenario, given: CheckSettings): Promise<CommandRun> {
    const { overlay = new Map(), head, after = [], todayMs = Infinity } = scenario;
    const key = JSON.stringify([head, ...[...overlay].map(([file, content]) => `${file} ${content}`).sort()]);
    const goesOn = this.last?.key === key && this.last.commands.every((it, index) => it === after[index]);
    const done = goesOn ? this.last!.commands.length : 0;
    this.last = undefined;
    const view = goesOn ? this.view! : await this.layOut(scenario);
    const settings = view.settings({ ...given, leavesNothing: true });
    for (const earlier of after.slice(done)) await runCommand(view.relocate(earlier), settings);
    const limit = Math.max(LEAST_SECONDS, Math.ceil(TIME_FACTOR * todayMs / 1000));
    const timeoutSeconds = Math.min(limit, settings.timeoutSeconds);
    const run = await runCommand(view.relocate(command), { ...settings, timeoutSeconds });
    this.last = { key, commands: [...after, command] };
    // On a full disk this throws, so that the failure is not put down to the code.
    if (run.result !== "pass") Deno.writeFileSync(`${this.folder!.path}/room`, new Uint8Array(1024 * 1024));
    return run;
  }

  private async open(): Promise<View> {
    const footprint = this.footprint ??= await footprintOf(this.options.root);
    const parent = footprint.temporary;
    await sweep(parent);
    const folder = Deno.makeTempDirSync({ dir: parent, prefix: PREFIX });
    this.folder = { path: folder, lock: Deno.openSync(folder) };
    await this.folder.lock.lock(true);
    return (this.mayMount && await mountedView(footprint, folder)) || await copiedView(footprint, folder);
  }

  /** What must be written or removed, to turn today's files into the scenario's. */
  private differences(overlay: Overlay = new Map()): Overlay {
    const [today, tree] = [this.today!.files, this.tree!];
    const paths = changedPaths({ files: today }, { files: tree });
    const differences: Overlay = new Map(
      paths.filter((it) => !isInstalled(it)).map((it) => [it, tree.get(it)]),
    );
    for (const [file, content] of overlay) differences.set(file, content);
    for (const [file, content] of differences) {
      // A submodule that was never filled here has no files in either version.
      const isUnfilled = today.get(file)?.startsWith(SUBMODULE);
      if (content && (content === today.get(file) || isUnfilled)) differences.delete(file);
    }
    return differences;
  }

  private async layOut({ overlay, head = this.options.commit }: Scenario): Promise<View> {
    const { root } = this.options;
    const view = this.view ??= await this.open();
    await view.reset();
    const differences = this.differences(overlay);
    if (differences.size === 0 && !head) return view;

    const stage = `${this.folder!.path}/stage`;
    removeAll(stage);
    await this.contents.checkOut(differences, `${stage}/files`, this.tree);
    await view.adopt(`${stage}/files`);
    const gone = [...differences.keys()].map((file) => obstacleTo(root, file));
    const emptied = [...differences].filter(([file, content]) => !content && gone.includes(file))
      .map(([file]) => path.dirname(file));
    Deno.writeTextFileSync(`${stage}/gone`, gone.join("\0"));
    Deno.writeTextFileSync(`${stage}/emptied`, emptied.join("\0"));
    for (const [file, content] of differences) {
      if (content) stamp(`${stage}/files/${file}`, `${root}/${file}`);
    }
    await shell(LAY_OUT, [stage, head ?? ""], view);
    return view;
  }
}

/** Python takes its bytecode for fresh if the source has the same size, and a time within the same second. */
function stamp(file: string, replaced: string): void {
  const second = (it: string) => Math.floor((lstat(it)?.mtime?.getTime() ?? 0) / 1000);
  const next = second(replaced) + 1;
  if (lstat(file)?.isFile && second(file) < next) Deno.utimeSync(file, next, next);
}

/** The lab's folder is made at its first run, and removed afterwards. `action` may be repeated. */
export async function withLab<T>(options: LabOptions, action: (lab: Lab) => Promise<T>): Promise<T> {
  const lab = new Lab(options);
  try {
    for (let tries = 1;; tries++) {
      const result = await action(lab);
      if (!lab.isUnconfirmed || await lab.confirm(tries)) return result;
      lab.isUnconfirmed = false;
      lab.close();
    }
  } finally {
    lab.close();
  }
}
