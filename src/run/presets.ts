import type { Job } from "../../gen/types.ts";

/** Each host in its own sandbox or edit-only mode, read-only for planning, and never with a bypass flag. */
const PRESETS = new Map<string, Record<Job["kind"], string>>([
  ["claude", {
    plan: "claude -p --permission-mode plan",
    build: "claude -p --permission-mode acceptEdits",
  }],
  ["codex", {
    plan: "codex exec --sandbox read-only --skip-git-repo-check -",
    build: "codex exec --sandbox workspace-write --skip-git-repo-check -",
  }],
  ["gemini", {
    plan: "gemini --approval-mode plan -p 'Follow the instructions above.'",
    build: "gemini --approval-mode auto_edit -p 'Follow the instructions above.'",
  }],
]);

/** The shell command for an agent, which is a preset's name or already a command. */
export function agentCommand(agent: string, kind: Job["kind"]): string {
  return PRESETS.get(agent)?.[kind] ?? agent;
}
