// A goal's own work: how today's files differ from the start, other branches' commits aside.
import type { Settings, Start } from "../../../gen/types.ts";
import { commitOf } from "../../git/commits.ts";
import { gitList, isGitTree } from "../../git/git.ts";
import type { Context, GoalHandle } from "../../record/context.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { NO_SETTINGS, parseSettings, readSettings, SETTINGS_FILE } from "../../record/settings.ts";
import { changedPaths, type Listing, SYMLINK, type Tree, withEntries } from "../../record/tree/listing.ts";
import { entriesOf, isOwnOutput, lstat, startOf, unlessGone } from "../../system/files.ts";
import { decode, listSome } from "../../system/text.ts";
import { isWithin, type Workspace } from "../../system/workspace.ts";
import { mayJudge, mixedFormat, roleOf } from "../ecosystems/files.ts";
import { changesSince } from "../lab/changes.ts";
import { Contents } from "../lab/contents.ts";
import { listingOf } from "../lab/snapshot.ts";
import { type Change, type ClassifiedChange, classifyChanges } from "../verdict/versions.ts";
import { abandonedStart, withTestsOf } from "./others.ts";
import { readStartOf, snapshotAt } from "./start.ts";
import { blobFolders } from "./stored-starts.ts";
import { withUpstream } from "./upstream.ts";

function targetOf(ws: Workspace, path: string): string {
  return unlessGone(() => ws.relative(Deno.realPathSync(`${ws.root}/${path}`))) ?? path;
}

/** The files at a start, as they were and with what other branches have brought since. */
async function listingsAt(
  { ws: { root }, home }: Context,
  { snapshot: { commit, files }, worktree, branch, exact }: Start,
  today: Tree,
  contents: Contents,
): Promise<{ original: Listing; updated: Listing }> {
  // What was uncommitted in another working copy need not be here.
  const here = files.filter(({ path }) => worktree === home.worktree || today.files.has(path));
  const original = await listingOf(root, { commit, files: here });
  return {
    original,
    updated: commit && !exact ? await withUpstream(root, original, { commit, branch }, contents) : original,
  };
}

/** The runner settings that were written since `at`, and that git ignores. */
async function hiddenSettings(root: string, at: string): Promise<string[]> {
  const ignored = await isGitTree(root)
    ? await gitList(root, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
    : [];
  const isNew = (path: string) => {
    const info = lstat(`${root}/${path}`);
    // The time of modification can be set back, and the time of change is known only to the second.
    return !!info?.isFile && Math.max(Number(info.mtime), Number(info.ctime ?? 0)) > Date.parse(at);
  };
  return ignored.flatMap((it) =>
    /^\..*\/$/.test(it) ? entriesOf(`${root}/${it}`).map(({ name }) => it + name) : it
  )
    .filter((path) => roleOf(path) === "setting" && isNew(path));
}

/** The text of the project's scripts and runner settings, which may name files that judge the work. */
function scriptsIn(root: string, today: Tree): string {
  return [...today.files.keys()].filter((path) => !path.includes("/") && mayJudge(path)).map((path) => {
    const text = startOf(`${root}/${path}`, 65536);
    return roleOf(path) === "setting" ? text : mixedFormat(path)?.tests(text);
  }).join("\n");
}

function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => made ??= make();
}

export class OwnWork {
  private constructor(
    readonly context: Context,
    readonly start: Start,
    readonly today: Tree,
    readonly contents: Contents,
    private readonly original: Listing,
    private readonly updated: Listing,
  ) {}

  private static async from(context: Context, start: Start, today: Tree): Promise<OwnWork> {
    const contents = new Contents(context.ws.root, blobFolders(context.home));
    const { original, updated } = await listingsAt(context, start, today, contents);
    return new OwnWork(context, start, today, contents, original, updated);
  }

  /** Every change since a commit. */
  static async since(context: Context, commit: string, today: Tree): Promise<OwnWork> {
    const { root, system } = context.ws;
    const [at, snapshot] = [system.now(), await snapshotAt(root, await commitOf(root, commit) ?? commit)];
    return OwnWork.from(context, { goalCreated: at, at, worktree: "", exact: true, snapshot }, today);
  }

  /** With a `commit`, that is the start. */
  static async read(goal: GoalHandle, record: GoalRecord, today: Tree, commit?: string): Promise<OwnWork> {
    return commit
      ? OwnWork.since(goal, commit, today)
      : OwnWork.from(goal, await readStartOf(goal, record), today);
  }

  get hasUpstream(): boolean {
    return this.updated !== this.original
      && changedPaths({ files: this.original }, { files: this.updated }).length > 0;
  }

  /** The settings at the start, which the work cannot loosen. If there were none, today's can only add checks. */
  readonly settings = once(async (): Promise<Settings> => {
    const entry = this.updated.get(SETTINGS_FILE);
    if (!entry) return { ...NO_SETTINGS, checks: (await readSettings(this.context.ws)).checks };
    if (entry === this.today.files.get(SETTINGS_FILE)) return readSettings(this.context.ws);
    const name = `${SETTINGS_FILE} at the goal's start`;
    const bytes = (await this.contents.read(new Map([[SETTINGS_FILE, entry]]))).get(SETTINGS_FILE);
    return bytes ? parseSettings(decode(bytes, name), name) : readSettings(this.context.ws);
  });

  /** What the work is measured against. Abandoning a goal and starting again does not make its tests part of that. */
  readonly base = once(async (): Promise<Listing> => {
    const { context, start, today, contents, updated } = this;
    const abandoned = !start.exact && await abandonedStart(context, start);
    if (!abandoned) return updated;
    return withTestsOf((await listingsAt(context, abandoned, today, contents)).updated, updated, contents);
  });

  /** A new file to which this process prints, such as `nohup.out`, is no work. */
  readonly changes = once(async (): Promise<Change[]> => {
    const { root } = this.context.ws;
    const changes = await changesSince(root, await this.base(), this.today.files, this.contents);
    return changes.filter(({ path, before }) => before || !isOwnOutput(`${root}/${path}`));
  });

  private readonly classifier = once(async () => {
    const { root } = this.context.ws;
    const hidden = (await hiddenSettings(root, this.start.at)).filter((path) => !this.updated.has(path))
      .map((path) => ({ path, after: { id: "ignored", mode: "100644", text: "" } }));
    const [changes, settings] = [[...await this.changes(), ...hidden], await this.settings()];
    const hints = { ...settings, scripts: scriptsIn(root, this.today) };
    return (command: string) => classifyChanges(changes, command, hints);
  });

  /** The changes, as tests or code for one check. Ignoring a new runner setting does not hide it. */
  async classified(command: string): Promise<ClassifiedChange[]> {
    return (await this.classifier())(command);
  }

  /** The files under a protected path that the work has changed or removed. */
  violations(path: string): Promise<Change[]> {
    const { ws } = this.context;
    const pinned = this.start.pins?.find((pin) => pin.path === path)?.files ?? [];
    const files = withEntries(
      this.updated,
      pinned.filter((it) => this.updated.get(it.path) === this.original.get(it.path)),
    );
    const kept: Listing = new Map();
    // Writing through a link would change nothing under the path itself, so its target is protected too.
    const places = new Set([path, targetOf(ws, path)]);
    for (const place of places) {
      for (const [file, entry] of files) {
        if (place !== "." && !isWithin(place, file)) continue;
        kept.set(file, entry);
        if (entry.startsWith(SYMLINK)) places.add(targetOf(ws, file));
      }
    }
    const today = new Map([...this.today.files].filter(([file]) => kept.has(file)));
    return changesSince(ws.root, kept, today, this.contents);
  }

  /** What is wrong with a protected path, or "". */
  async breachOf(path: string): Promise<string> {
    const edits = (await this.violations(path)).map(({ path, after }) =>
      `${path} was ${after ? "changed" : "removed"}`
    );
    return edits.length > 0 ? `${path} is protected, but ${listSome(edits, 20)}\n` : "";
  }
}
