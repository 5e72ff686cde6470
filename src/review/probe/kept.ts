// A goal's latest probe, as the home keeps it. It holds wherever the work lies, for as long as the diff is the same.
import { contract } from "../../../gen/records/probe.ts";
import type { KeptProbe } from "../../../gen/types.ts";
import { type GoalHandle, keyOf } from "../../record/context.ts";
import { ownFiles } from "../../record/tree/listing.ts";
import { digest } from "../../system/digest.ts";
import { fileDiffs } from "../views/diff.ts";
import type { Probed } from "./search.ts";

const nameOf = (goal: GoalHandle): string => `probes/${keyOf(goal)}.json`;

/** Leaves out all in which the diff of a working copy differs from that of a commit with the same work. */
function digestOf({ ws }: GoalHandle, diff: string): string {
  const isOwn = ownFiles(ws.root);
  const edits = fileDiffs({ diff }).filter(({ path }) => !isOwn(path)).flatMap(({ path, lines }) =>
    lines.filter(({ kind }) => kind === "added" || kind === "removed")
      .map(({ number, text }) => `${path} ${number} ${text.trimEnd()}`)
  );
  return digest(edits.sort().join("\n"));
}

export function readProbe(goal: GoalHandle, diff: string): KeptProbe | undefined {
  const kept = goal.home.read(nameOf(goal), contract);
  return kept?.work === (kept && digestOf(goal, diff)) ? kept : undefined;
}

export function keepProbe(goal: GoalHandle, diff: string, commands: string[], probed: Probed): void {
  goal.home.write(nameOf(goal), { work: digestOf(goal, diff), commands, ...probed } satisfies KeptProbe);
}
