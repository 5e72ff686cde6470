// Goals as they were committed, which whoever edits the work tree cannot change.
import path from "path-browserify";
import { contract as attemptContract } from "../../../../gen/records/goal-attempt.ts";
import { contract as criteriaContract } from "../../../../gen/records/goal-criteria.ts";
import { contract as goalContract } from "../../../../gen/records/goal.ts";
import type { Contract } from "../../../../gen/runtime.ts";
import type { GoalCriteria } from "../../../../gen/types.ts";
import { git, gitList, readBlobs } from "../../../git/git.ts";
import { GoalError } from "../../../system/errors.ts";
import { decodeStored } from "../../../system/formats/read-yaml.ts";
import type { Workspace } from "../../../system/workspace.ts";
import { type Folder, folderOf } from "../../codec/folder.ts";
import { loadRecord, loadWhole, readGoalSummary, type WholeRecord } from "../../codec/load.ts";
import { GOAL_FILE, RECORD_FILE, snapshotPath } from "../../format/layout.ts";
import type { GoalRecord } from "../../format/record.ts";
import type { History } from "../../merge/history.ts";
import { type Backlog, brokenRecord, type GoalReader, type ListOptions, type ReadOptions } from "../store.ts";

/** A goal's files by path inside its folder. */
export type Files = Map<string, string>;

/** Keeps a byte order mark, which counts in a digest. */
export const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Splits a path into a goal's folder and a record file. Folders starting with a dot are writes in progress. */
export function placeOf(path: string): { folder: string; file: string } | undefined {
  const names = path.split("/");
  for (let depth = Math.max(1, names.length - 4); depth < names.length; depth++) {
    const [folder, file] = [names.slice(0, depth).join("/"), names.slice(depth).join("/")];
    if (RECORD_FILE.test(file) && !/(^|\/)\.(goal-|[^/]*$)/.test(folder)) return { folder, file };
  }
}

/** The blob of each record file under `path` at a revision, by goal folder. */
export async function listGoalFiles(
  root: string,
  revision: string,
  path: string,
): Promise<Map<string, Files>> {
  const tree = await git(root, ["rev-parse", "-q", "--verify", "--end-of-options", `${revision}^{tree}`], {
    allow: [1],
  });
  if (!tree) throw new GoalError("not-found", `"${revision}" is not a git revision`, "Fetch it first");
  const goals = new Map<string, Files>();
  for (
    const line of await gitList(root, ["--literal-pathspecs", "ls-tree", "-r", "-z", tree.trim(), "--", path])
  ) {
    const [, blob, name = ""] = /^100\d+ blob (\w+)\t(.*)$/s.exec(line) ?? [];
    const place = placeOf(name);
    if (place) goals.set(place.folder, (goals.get(place.folder) ?? new Map()).set(place.file, blob));
  }
  return goals;
}

/** Turns listings of blobs into their texts, with one call of git. A blob that the clone lacks is left out. */
export async function readGoalFiles(
  root: string,
  listed: ReadonlyMap<string, Files>,
): Promise<Map<string, Files>> {
  const blobs = await readBlobs(root, [
    ...new Set([...listed.values()].flatMap((files) => [...files.values()])),
  ]);
  return new Map([...listed].map(([folder, files]) => [
    folder,
    new Map(
      [...files].filter(([, blob]) => blobs.has(blob)).map((
        [file, blob],
      ) => [file, decoder.decode(blobs.get(blob))]),
    ),
  ]));
}

/** The files of the goal in `folder` at a revision. There are none if it has no such goal. */
export async function goalFilesAt(root: string, revision: string, folder: string): Promise<Files> {
  return (await readGoalFiles(root, await listGoalFiles(root, revision, folder))).get(folder) ?? new Map();
}

/** What a goal's documents say, even if its artifacts are damaged. Gives nothing if they cannot be read. */
export function historyIn(files: Files): History | undefined {
  const read = <T>(contract: Contract<T>, file: string) =>
    decodeStored(contract, files.get(file) ?? "", file);
  try {
    const goal = read(goalContract, GOAL_FILE);
    const snapshots: GoalCriteria[] = [];
    while (snapshots.length < goal.status.criteriaRevision) {
      snapshots.push(read(criteriaContract, snapshotPath(snapshots.length + 1)));
    }
    const attempts = [...files.keys()].filter((file) => file.endsWith("/attempt.yaml"));
    return { goal, snapshots, attempts: attempts.map((file) => read(attemptContract, file)) };
  } catch (error) {
    if (error instanceof GoalError) return undefined;
    throw error;
  }
}

// The goals of one root as they were committed, which whoever edits the work tree cannot change.

class RevisionStore implements GoalReader {
  constructor(
    private readonly ws: Workspace,
    private readonly revision: string,
    private readonly root: string,
    private readonly folders: ReadonlyMap<string, Folder>,
  ) {}

  ids(prefix: string): string[] {
    return [...this.folders.keys()].filter((id) => id.startsWith(prefix)).sort();
  }

  has(id: string): boolean {
    return this.folders.has(id);
  }

  address(id: string): string {
    return path.join(this.root, id);
  }

  list({ only, checked }: ListOptions = {}): Promise<Backlog> {
    const backlog: Backlog = { goals: [], broken: [] };
    for (const id of this.ids("").filter((it) => only?.includes(it) ?? true)) {
      try {
        backlog.goals.push(readGoalSummary(this.folders.get(id)!, { checked }));
      } catch (error) {
        backlog.broken.push(brokenRecord(id, id, this.ws.failure(error)));
      }
    }
    return Promise.resolve(backlog);
  }

  async read(id: string, options?: ReadOptions): Promise<GoalRecord> {
    return loadRecord(await this.open(id), options);
  }

  async readWhole(id: string): Promise<WholeRecord> {
    return loadWhole(await this.open(id));
  }

  private open(id: string): Promise<Folder> {
    const folder = this.folders.get(id);
    return folder ? Promise.resolve(folder) : Promise.reject(
      new GoalError("not-found", `${this.revision} has no goal at ${this.address(id)}`, "Check the revision"),
    );
  }
}

/** Reads the goals under `root`, which is relative to the workspace, or `only` one of them. */
export async function openRevision(
  ws: Workspace,
  revision: string,
  root: string,
  only?: string,
): Promise<GoalReader> {
  const listed = [...await listGoalFiles(ws.root, revision, path.join(root, only ?? ""))]
    .filter(([folder]) => path.dirname(folder) === path.normalize(root));
  const folders = [...await readGoalFiles(ws.root, new Map(listed))]
    .map(([folder, files]) =>
      [
        path.basename(folder),
        folderOf(`${revision}:${folder.includes("/") ? "" : "./"}${folder}`, files),
      ] as const
    );
  return new RevisionStore(ws, revision, root, new Map(folders.filter(([, folder]) => folder.isRecord())));
}
