// Has Promptfoo validate the skill's evaluations and render every case. No model is called, and nothing is scored.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./paths.ts";
import { install, offline, run } from "./tools.ts";

interface Result {
  vars: { situation: string };
  response?: { output: string };
}

// Promptfoo needs a newer Node than the project does.
const programs = await install(["promptfoo@0.126.0", "node@22.24.0"]);
const home = mkdtempSync(join(ROOT, "dist/evals-"));
const output = join(home, "results.json");

function promptfoo(...args: string[]): Promise<void> {
  const command = ["promptfoo", ...args, "--config", "tests/evals/promptfooconfig.yaml"];
  return run(Deno.build.os === "linux" ? offline(command) : command, {
    clearEnv: true,
    // Its table of passes and failures would describe the stand-in.
    stdout: args[0] === "eval" ? "null" : "inherit",
    env: {
      PATH: `${programs}:${Deno.env.get("PATH")}`,
      HOME: home,
      PROMPTFOO_DISABLE_TELEMETRY: "1",
      PROMPTFOO_DISABLE_UPDATE: "1",
      PROMPTFOO_FAILED_TEST_EXIT_CODE: "0",
    },
  });
}

await promptfoo("validate", "config");
await promptfoo(
  "eval",
  "--grader",
  "echo",
  "--no-cache",
  "--no-share",
  "--no-progress-bar",
  "--output",
  output,
);
const results: Result[] = JSON.parse(readFileSync(output, "utf8")).results.results;
rmSync(home, { recursive: true });

assert.ok(results.length > 0, "Promptfoo found no cases");
for (const { vars, response } of results) {
  const [system, user] = JSON.parse(response!.output);
  assert.ok(
    system.content.includes("# Goal ledger") && user.content.includes(vars.situation),
    vars.situation,
  );
}
console.log(`${results.length} cases load and render with the skill. No model was scored.`);
