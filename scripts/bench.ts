// Times every command, and the work at sizes that commands seldom reach. docs/figures.md has the main results.
// usage: deno task bench [--seed N] [--only PATTERN]
// The pattern matches a command, or: tools, branches, tree, loop, huge, replay, import, fleet
import { rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { benchCommands } from "./bench/commands.ts";
import type { Size } from "./bench/fixtures.ts";
import { benchFleet } from "./bench/fleet.ts";
import { benchHistory } from "./bench/history.ts";
import { benchImport } from "./bench/import.ts";
import { benchMcp } from "./bench/mcp.ts";
import { benchScratch } from "./bench/proof.ts";
import { benchFingerprint, benchHugeCatalog, benchLoop } from "./bench/scale.ts";
import { Workbench } from "./bench/workbench.ts";

const SIZES = {
  small: { goals: 5, attempts: 3, items: 5, files: 50 },
  large: { goals: 10_000, attempts: 500, items: 20, files: 5000 },
  medium: { goals: 1000, attempts: 100, items: 20, files: 5000 },
  tree: { goals: 1, attempts: 1, items: 1, files: 50_000 },
  huge: { goals: 100_000, attempts: 1, items: 1, files: 1, bare: true },
} satisfies Record<string, Size>;
/** The index trusts no file until it has been left alone for a while. */
const SETTLE_MS = 3000;

const { values } = parseArgs({
  args: Deno.args,
  options: { seed: { type: "string" }, only: { type: "string" } },
});
const seed = Number(values.seed ?? 1 + Math.floor(Math.random() * 1e6));
const only = new RegExp(values.only ?? "");
const scratch = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "goal-bench-" }));
Deno.env.set("XDG_STATE_HOME", join(scratch, "state"));
Deno.writeTextFileSync(join(scratch, "empty.js"), "");
const empty = { argv: [Deno.execPath(), "run", "--no-config", "empty.js"], cwd: scratch };

let made = 0;

async function workbench(size: keyof typeof SIZES): Promise<Workbench> {
  const bench = await Workbench.make(join(scratch, `${size}-${++made}`), SIZES[size], seed);
  new Deno.Command("sync").outputSync();
  await new Promise((done) => setTimeout(done, SETTLE_MS));
  // Git too reads a file again at each call if it was written in the same second as git's own index.
  new Deno.Command("git", { args: ["update-index", "--refresh"], cwd: bench.root }).outputSync();
  return bench;
}

try {
  console.log(`Seed ${seed}`);
  const [small, large] = [await workbench("small"), await workbench("large")];
  await benchCommands([small, large], empty, only);
  if (only.test("tools")) await benchMcp([small, large]);
  if (only.test("loop")) await benchLoop(small);
  if (only.test("branches")) await benchHistory([await workbench("small"), await workbench("medium")], empty);
  if (only.test("tree")) await benchFingerprint(await workbench("tree"));
  if (only.test("huge")) await benchHugeCatalog(await workbench("huge"), empty);
  if (only.test("replay")) await benchScratch(scratch);
  if (only.test("import")) await benchImport(scratch);
  if (only.test("fleet")) await benchFleet(scratch);
} finally {
  rmSync(scratch, { recursive: true });
}
