// Probes a goal's work wherever it lies, and keeps the result for every view of its review.
import type { LedgerItem, Settings } from "../../gen/types.ts";
import { changesSince, unifiedDiff } from "../gate/lab/changes.ts";
import { Contents } from "../gate/lab/contents.ts";
import { commitListing } from "../gate/lab/snapshot.ts";
import { classifyChanges } from "../gate/verdict/versions.ts";
import { type CheckOptions, checkSettings } from "../gate/verify.ts";
import { OwnWork } from "../gate/work/own-work.ts";
import { lines } from "../git/commits.ts";
import type { Context, GoalHandle } from "../record/context.ts";
import { acceptingRound } from "../record/format/integrity.ts";
import type { GoalRecord } from "../record/format/record.ts";
import { protectedPath } from "../record/format/terms.ts";
import { projectItems, readSettings } from "../record/settings.ts";
import { changedPaths, type Listing, treeOf } from "../record/tree/listing.ts";
import { readTree } from "../record/tree/tree.ts";
import { GoalError } from "../system/errors.ts";
import { withTemporaryFolder } from "../system/files.ts";
import { keepProbe, readProbe } from "./probe/kept.ts";
import { probe, type ProbeInput } from "./probe/probe.ts";
import type { Probed } from "./probe/search.ts";
import { ownWorkOf, readWork, type Subject } from "./review.ts";

const DEFAULT_SECONDS = 120;
const MOST_COMMITS_SEARCHED = 50;

/** Where some work lies, and which of its changes are code for a check. */
interface Target extends Pick<ProbeInput, "lab"> {
  classified: OwnWork["classified"];
  settings: Settings;
}

async function inTree(work: OwnWork): Promise<Target> {
  const { context: { ws: { root } }, today, contents } = work;
  return {
    lab: { root, today, contents },
    classified: (it) => work.classified(it),
    settings: await work.settings(),
  };
}

async function inCommit(
  { ws }: Context,
  commit: string,
  earlier: Listing,
  contents: Contents,
): Promise<Target> {
  const [later, settings] = [await commitListing(ws.root, commit), await readSettings(ws)];
  const changes = await withTemporaryFolder(async (folder) => {
    const written = changedPaths({ files: earlier }, { files: later }).filter((path) => later.has(path));
    await contents.checkOut(new Map(written.map((path) => [path, later.get(path)])), folder);
    return changesSince(folder, earlier, later, contents);
  });
  const classified = (it: string) =>
    Promise.resolve(classifyChanges(changes, it, { ...settings, scripts: "" }));
  return { lab: { root: ws.root, commit, contents }, classified, settings };
}

/** The tree that a goal was achieved on may still be here, or have been committed since. */
async function findProven(goal: GoalHandle, record: GoalRecord): Promise<Target> {
  const { root } = goal.ws;
  const [proof, work] = [acceptingRound(record), await OwnWork.read(goal, record, await readTree(root))];
  if (proof?.tree === work.today.fingerprint) return inTree(work);
  const since = work.start.snapshot.commit ? [`^${work.start.snapshot.commit}`] : [];
  const commits = await lines(root, ["rev-list", "--reverse", "--all", ...since]);
  for (const commit of commits.slice(0, MOST_COMMITS_SEARCHED)) {
    const isProven = treeOf(await commitListing(root, commit)).fingerprint === proof?.tree;
    if (isProven) return inCommit(goal, commit, await work.base(), work.contents);
  }
  throw new GoalError(
    "not-found",
    `Cannot probe "${goal.id}": the files that it was achieved with are neither here nor in a commit`,
    "`goal audit BASE --probe` probes the whole branch as it is now",
  );
}

async function findTarget(subject: Subject): Promise<Target> {
  const { goal, record, commits } = subject;
  const { root } = goal.ws;
  if (commits) {
    return inCommit(goal, commits.tip, await commitListing(root, commits.base), new Contents(root, []));
  }
  return record.goal.status.outcome === "achieved"
    ? findProven(goal, record)
    : inTree(await ownWorkOf(subject));
}

const commandsOf = (items: readonly LedgerItem[]): string[] => [
  ...new Set(items.filter((item) => protectedPath(item) === undefined).map(({ verify }) => verify)),
];

async function probeTarget(
  goal: GoalHandle,
  { lab, classified, settings }: Target,
  commands: readonly string[],
  options: CheckOptions,
): Promise<Probed> {
  const checks = [];
  for (const command of commands) checks.push({ command, changes: await classified(command) });
  const seconds = settings.probeSeconds || DEFAULT_SECONDS;
  return probe({
    lab,
    checks,
    settings: checkSettings(goal, options),
    seconds,
    progress: goal.ws.system.progress,
  });
}

/** A result is used again if it is of the same diff and commands, and had all the time that it needed. */
async function probeOnce(
  goal: GoalHandle,
  record: GoalRecord,
  diff: string,
  target: Target,
  options: CheckOptions,
) {
  const commands = commandsOf([...record.goal.spec.ledger ?? [], ...projectItems(target.settings)]);
  const kept = readProbe(goal, diff);
  if (
    kept?.commands.join("\0") === commands.join("\0") && kept.untried.every(({ reason }) => reason !== "time")
  ) return;
  keepProbe(goal, diff, commands, await probeTarget(goal, target, commands, options));
}

/** For `goal review --probe`. */
export async function probeSubject(
  subject: Subject,
  { timeout }: Pick<CheckOptions, "timeout">,
): Promise<void> {
  const { goal, record } = subject;
  const { work, diff } = await readWork(subject);
  if (work.place === "none") {
    throw new GoalError(
      "not-found",
      `Cannot probe "${goal.id}": its work is not to be found`,
      "Leave out --probe",
    );
  }
  await probeOnce(goal, record, diff, await findTarget(subject), {
    timeout,
    checkShell: acceptingRound(record)?.shell,
  });
}

/** For a run, once the gate has passed. What the probe cannot do is no reason to hold the work back. */
export async function probeJudged(
  goal: GoalHandle,
  record: GoalRecord,
  work: OwnWork,
  options: CheckOptions,
): Promise<void> {
  const { probeSeconds, replay } = await work.settings();
  if (probeSeconds === 0 || !replay) return;
  try {
    await probeOnce(goal, record, await unifiedDiff(await work.changes()), await inTree(work), options);
  } catch (error) {
    const { code, message } = goal.ws.failure(error);
    if (code !== "interrupted") goal.ws.system.warn(message);
  }
}

/** For `goal audit --probe`. The checks run as those of `goal`. */
export async function probeBranch(
  goal: GoalHandle,
  work: OwnWork,
  items: readonly LedgerItem[],
  options: CheckOptions,
): Promise<Probed> {
  return probeTarget(goal, await inTree(work), commandsOf(items), options);
}
