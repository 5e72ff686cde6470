import path from "path-browserify";
import { contract } from "../../gen/commands/report.ts";
import type { ReportInput, WrittenFile } from "../../gen/types.ts";
import { reachable } from "../model/backlog/graph.ts";
import { requireAtMost } from "../model/base/limits.ts";
import { plural } from "../model/base/text.ts";
import { ledgerView, needsTree } from "../model/ledger/view.ts";
import { readStory } from "../stores/codec/excerpts.ts";
import { readGoal } from "../stores/codec/load.ts";
import { describedBy } from "../stores/folder/checked-summaries.ts";
import { catalogAround, catalogRoots } from "../stores/folder/roots.ts";
import { refuseBroken, scan, SUMMARIES, warnOfBroken } from "../stores/folder/scan.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { ensureFolder, writeOutput } from "../system/durable.ts";
import { inputName } from "../system/input.ts";
import type { Workspace } from "../system/workspace.ts";
import { defineCommand } from "./command.ts";

/** How much of plans, results and evidence a page quotes. Its goals share this equally. */
const QUOTED_BYTES = 32 * 1024 * 1024;
/** With more, a browser would struggle to open the page. */
const MOST_GOALS = 10_000;

interface Selection {
  roots: string[];
  count: number;
  focus?: string;
  only?: string[];
}

async function select(ws: Workspace, input: ReportInput): Promise<Selection> {
  if (!input.goal && !input.goalDir) {
    const roots = catalogRoots(ws, input.goalsRoot);
    return { roots, count: (await scan(ws, roots, SUMMARIES)).goals.length };
  }
  const dir = await selectGoal(ws, input);
  const focus = (await readGoal(ws, dir)).goal.metadata.name;
  const home = ws.resolve(path.dirname(dir));
  const around = catalogAround(ws, home);
  // A promoted copy must not hide the very goal that was asked for.
  const roots = (await scan(ws, around, SUMMARIES, [focus])).dirOf(focus) === dir ? around : [home];
  const { goals } = await scan(ws, roots, SUMMARIES);
  const partsOf = Map.groupBy(goals, (goal) => goal.parent);
  const parts = new Set([focus]);
  for (const id of parts) for (const part of partsOf.get(id) ?? []) parts.add(part.id);
  const only = [...reachable(goals, [...parts])].sort();
  return { roots, count: only.length, focus, only };
}

export default defineCommand({
  summary: "Write one self-contained HTML page that shows the goals and their proof",
  details: "The page needs no network and no server. It runs no check. A broken record is named on the page.",
  input: contract,
  outputs: ["outputs/written-file"],
  argument: "goal",
  effect: "write",
  examples: ["", "fix-the-parser --output ../report.html"],
  async run(input, ws): Promise<WrittenFile> {
    const file = input.output ? ws.resolveFile(input.output) : ws.statePath("report.html");
    const { roots, count, focus, only } = await select(ws, input);
    requireAtMost(count, MOST_GOALS, "goals on one page", "Name one goal, or a smaller --goals-root");
    const reading = describedBy((record, folder) => readStory(folder, record, QUOTED_BYTES / count));
    const { goals, broken } = await scan(ws, roots, reading, only);
    refuseBroken(broken.filter(({ goalID }) => goalID === focus));
    warnOfBroken(ws, broken);
    const tree = goals.some(({ record }) => needsTree(record))
      ? (await (await import("../worktree/tree.ts")).readTree(ws.root)).fingerprint
      : undefined;
    const { reportPage } = await import("../views/report/page.ts");
    const page = reportPage({
      goals: goals.map((goal) => (
        { ...goal, ledger: ledgerView(goal.record, needsTree(goal.record) ? tree : undefined) }
      )),
      broken,
      focus,
      writtenAt: ws.system.now(),
    });
    if (!input.output) ensureFolder(ws, path.dirname(file));
    writeOutput(ws, file, page);
    return { path: input.output ? inputName(input.output) : ws.relative(file), goals: goals.length };
  },
  text: ({ path, goals }) => `Wrote a report on ${plural(goals, "goal")} to ${path}`,
});
