// What rounds have seen of each command. A failure that was seen can spare `finish` a replay.
import type { Sighting, Sightings } from "../../../gen/types.ts";
import { type GoalHandle, keyOf } from "../../record/context.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import type { RoundResult } from "../../record/format/round.ts";
import { isProtection } from "../../record/format/terms.ts";
import type { Tree } from "../../record/tree/listing.ts";
import { sha256Hex } from "../../system/digest.ts";
import { lacksPackage } from "../ecosystems/summary.ts";
import { takeSnapshot } from "../lab/snapshot.ts";
import { lineageKeys } from "./start.ts";
import { blobFolder, readSightings, writeSightings } from "./starts.ts";

/** Variables that differ from one shell to the next, and steer no test. */
const INCIDENTAL =
  /^(?:_|SHLVL|(?:OLD)?PWD|COLUMNS|LINES|(?:GOAL|TERM|TMUX|SSH|XDG_SESSION|CLAUDE|CODEX|GEMINI).*)$/;
/** The statuses of a check that somebody stopped. */
const STOPPED = [129, 130, 137, 143];

/** A hash of what checks depend on besides files. */
export function surroundings(shell = ""): string {
  const variables = Object.entries(Deno.env.toObject()).filter(([name]) => !INCIDENTAL.test(name)).sort();
  return sha256Hex(JSON.stringify([shell, variables]).replace(/[^":]*goal-path-[^":]*:/g, "")).slice(0, 16);
}

function ownSightings(goal: GoalHandle, { goal: { metadata } }: GoalRecord): Sightings {
  const stored = readSightings(goal.home, keyOf(goal));
  const { creationTimestamp: goalCreated } = metadata;
  return stored?.goalCreated === goalCreated ? stored : { goalCreated, commands: [], snapshots: [] };
}

/** What the rounds of the goal, and of those that it replaces, saw: each command's first result and latest failure. */
export function sightingsOf(goal: GoalHandle, record: GoalRecord): Sightings {
  const earlier = lineageKeys(goal, record).slice(1).flatMap((key) => readSightings(goal.home, key) ?? []);
  const all = [ownSightings(goal, record), ...earlier];
  const byCommand = new Map<string, Sighting>();
  for (const { command, first, firstNamed, failure } of all.flatMap(({ commands }) => commands)) {
    const later = byCommand.get(command);
    byCommand.set(command, {
      command,
      first: first ?? later?.first,
      firstNamed: firstNamed ?? later?.firstNamed,
      failure: later?.failure ?? failure,
    });
  }
  return {
    ...all[0],
    commands: [...byCommand.values()],
    snapshots: all.flatMap(({ snapshots }) => snapshots),
  };
}

export async function noteRound(
  goal: GoalHandle,
  record: GoalRecord,
  round: RoundResult,
  tree: Tree,
): Promise<void> {
  const { ws, home } = goal;
  const known = sightingsOf(goal, record);
  const byCommand = new Map(known.commands.map((it) => [it.command, it]));
  const failed = { tree: round.tree, at: ws.system.now(), surroundings: surroundings(round.shell) };
  for (const { verify: command, result, exitCode, tests, output } of round.checks.filter((it) =>
    !isProtection(it)
  )) {
    // Do not remember a timeout, a missing program or an empty run as a failure: they are easy to fake.
    const isFailure = result === "fail" && exitCode !== 0 && !STOPPED.includes(exitCode);
    if (!isFailure && result !== "pass") continue;
    const { first = { tree: round.firstTree, outcome: { result, tests } }, firstNamed, failure } =
      byCommand.get(command)
        ?? {};
    const isFlaky = failure?.tree === round.tree && !failure.uninstalled;
    byCommand.set(command, {
      command,
      first,
      firstNamed: firstNamed
        ?? (isFailure && tests?.failing ? { tree: round.tree, failing: tests.failing } : undefined),
      failure: isFailure
        ? { ...failed, tests, uninstalled: lacksPackage(output) || undefined }
        : isFlaky
        ? { ...failure, flaky: true }
        : failure,
    });
  }
  const commands = [...byCommand.values()];
  if (JSON.stringify(commands) === JSON.stringify(known.commands)) return;
  const trees = new Set(commands.flatMap(({ firstNamed, failure }) => [firstNamed?.tree, failure?.tree]));
  const snapshots = [...new Map(known.snapshots.map((it) => [it.tree, it])).values()].filter((it) =>
    trees.has(it.tree)
  );
  if (trees.has(round.tree) && !snapshots.some((it) => it.tree === round.tree)) {
    snapshots.push(await takeSnapshot(ws.root, tree, () => blobFolder(home, keyOf(goal))));
  }
  writeSightings(home, keyOf(goal), { goalCreated: known.goalCreated, commands, snapshots });
}
