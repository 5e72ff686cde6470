// Runs the published agent hosts against a scripted model, cut off from every network. Arguments go to `deno test`.
import { install, offline, run } from "./tools.ts";

const programs = await install([
  "@anthropic-ai/claude-code@2.1.358",
  "@openai/codex@0.177.4",
  "@google/gemini-cli@0.72.0",
]);
await run(offline([Deno.execPath(), "test", "-A", "--no-check", "tests/hosts/real/hosts.ts", ...Deno.args]), {
  env: { HOST_PROGRAMS: programs },
});
