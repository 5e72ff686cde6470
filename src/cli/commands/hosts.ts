// Commands for other programs: agents' hosts, shells, and readers of our schemas.
import * as inputs from "../../../gen/commands.ts";
import { schemas } from "../../../gen/schemas.ts";
import type { SchemaList, SetupResult } from "../../../gen/types.ts";
import { GoalError } from "../../system/errors.ts";
import { defineCommand } from "./command.ts";

export const setupCommand = defineCommand({
  summary: "Write the project's settings, or set up an agent's host or the CI workflow",
  details:
    "With no host, it writes `goal.config.yaml` with the test command that it finds. A host gets the hooks, the MCP server and the skill. "
    + "It writes only in the workspace, and keeps your other settings and comments. Repeating it changes nothing. If a file cannot be parsed, it is named and nothing is written.",
  input: inputs.setup,
  outputs: ["outputs/setup-result"],
  argument: "host",
  effect: "write",
  examples: ["", "claude", "codex --dry-run", "cursor --remove", "github"],
  text: ({ host, dryRun, changes, checks = [], next }: SetupResult, screen, { remove }) =>
    [
      changes.length === 0
      && (remove ? `Nothing to remove for ${host}.` : `Already set up for ${host ?? "this project"}.`),
      ...changes.map(({ action, path }) =>
        `${screen.paint("dim", dryRun ? `would ${action}` : `${action}d`)} ${path}`
      ),
      ...checks.map((check) => `Every goal must pass \`${check}\`.`),
      next && screen.wrap(next),
    ].filter(Boolean).join("\n"),
});

export const hookSessionStartCommand = defineCommand({
  summary: "Give a session its goal's brief, or the open goals",
  details:
    "For an agent's host, which sends its event on stdin when a session starts, resumes or is compacted. On any error it answers {} and exits 0.",
  input: inputs.hookSessionStart,
  outputs: ["outputs/hook-reply"],
  effect: "read",
  examples: [""],
});

export const hookStopCommand = defineCommand({
  summary: "Keep an attached session from stopping with its goal unproven",
  details:
    "For an agent's host, which sends its event on stdin. It runs no check, gives up after three blocks without progress, and on any error answers {} and exits 0.",
  input: inputs.hookStop,
  outputs: ["outputs/hook-reply"],
  effect: "write",
  examples: [""],
});

export const mcpCommand = defineCommand({
  summary: "Serve the everyday commands as MCP tools, over stdio",
  details: "Without --allow-exec, no tool runs a check or touches a file outside the workspace.",
  input: inputs.mcp,
  outputs: [],
  effect: "exec",
  examples: ["", "--allow-exec"],
});

const catalogue = Object.entries(schemas).map(([path, schema]) => {
  const [group, name] = path.split("/") as [SchemaList["schemas"][number]["group"], string];
  return { name: group === "commands" ? `${name}-input` : name, group, schema };
});

/** `GoalCriteria` and `goal-criteria` are the same name. */
const fold = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, "");

export const schemaCommand = defineCommand({
  summary: "Print a self-contained JSON Schema, or list them",
  details: "There is one for each kind of record, each input file, and each command's input and JSON output.",
  input: inputs.schema,
  outputs: ["outputs/schema-list"],
  argument: "kind",
  effect: "read",
  examples: ["", "Goal", "review-file"],
  run({ kind }): SchemaList | Record<string, unknown> {
    if (!kind) {
      return {
        schemas: catalogue.map(({ name, group, schema }) => ({
          name,
          group,
          description: schema.description,
        })),
      };
    }
    const found = catalogue.find(({ name }) => fold(name) === fold(kind));
    if (found) return found.schema;
    throw new GoalError("not-found", `There is no schema "${kind}"`, "Run `goal schema` to list them");
  },
  document: (output, { kind }) => kind && JSON.stringify(output, null, 2),
  text: (output, screen) =>
    screen.table(
      ["SCHEMA", "GROUP", "DESCRIBES"],
      (output as SchemaList).schemas.map((it) => [it.name, it.group, it.description]),
    ),
});

/** Each script only hands the words so far to `goal __complete`, so it never goes out of date. */
const SCRIPTS = {
  bash: `_goal() {
  local IFS=$' \\n'
  COMPREPLY=($(goal __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _goal goal
`,
  zsh: `#compdef goal
_goal() {
  local -a found
  found=(\${(f)"$(goal __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [ "$funcstack[1]" = _goal ]; then _goal "$@"; else compdef _goal goal; fi
`,
  fish: `function __goal_complete
    set -l current (commandline -ct)
    goal __complete (commandline -opc)[2..-1] "$current" 2>/dev/null | string match -r '.+'
    or __fish_complete_path "$current"
end
complete -c goal -f -a '(__goal_complete)'
`,
};

export const completionCommand = defineCommand({
  summary: "Print a script that completes commands, flags and goal IDs",
  details:
    "Load it with `source <(goal completion bash)`, the same for zsh, or `goal completion fish | source`.",
  input: inputs.completion,
  outputs: [],
  argument: "shell",
  effect: "read",
  examples: ["bash"],
  run: ({ shell }) => SCRIPTS[shell],
  document: (script) => script,
});
