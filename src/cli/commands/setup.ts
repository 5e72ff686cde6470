import { contract } from "../../../gen/commands/setup.ts";
import type { SetupResult } from "../../../gen/types.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Install the hooks, MCP server and skill for an agent's host, or the CI workflow",
  details:
    "It writes only in the workspace, and keeps your other settings and comments. Repeating it changes nothing. If a file cannot be parsed, it is named and nothing is written.",
  input: contract,
  outputs: ["outputs/setup-result"],
  argument: "host",
  effect: "write",
  examples: ["claude", "codex --dry-run", "cursor --remove", "github"],
  text: ({ host, dryRun, changes, next }: SetupResult, screen, { remove }) =>
    [
      changes.length === 0 && (remove ? `Nothing to remove for ${host}.` : `Already set up for ${host}.`),
      ...changes.map(({ action, path }) =>
        `${screen.paint("dim", dryRun ? `would ${action}` : `${action}d`)} ${path}`
      ),
      next && screen.wrap(next),
    ].filter(Boolean).join("\n"),
});
