// The goals of one root as they were committed, which whoever edits the work tree cannot change.
import path from "path-browserify";
import { GoalError } from "../../model/base/errors.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import type { Workspace } from "../../system/workspace.ts";
import type { Folder } from "../codec/folder.ts";
import { loadRecord, loadWhole, type WholeRecord } from "../codec/load.ts";
import { folderOf } from "../codec/memory.ts";
import { readGoalSummary } from "../codec/summary.ts";
import { type Backlog, brokenRecord, type GoalReader, type ListOptions, type ReadOptions } from "../store.ts";
import { listGoalFiles, readGoalFiles } from "./files.ts";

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
