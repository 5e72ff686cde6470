// Runs the published agent hosts against a scripted model, cut off from every network. A first argument of `commands`
// chooses the hosts that have no preset. Other arguments go to `deno test`.
import { install, offline, run } from "./tools.ts";

const PRESETS = {
  packages: ["@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.4", "@google/gemini-cli@0.72.0"],
  tests: ["sessions", "runs", "sandbox"],
};
const COMMANDS = {
  packages: ["opencode-ai@1.19.5", "@github/copilot@1.0.102", "@earendil-works/pi-coding-agent@1.12.0"],
  tests: ["commands"],
};

const isCommands = Deno.args[0] === "commands";
const { packages, tests } = isCommands ? COMMANDS : PRESETS;
const files = tests.map((name) => `tests/cli/hosts/real/${name}.ts`);
const flags = Deno.args.slice(isCommands ? 1 : 0);
await run(offline([Deno.execPath(), "test", "-A", "--no-check", ...files, ...flags]), {
  // Codex lets commands write all of /tmp, and will not keep its helper programs there.
  env: { HOST_PROGRAMS: await install(packages), TMPDIR: "/var/tmp" },
});
