// The commands that work on git's history, in a workspace whose goals are committed.
import { git } from "./fixtures.ts";
import { type Call, measure, printHeader, printRow } from "./measure.ts";
import type { Workbench } from "./workbench.ts";

export const HISTORY_ROWS = [
  "validate --against base",
  "audit base",
  "dispatch --image image --agent true --remote origin --dry-run",
  "merge",
];

/** Branches `side` and `work` from `base`, where each writes to the goal `main`, and `work` achieves it. */
async function diverge(bench: Workbench): Promise<void> {
  const commit = () => (git(bench.root, "add", "-A"), git(bench.root, "commit", "-qm", "Step"));
  bench.remove(".gitignore");
  git(bench.root, "checkout", "-qb", "base");
  commit();
  git(bench.root, "checkout", "-qb", "side");
  await bench.goal("note main --message M");
  commit();
  git(bench.root, "checkout", "-qb", "work", "base");
  await bench.goal("verify main").catch(() => {});
  bench.write("done", "");
  await bench.goal("finish main");
  commit();
  git(bench.root, "clone", "-q", "--bare", ".", `${bench.root}.git`);
  git(bench.root, "remote", "add", "origin", `${bench.root}.git`);
}

function conflict({ root }: Workbench): void {
  git(root, "reset", "-q", "--hard");
  new Deno.Command("git", { args: ["merge", "side"], cwd: root }).outputSync();
}

export async function benchHistory(benches: readonly Workbench[], empty: Call): Promise<void> {
  for (const bench of benches) await diverge(bench);
  printHeader("Branches", "Command", "Small: ms", "starts", "MB", "1,000 goals: ms", "starts", "MB");
  for (const args of HISTORY_ROWS) {
    const cells = [];
    for (const bench of benches) {
      const { ms, ratio, megabytes } = await measure(
        bench.call(args),
        empty,
        () => args === "merge" && conflict(bench),
      );
      cells.push(ms, ratio, megabytes);
    }
    printRow(`\`${args.replace(/ --image.* origin/, "")}\``, ...cells);
  }
}
