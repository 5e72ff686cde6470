import type { Job } from "../../../gen/types.ts";
import { shellWord } from "../../model/base/text.ts";

function rule(decision: "allow" | "deny", tools: string[], condition = ""): string {
  return `[[rule]]\ndecision = "${decision}"\ntoolName = ${
    JSON.stringify(tools)
  }\npriority = 999\n${condition}\n`;
}

/**
 * Without a terminal, Gemini CLI lets the model enter and leave plan mode unasked, and on leaving it approves every
 * tool. Only a policy file can forbid that. Naming one hides the user's own, so those are named too.
 */
function gemini(mode: string, rules: string): string {
  const policy = shellWord(rule("deny", ["enter_plan_mode", "exit_plan_mode"]) + rules);
  return `rules=$(mktemp -d) && trap 'rm -r "$rules"' EXIT && printf %s ${policy} > "$rules/goal.toml" && `
    + `gemini --approval-mode ${mode} --policy "$rules" --policy "\${GEMINI_CLI_HOME:-$HOME}/.gemini/policies" `
    + "-p 'Follow the instructions above.'";
}

/**
 * Each host in its own sandbox or edit-only mode, read-only for planning, and never with a bypass flag. A builder
 * may leave notes. The hosts' plan modes are not used: they have the model write a file in place of its answer.
 */
const PRESETS = new Map<string, Record<Job["kind"], string>>([
  ["claude", {
    plan: "claude -p --permission-mode dontAsk --tools Read,Grep,Glob --strict-mcp-config",
    build: "claude -p --permission-mode acceptEdits --allowedTools 'Bash(goal note:*)'",
  }],
  ["codex", {
    plan: "codex exec --sandbox read-only --skip-git-repo-check -",
    build: "codex exec --sandbox workspace-write --skip-git-repo-check -",
  }],
  ["gemini", {
    plan: gemini("default", rule("deny", ["write_file", "replace", "run_shell_command"])),
    build: gemini("auto_edit", rule("allow", ["run_shell_command"], `commandPrefix = "goal note"`)),
  }],
]);

/** The shell command for an agent, which is a preset's name or already a command. */
export function agentCommand(agent: string, kind: Job["kind"]): string {
  return PRESETS.get(agent)?.[kind] ?? agent;
}
