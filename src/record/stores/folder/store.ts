// Goals as folders on disk. Parsing and writing them is loaded only when it is used.
import path from "path-browserify";
import type { BrokenRecord, Diagnosis, Recovery, Scope } from "../../../../gen/types.ts";
import { bestEffort } from "../../../system/durable.ts";
import { GoalError } from "../../../system/errors.ts";
import { holding, lockFolder } from "../../../system/locks.ts";
import { shellWord, sortedBy, sortedSet } from "../../../system/text.ts";
import { isWithin, Workspace } from "../../../system/workspace.ts";
import { type DiskFolder, Folder } from "../../codec/folder.ts";
import type { WholeRecord } from "../../codec/load.ts";
import { PROJECT_ROOT, WORKSPACE_ROOT } from "../../format/layout.ts";
import type { GoalRecord } from "../../format/record.ts";
import type { GoalSummary } from "../../format/summary.ts";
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
import { candidateNames, goalsAround, markRelinked, readRecord, type Scan, scanRoot } from "./reads.ts";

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
  private lastScan?: Scan;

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

  async list(options: ListOptions = {}): Promise<Backlog> {
    try {
      const { found, broken } = options.asBefore && this.lastScan || await this.scan(options);
      if (!options.only && !options.toShow) this.lastScan = { found, broken };
      const goals: GoalSummary[] = options.around
        ? await goalsAround(options.around, found.values(), (id) => found.get(id))
        : JSON.parse(`[${[...found.values()].join()}]`);
      return { goals, broken };
    } catch (error) {
      // What is not JSON can only have come from a damaged index.
      if (!(error instanceof SyntaxError) || options.fromFiles) throw error;
      bestEffort(this.ws, () => this.home.remove("index"));
      return this.list({ ...options, fromFiles: true });
    }
  }

  read(id: string, options?: ReadOptions): Promise<GoalRecord> {
    return this.reading(id, (folder) => readRecord(this.home, folder, options));
  }

  async readWhole(id: string): Promise<WholeRecord> {
    return this.reading(id, (await import("../../codec/load.ts")).loadWhole);
  }

  async diagnose(id: string): Promise<Diagnosis> {
    return this.reading(id, (await import("./publication.ts")).diagnose);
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
    const { replace } = await import("./recover.ts");
    const id = record.goal.metadata.name;
    await this.changing(
      id,
      (folder) => (replace(this.home, this.key(id), folder, record, sources), markRelinked(folder)),
    );
  }

  async recover(id: string): Promise<Recovery | undefined> {
    const { recover } = await import("./recover.ts");
    return this.changing(
      id,
      (folder) => recover(this.home, this.key(id), folder).finally(() => markRelinked(folder)),
    );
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

  /** Scans every root. An ID that is in both is reported as broken, unless the project goal was promoted. */
  private async scan(options: ListOptions): Promise<Scan> {
    let all: Scan = { found: new Map(), broken: [] };
    for (const root of this.presentRoots().reverse()) {
      const [isProject, isFirst] = [root === this.roots.project, all.found.size + all.broken.length === 0];
      // Only the last root knows all the others' links.
      const toShow = options.toShow && isProject;
      const scan = await scanRoot(this.home, root, { ...options, toShow }, (id) => this.words(id), all.found);
      all = isFirst ? scan : overlay(scan, all, isProject);
    }
    return all;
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

/** The goals of two roots, of which `top` wins. */
function overlay(top: Scan, below: Scan, isProject: boolean): Scan {
  const [topBroken, belowBroken] = [top, below].map(({ broken }) =>
    new Set(broken.map(({ goalID }) => goalID))
  );
  const clashes = [...below.found.keys(), ...belowBroken]
    .filter((id) => isProject && top.found.get(id)?.includes(`"promoted":true`) === false);
  const found = new Map(sortedBy([...below.found, ...top.found], ([id]) => id));
  for (const id of [...clashes, ...topBroken]) found.delete(id);
  return {
    found,
    broken: [
      ...clashes.map((id): BrokenRecord => ({
        goalID: id,
        code: "ambiguous-goal",
        message: `The ID "${id}" is used by both ${PROJECT_ROOT}/${id} and ${WORKSPACE_ROOT}/${id}`,
        hint: "Name one with --goal-dir, or move one away",
      })),
      ...top.broken,
      ...below.broken.filter(({ goalID }) => !top.found.has(goalID) && !topBroken.has(goalID)),
    ],
  };
}

function isRecord(ws: Workspace, dir: string): boolean {
  return !!ws.disk.stat(dir)?.isDirectory && new Folder(ws, dir).isRecord();
}
