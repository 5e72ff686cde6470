// Gathers what the three questions need to know: the goal's own work, and what earlier rounds saw.
import type { CheckRun, Sighting, Sightings } from "../../gen/types.ts";
import { changedPaths, type Listing, treeOf } from "../record/tree/listing.ts";
import { lstat, startOf } from "../system/files.ts";
import { namesFile } from "./checks/commands.ts";
import { mayJudge, mixedFormat, roleOf } from "./ecosystems/files.ts";
import { isInstalled } from "./lab/contents.ts";
import { changedBetween, type Ignored, ignoredIn } from "./lab/ignored.ts";
import { listingOf } from "./lab/snapshot.ts";
import type { SeenFailure } from "./verdict/failures.ts";
import type { Check } from "./verdict/inquiry.ts";
import type { GateFacts } from "./verdict/questions.ts";
import type { Change } from "./verdict/versions.ts";
import type { OwnWork } from "./work/own-work.ts";
import { surroundings } from "./work/sightings.ts";

export interface ReplayInput {
  work: OwnWork;
  /** The passing round's checks, each distinct command once. */
  checks: readonly (CheckRun & Pick<Check, "isForeign">)[];
  startedAt: string;
  /** What earlier rounds saw, and the trees on which an earlier release saw commands fail. Absent if none is trusted. */
  seen?: Sightings & { failedOn: ReadonlyMap<string, { tree?: string }> };
  isShownElsewhere: boolean;
}

interface PastTree {
  files: Listing;
  since: Change[];
  /** The files that were neither committed nor part of the start. */
  drafts: Set<string>;
}

/** Reads how the project has changed since each failure, outside its tree too. */
class Failures {
  private readonly trees = new Map<string, Promise<PastTree | undefined>>();
  private readonly toolsChanged = new Map<string, boolean>();

  constructor(private readonly input: ReplayInput, private readonly ignored: readonly Ignored[]) {}

  /** Gives nothing if git has dropped the tree's commit. */
  private past(tree: string): Promise<PastTree | undefined> {
    const { work, seen } = this.input;
    async function read(): Promise<PastTree | undefined> {
      const snapshot = seen?.snapshots.find((it) => it.tree === tree);
      const files = snapshot && await listingOf(work.goal.ws.root, snapshot).catch(() => undefined);
      if (!files) return undefined;
      const drafts = snapshot.files.filter(({ path, entry }) => entry !== work.original.get(path));
      return { files, since: await work.changes(files), drafts: new Set(drafts.map(({ path }) => path)) };
    }
    if (!this.trees.has(tree)) this.trees.set(tree, read());
    return this.trees.get(tree)!;
  }

  async firstNamed({ firstNamed }: Sighting): Promise<Check["firstNamed"]> {
    const past = firstNamed && await this.past(firstNamed.tree);
    return past
      && { failing: firstNamed.failing, since: past.since.filter(({ path }) => !past.drafts.has(path)) };
  }

  async latest({ command, failure }: Sighting, shell?: string): Promise<SeenFailure | undefined> {
    const { work, startedAt } = this.input;
    const { root } = work.goal.ws;
    if (!failure) return undefined;
    const past = await this.past(failure.tree);
    if (!past) return { ...failure, since: await work.changes(), outside: "tools" };
    // What a check writes while it runs is its own doing.
    const touched = ({ path }: Ignored) =>
      changedBetween(`${root}/${path}`, Date.parse(failure.at), Date.parse(startedAt));
    const isProgram = (path: string) => ((lstat(`${root}/${path}`)?.mode ?? 0) & 0o100) !== 0;
    const isTool = ({ path, kind }: Ignored) =>
      kind === "file" ? mayJudge(path) || isProgram(path) : kind === "dependencies" || kind === "repository";
    if (!this.toolsChanged.has(failure.at)) {
      const isReinstalled = changedPaths(past, work.today).some(isInstalled);
      this.toolsChanged.set(failure.at, isReinstalled || this.ignored.filter(isTool).some(touched));
    }
    const isElsewhere = failure.surroundings !== surroundings(shell)
      || this.ignored.some((it) => it.kind !== "output" && namesFile(command, it.path) && touched(it));
    const outside = this.toolsChanged.get(failure.at) ? "tools" : isElsewhere ? "surroundings" : undefined;
    return { ...failure, since: past.since, outside, overtaken: work.predatesOthers(past.files) };
  }
}

/** The goal's own work. Ignoring a new runner setting does not hide it. */
export async function changesWithHidden(
  work: OwnWork,
  ignored = ignoredIn(work.goal.ws.root, work.today.files),
): Promise<Change[]> {
  const hidden = ignored.filter(({ path, kind }) =>
    kind === "file" && roleOf(path) === "setting" && !work.base.has(path)
    && changedBetween(`${work.goal.ws.root}/${path}`, Date.parse(work.start.at))
  );
  return [
    ...await work.changes(),
    ...hidden.map(({ path }) => ({ path, after: { id: "ignored", mode: "100644", text: "" } })),
  ];
}

/** The text of the project's scripts and runner settings, which may name files that judge the work. */
export function scriptsOf({ goal: { ws }, today }: OwnWork): string {
  return [...today.files.keys()].filter((path) => !path.includes("/") && mayJudge(path)).map((path) => {
    const text = startOf(`${ws.root}/${path}`, 65536);
    return roleOf(path) === "setting" ? text : mixedFormat(path)?.tests(text);
  }).join("\n");
}

export async function gather(input: ReplayInput, shell?: string): Promise<GateFacts> {
  const { work, seen, isShownElsewhere } = input;
  const { root } = work.goal.ws;
  const ignored = seen ? ignoredIn(root, work.today.files) : [];
  const changes = await changesWithHidden(work, ignored);
  const startTree = seen && treeOf(work.base).fingerprint;
  const failures = new Failures(input, ignored);
  const checks: Check[] = [];
  for (const { verify: command, isForeign, ...today } of input.checks) {
    const sighting = seen?.commands.find((it) => it.command === command) ?? { command };
    const older = seen?.failedOn.get(command);
    // An earlier release kept no copy of a failing tree, so its failure is taken to have been at the start.
    const failure: SeenFailure | undefined = await failures.latest(sighting, shell) ?? (older && {
      since: changes,
      flaky: older.tree === work.today.fingerprint,
    });
    const atStart = sighting.first?.tree === startTree ? sighting.first?.outcome : undefined;
    const check = {
      command,
      today,
      isForeign,
      atStart,
      failure,
      firstNamed: await failures.firstNamed(sighting),
    };
    checks.push(check);
  }
  return { checks, changes, scripts: scriptsOf(work), isShownElsewhere, byOthers: work.byOthers };
}
