// Many agents at once, in a repository of 5,000 files. To run it alone: deno run -A scripts/bench/fleet.ts
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { GOAL } from "../paths.ts";
import { git, write } from "./fixtures.ts";
import { printHeader, printRow, timed } from "./measure.ts";

const GOALS = 16;
const FILES = 5000;
const AGENT_SECONDS = 10;

/** The seconds that a fleet takes over a new backlog, half of which is project goals. */
async function timeFleet(cwd: string, jobs: number, agentSeconds: number): Promise<number> {
  mkdirSync(cwd);
  git(cwd, "init", "-q");
  for (let file = 0; file < FILES; file++) {
    write(cwd, `src/part-${file % 100}/file-${file}.js`, `export const value = ${file};\n`.repeat(40));
  }
  for (let goal = 0; goal < GOALS; goal++) {
    const flags = [
      `--goal-id=g${goal}`,
      `--scope=${goal % 2 ? "project" : "workspace"}`,
      "--title=T",
      "--item=I",
    ];
    await timed({ argv: [GOAL, "init", ...flags, `--verify=test -f g${goal}.txt`], cwd });
  }
  git(cwd, "add", "-A");
  git(cwd, "commit", "-qm", "Start");
  const agent = `sleep ${agentSeconds}; echo done > $GOAL_ID.txt`;
  return (await timed({ argv: [GOAL, "run", "--all", "--yes", `--jobs=${jobs}`, `--agent=${agent}`], cwd }))
    .ms / 1000;
}

export async function benchFleet(scratch: string, agentSeconds = AGENT_SECONDS): Promise<void> {
  const one = await timeFleet(join(scratch, "fleet-1"), 1, agentSeconds);
  const eight = await timeFleet(join(scratch, "fleet-8"), 8, agentSeconds);
  printHeader(
    `${GOALS} goals whose agents sleep ${agentSeconds} s`,
    "`--jobs 1`: s",
    "`--jobs 8`: s",
    "Times as fast",
    "Our cost for each goal: ms",
  );
  printRow(one, eight.toFixed(1), one / eight, 1000 * (one / GOALS - agentSeconds));
}

if (import.meta.main) {
  const scratch = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "goal-bench-" }));
  Deno.env.set("XDG_STATE_HOME", join(scratch, "state"));
  await benchFleet(scratch, Number(Deno.args[0] ?? AGENT_SECONDS)).finally(() =>
    rmSync(scratch, { recursive: true })
  );
}
