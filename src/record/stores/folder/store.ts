// Goals as folders on disk. Parsing and writing them is loaded only when it is used.
import path from "path-browserify";
import type { BrokenRecord, Diagnosis, Recovery, Scope } from "../../../../gen/types.ts";
import { GoalError } from "../../../system/errors.ts";
import { holding, lockFolder } from "../../../system/locks.ts";
import { shellWord, sortedBy, sortedSet } from "../../../system/text.ts";
import { isWithin, Workspace } from "../../../system/workspace.ts";
import { type DiskFolder, Folder } from "../../codec/folder.ts";
import type { WholeRecord } from "../../codec/load.ts";
import { PROJECT_ROOT, WORKSPACE_ROOT } from "../../format/layout.ts";
import type { GoalRecord } from "../../format/record.ts";
import { EVERY_WORKTREE, Home, SAFETY_COPIES } from "../../home/home.ts";
import type {
  Backlog,
  CreateOptions,
  GoalStore,
  ListOptions,
  ReadOptions,
  Transition,
  Updated,
  UpdateOptions,
} from "../store.ts";
import { candidateNames, readRecord, scanRoot } from "./reads.ts";

/** The folders in which a store looks. */
export interface Roots {
  /** `goals/`, or a root that the caller named. */
  project?: string;
  /** Whether it has the workspace goals too, which lie in the home. */
  workspace: boolean;
  /** A goal that was named by its folder, and so is looked for in one place only. */
  pinned?: { id: string; scope: Scope };
}

const writing = () => import("./writes.ts");

export class FolderStore implements GoalStore {
  private readonly ws: Workspace;

  constructor(private readonly home: Home, private readonly roots: Roots, private readonly isLocked = false) {
    this.ws = home.ws;
  }

  ids(prefix: string): string[] {
    const names = this.presentRoots().flatMap((root) => candidateNames(this.ws, root));
    return sortedSet(names.filter((id) => id.startsWith(prefix))).filter((id) => this.has(id));
  }

  has(id: string): boolean {
    return !/^\.|\//.test(id) && this.presentRoots().some((root) => isRecord(this.ws, `${root}/${id}`));
  }

  folder(id: string): string {
    const { workspace, pinned } = this.roots;
    const scope = pinned?.id === id ? pinned.scope : workspace ? undefined : "project";
    const project = scope === "workspace" ? undefined : this.roots.project;
    const dirs = [
      ...project ? [path.join(project, id)] : [],
      ...scope === "project" ? [] : this.home.find(`goals/${id}`),
    ];
    const found = dirs.length > 1 ? dirs.find((dir) => isRecord(this.ws, dir)) : undefined;
    return found ?? dirs[0] ?? `${this.home.shared ?? this.home.local}/goals/${id}`;
  }

  address(id: string): string {
    const dir = this.folder(id);
    return path.dirname(dir) === this.roots.project ? this.ws.relative(dir) : `${WORKSPACE_ROOT}/${id}`;
  }

  key(id: string): string {
    return this.isDefault()
      ? id
      : `${id}@${encodeURIComponent(this.ws.relative(this.roots.project!)).slice(-120)}`;
  }

  idOf(key: string): string | undefined {
    const [id] = key.split("@");
    return this.key(id) === key ? id : undefined;
  }

  words(id: string): string {
    return this.isDefault()
      ? shellWord(id)
      : `--goal-dir ${shellWord(path.relative(this.ws.base, this.folder(id)) || ".")}`;
  }

  /** Lists both roots. An ID that is in both is reported as broken, unless the project goal was promoted. */
  async list(options: ListOptions = {}): Promise<Backlog> {
    const roots = this.presentRoots();
    const found: Backlog[] = [];
    for (const root of roots) found.push(await scanRoot(this.home, root, options, (id) => this.words(id)));
    const filled = found.filter(({ goals, broken }) => goals.length + broken.length > 0);
    if (filled.length <= 1) return filled[0] ?? { goals: [], broken: [] };

    const idsOf = ({ goals, broken }: Backlog) => [
      ...goals.map(({ id }) => id),
      ...broken.map(({ goalID }) => goalID),
    ];
    const elsewhere = new Set(roots[0] === this.roots.project ? found.slice(1).flatMap(idsOf) : []);
    const clashes = found[0].goals.filter(({ id, promoted }) => elsewhere.has(id) && !promoted).map((
      { id },
    ) => id);
    const taken = new Set(clashes);
    const backlog: Backlog = { goals: [], broken: clashes.map((id) => this.clash(id)) };
    for (const part of found) {
      backlog.goals = backlog.goals.concat(part.goals.filter(({ id }) => !taken.has(id)));
      backlog.broken = backlog.broken.concat(part.broken.filter(({ goalID }) => !taken.has(goalID)));
      for (const id of idsOf(part)) taken.add(id);
    }
    return { ...backlog, goals: sortedBy(backlog.goals, ({ id }) => id) };
  }

  read(id: string, options?: ReadOptions): Promise<GoalRecord> {
    return this.reading(id, (folder) => readRecord(this.home, folder, options));
  }

  async readWhole(id: string): Promise<WholeRecord> {
    return this.reading(id, (await import("../../codec/load.ts")).loadWhole);
  }

  async diagnose(id: string): Promise<Diagnosis> {
    return this.reading(id, (await import("./pending.ts")).diagnose);
  }

  exclusively<T>(action: (goals: GoalStore) => Promise<T>): Promise<T> {
    if (this.isLocked) return action(this);
    if (this.roots.project && !isWithin(this.ws.root, this.roots.project)) {
      throw new GoalError(
        "outside-workspace",
        "The goal's folder is the workspace itself, so its goals root lies outside",
        "Choose a wider workspace with --workspace-root",
      );
    }
    return holding([() => this.home.lock()], () => action(new FolderStore(this.home, this.roots, true)));
  }

  async create(records: readonly GoalRecord[], options: CreateOptions = {}): Promise<void> {
    const { createGoals } = await writing();
    const { project, workspace } = this.roots;
    const isPrivate = (record: GoalRecord) =>
      workspace && (!project || (options.scope ?? record.goal.spec.scope) === "workspace");
    await createGoals(this.home, this, records, (record) => isPrivate(record) ? undefined : project, options);
  }

  async update<Result>(
    id: string,
    transition: Transition<Result>,
    options: UpdateOptions = {},
  ): Promise<Updated<Result>> {
    const { storeTransition } = await writing();
    return this.changing(
      id,
      (folder) => storeTransition(this.home, this.key(id), folder, transition, options),
    );
  }

  async render(id: string, options: UpdateOptions & { limit?: number }): Promise<GoalRecord> {
    const { render } = await writing();
    return this.changing(id, (folder) => render(this.home, folder, options));
  }

  async replace(record: GoalRecord, sources: readonly WholeRecord[] = []): Promise<void> {
    const { replace } = await import("./overwrite.ts");
    const id = record.goal.metadata.name;
    await this.changing(id, (folder) => replace(this.home, this.key(id), folder, record, sources));
  }

  async recover(id: string): Promise<Recovery | undefined> {
    const { recover } = await import("./recover.ts");
    return this.changing(id, (folder) => recover(this.home, this.key(id), folder));
  }

  lost(): string[] {
    const isInWorkTree = (key: string) =>
      this.home.names(`${SAFETY_COPIES}/${key}`).some((copy) => !copy.endsWith(`.${EVERY_WORKTREE}`));
    return this.home.names(SAFETY_COPIES).flatMap((key) => this.idOf(key) ?? [])
      .filter((id) => !this.has(id) && isInWorkTree(this.key(id)));
  }

  private isDefault(): boolean {
    return this.roots.workspace || this.roots.project === this.ws.real(path.join(this.ws.root, PROJECT_ROOT));
  }

  /** The project's root comes first. */
  private presentRoots(): string[] {
    const { project, workspace } = this.roots;
    return [...project ? [project] : [], ...workspace ? this.home.find("goals") : []]
      .filter((root) => this.ws.disk.stat(root)?.isDirectory);
  }

  private clash(id: string): BrokenRecord {
    const message = `The ID "${id}" is used by both ${PROJECT_ROOT}/${id} and ${WORKSPACE_ROOT}/${id}`;
    return {
      goalID: id,
      code: "ambiguous-goal",
      message,
      hint: "Name one with --goal-dir, or move one away",
    };
  }

  private async reading<T>(id: string, action: (folder: DiskFolder) => T | Promise<T>): Promise<T> {
    const dir = this.folder(id);
    return await holding([() => lockFolder(this.ws, dir, false)], () => action(new Folder(this.ws, dir)));
  }

  private async changing<T>(id: string, action: (folder: DiskFolder) => T | Promise<T>): Promise<T> {
    const { home, ws } = this;
    if (this.folder(id) === `${home.shared}/goals/${id}` && !home.canShare) {
      await (await import("./fold.ts")).fork(home, id);
    }
    const dir = this.folder(id);
    return (await writing()).withWriteLocks(ws, [dir], () => action(new Folder(ws, dir)));
  }
}

export function isRecord(ws: Workspace, dir: string): boolean {
  return !!ws.disk.stat(dir)?.isDirectory && new Folder(ws, dir).isRecord();
}
