// Runs the published agent hosts against a scripted model, cut off from every network. Arguments go to `deno test`.
import { install, offline, run } from "./tools.ts";

const programs = await install([
  "@anthropic-ai/claude-code@2.1.358",
  "@openai/codex@0.177.4",
  "@google/gemini-cli@0.72.0",
]);
const files = ["sessions", "runs", "sandbox"].map((name) => `tests/cli/hosts/real/${name}.ts`);
await run(offline([Deno.execPath(), "test", "-A", "--no-check", ...files, ...Deno.args]), {
  // Codex lets commands write all of /tmp, and will not keep its helper programs there.
  env: { HOST_PROGRAMS: programs, TMPDIR: "/var/tmp" },
});
