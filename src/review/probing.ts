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
import { accountOf } from "../record/format/account.ts";
import { acceptingRound } from "../record/format/integrity.ts";
import type { KeptRound } from "../record/format/ledger-view.ts";
import type { GoalRecord } from "../record/format/record.ts";
import { protectedPath } from "../record/format/terms.ts";
import { roundsOf } from "../record/ledger.ts";
import { readSettings, withProjectItems } from "../record/settings.ts";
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
interface Site extends Pick<ProbeInput, "lab"> {
  fingerprint: string;
  classified: OwnWork["classified"];
  settings: Settings;
}

async function inTree(work: OwnWork): Promise<Site> {
  const { context: { ws: { root } }, today, contents } = work;
  return {
    lab: { root, today, contents },
    fingerprint: today.fingerprint,
    classified: (it) => work.classified(it),
    settings: await work.settings(),
  };
}

async function inCommit(
  { ws }: Context,
  commit: string,
  earlier: Listing,
  contents: Contents,
): Promise<Site> {
  const [later, settings] = [await commitListing(ws.root, commit), await readSettings(ws)];
  const changes = await withTemporaryFolder(async (folder) => {
    const written = changedPaths({ files: earlier }, { files: later }).filter((path) => later.has(path));
    await contents.checkOut(new Map(written.map((path) => [path, later.get(path)])), folder);
    return changesSince(folder, earlier, later, contents);
  });
  const classified = (it: string) =>
    Promise.resolve(classifyChanges(changes, it, { ...settings, scripts: "" }));
  return {
    lab: { root: ws.root, commit, contents },
    fingerprint: treeOf(later).fingerprint,
    classified,
    settings,
  };
}

/** The tree that a goal was achieved on may still be here, or have been committed since. */
async function findProven(goal: GoalHandle, record: GoalRecord): Promise<Site> {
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

async function findSite(subject: Subject): Promise<Site> {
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

async function probeSite(
  goal: GoalHandle,
  { lab, classified, settings }: Site,
  items: readonly LedgerItem[],
  options: CheckOptions,
  proven?: KeptRound,
): Promise<Probed> {
  const checks = [];
  for (const command of commandsOf(items)) {
    const { id } = items.find(({ verify }) => verify === command)!;
    const { durationMs = 0, account, without } = proven?.checks.find((it) => it.id === id) ?? {};
    const proof = without && account
      && { durationMs, failures: [...account.shownBy ?? [], ...account.fixed ?? []] };
    checks.push({ command, proof, changes: await classified(command) });
  }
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
  site: Site,
  options: CheckOptions,
) {
  const items = withProjectItems(record.goal.spec.ledger, site.settings);
  const commands = commandsOf(items);
  const kept = readProbe(goal, diff);
  if (
    kept?.commands.join("\0") === commands.join("\0") && kept.untried.every(({ reason }) => reason !== "time")
  ) return;
  const proven = roundsOf(goal, record).findLast((it) => it.tree === site.fingerprint && accountOf(it));
  keepProbe(goal, diff, commands, await probeSite(goal, site, items, options, proven));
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
  await probeOnce(goal, record, diff, await findSite(subject), {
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
  return probeSite(goal, await inTree(work), items, options);
}
