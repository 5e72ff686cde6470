// Puts the three questions to a passing round: gathers what is known, and replays checks in a scratch copy.
import type { CheckRun, Sighting } from "../../gen/types.ts";
import { type CommandRun, runCommand } from "../exec/checks.ts";
import { withSelfOnPath } from "../exec/self.ts";
import { GoalError } from "../model/base/errors.ts";
import { clip, listSome, oneLine } from "../model/base/text.ts";
import type { SeenFailure } from "../model/proof/failures.ts";
import type { Check, Replay } from "../model/proof/inquiry.ts";
import { type Answers, askQuestions, type Case } from "../model/proof/questions.ts";
import type { Change, Overlay } from "../model/proof/versions.ts";
import { namesFile } from "../model/runners/commands.ts";
import { mixedFormat, roleOf } from "../model/runners/files.ts";
import { lstat, startOf, withTemporaryFolder } from "../worktree/files.ts";
import { GIT_LOCATION } from "../worktree/git.ts";
import { changedBetween, type Ignored, ignoredIn } from "../worktree/ignored.ts";
import { changedPaths, type Listing, treeOf } from "../worktree/listing.ts";
import { isInstalled, listingOf } from "../worktree/snapshot.ts";
import type { OwnWork } from "./own-work.ts";
import { sightingsOf, surroundings } from "./sightings.ts";
import { type CheckOptions, checkSettings } from "./verify.ts";

export interface Inquest {
  work: OwnWork;
  /** The passing round's checks, each distinct command once. */
  checks: readonly (CheckRun & Pick<Check, "isForeign">)[];
  startedAt: string;
  /** What earlier rounds saw. Absent if none is trusted. */
  seen?: ReturnType<typeof sightingsOf> & { failedOn: ReadonlyMap<string, { tree?: string }> };
  isShownElsewhere: boolean;
}

/** Reads how the project has changed since each failure, outside its tree too. */
class Failures {
  private readonly memo = new Map<string, Promise<{ files: Listing; since: Change[] }>>();
  private readonly toolsChanged = new Map<string, boolean>();

  constructor(
    private readonly inquest: Inquest,
    private readonly ignored: readonly Ignored[],
    private readonly shell?: string,
  ) {}

  async read({ command, failure }: Sighting): Promise<SeenFailure | undefined> {
    const { work, seen, startedAt } = this.inquest;
    const { root } = work.goal.ws;
    const snapshot = seen?.snapshots.find(({ tree }) => tree === failure?.tree);
    if (!failure || !snapshot) return undefined;
    if (!this.memo.has(failure.tree)) {
      const read = listingOf(root, snapshot).then(async (files) => ({
        files,
        since: await work.changes(files),
      }));
      this.memo.set(failure.tree, read);
    }
    const found = await this.memo.get(failure.tree)!.catch(() => undefined);
    // Git has dropped its commit, so only a replay can say more.
    if (!found) return { ...failure, since: await work.changes(), outside: "tools" };
    const { files, since } = found;
    // What a check writes while it runs is its own doing.
    const touched = ({ path }: Ignored) =>
      changedBetween(`${root}/${path}`, Date.parse(failure.at), Date.parse(startedAt));
    const isTool = ({ path, kind }: Ignored) =>
      kind === "dependencies" || kind === "repository"
      || (kind === "file" && (!!roleOf(path) || !!((lstat(`${root}/${path}`)?.mode ?? 0) & 0o100)));
    if (!this.toolsChanged.has(failure.at)) {
      const isReinstalled = changedPaths({ files }, work.today).some(isInstalled);
      this.toolsChanged.set(failure.at, isReinstalled || this.ignored.filter(isTool).some(touched));
    }
    const isElsewhere = failure.surroundings !== surroundings(this.shell)
      || this.ignored.some((it) => it.kind !== "output" && namesFile(command, it.path) && touched(it));
    const outside = this.toolsChanged.get(failure.at) ? "tools" : isElsewhere ? "surroundings" : undefined;
    return { ...failure, since, outside, overtaken: work.predatesOthers(files) };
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
    ...hidden.map(({ path }) => ({ path, after: { mode: "100644", text: "" } })),
  ];
}

/** The text of the project's own scripts, which may name files that judge the work. */
export function scriptsIn(root: string): string {
  return ["package.json", "deno.json", "Makefile"].map((name) =>
    mixedFormat(name)!.tests(startOf(`${root}/${name}`, 65536))
  ).join("\n");
}

async function gather(inquest: Inquest, shell?: string): Promise<Case> {
  const { work, seen, isShownElsewhere } = inquest;
  const { root } = work.goal.ws;
  const ignored = seen ? ignoredIn(root, work.today.files) : [];
  const changes = await changesWithHidden(work, ignored);
  const startTree = seen && (await treeOf(work.base)).fingerprint;
  const failures = new Failures(inquest, ignored, shell);
  const checks: Check[] = [];
  for (const { verify: command, isForeign, ...today } of inquest.checks) {
    const sighting = seen?.commands.find((it) => it.command === command) ?? { command };
    const older = seen?.failedOn.get(command);
    // An earlier release kept no copy of a failing tree, so its failure is taken to have been at the start.
    const failure: SeenFailure | undefined = await failures.read(sighting) ?? (older && {
      since: changes,
      flaky: older.tree === work.today.fingerprint,
    });
    const atStart = sighting.first?.tree === startTree ? sighting.first?.outcome : undefined;
    checks.push({ command, today, isForeign, atStart, failure });
  }
  return { checks, changes, scripts: scriptsIn(root), isShownElsewhere };
}

/** Names an overlay's content, so that the same version is laid out and run only once. */
function keyOfOverlay(overlay: Overlay): string {
  return JSON.stringify([...overlay].map(([path, it]) => [path, it?.text || it?.bytes?.length]).sort());
}

/**
 * A `thorough` replay also has today's build outputs, and runs the checks that come earlier in the ledger, which may
 * build what this one needs. That is slower and may hide the starting code, so it is the second choice.
 */
function replayer(
  { work, checks }: Inquest,
  options: CheckOptions,
  folder: string,
  PATH: string,
  thorough: boolean,
): Replay {
  const { goal } = work;
  const settings = checkSettings(goal, options);
  const runs = new Map<string, CommandRun>();
  const unset = Object.keys(Deno.env.toObject()).filter((name) => GIT_LOCATION.test(name));
  const making = async () =>
    new (await import("../worktree/scratch.ts")).Scratch(goal.ws.root, work.today.files, folder);
  let made: ReturnType<typeof making> | undefined;
  let laidOut: string | undefined;
  return async (command, overlay, onStart) => {
    const lost = [...overlay].filter(([, version]) => version && !version.bytes).map(([path]) => path);
    if (lost.length > 0) {
      throw new GoalError(
        "replay-failed",
        `The starting version of ${listSome(lost)} is not to be found`,
        "",
      );
    }
    const scratch = await (made ??= making());
    const version = keyOfOverlay(overlay);
    const earlier = thorough ? checks.slice(0, checks.findIndex(({ verify }) => verify === command)) : [];
    for (const step of [...earlier.map(({ verify }) => verify), command]) {
      if (runs.has(version + step)) continue;
      goal.ws.system.progress(
        `Replaying ${onStart ? "without the work" : "in a copy"}: ${clip(oneLine(step), 60)}`,
      );
      if (laidOut !== version) {
        await scratch.fill(overlay, {
          commit: onStart ? work.start.snapshot.commit : undefined,
          withOutputs: thorough,
        });
      }
      laidOut = version;
      const moved = Object.entries({ ...settings.env, PATH }).map((
        [name, value],
      ) => [name, scratch.relocate(value)]);
      const env = { ...scratch.env, ...Object.fromEntries(moved) };
      const script = `${unset.length > 0 ? `unset ${unset.join(" ")} && ` : ""}${scratch.relocate(step)}`;
      const shell = settings.shell && scratch.relocate(settings.shell);
      runs.set(version + step, await runCommand(script, { ...settings, root: scratch.root, env, shell }));
    }
    return runs.get(version + command)!;
  };
}

export async function inquire(inquest: Inquest, options: CheckOptions): Promise<Answers> {
  const facts = await gather(inquest, options.checkShell);
  const ask = (thorough: boolean) =>
    withSelfOnPath((PATH) =>
      withTemporaryFolder((folder) => askQuestions(facts, replayer(inquest, options, folder, PATH, thorough)))
    );
  const cannotReplay = ({ findings }: Answers) => findings.some(({ kind }) => kind === "replay-failed");
  try {
    const answers = await ask(false);
    return cannotReplay(answers) ? await ask(true) : answers;
  } catch (error) {
    const { code, message } = inquest.work.goal.ws.failure(error);
    if (code === "interrupted") throw error;
    const findings = [{
      kind: "replay-failed" as const,
      detail: `The checks cannot be replayed. ${message}`,
    }];
    return { findings, roles: new Map(), flaky: [], tests: { added: [], changed: [], removed: [] } };
  }
}
