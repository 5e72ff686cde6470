// Who is running this command.
import { oneLine } from "../model/base/text.ts";
import { nonBlank } from "../model/base/validate.ts";
import { readClaims } from "../stores/home/claims.ts";
import type { System } from "../system/system.ts";
import { Workspace } from "../system/workspace.ts";
import { type GoalHandle, keyOf } from "./context.ts";

/** The variable that each agent host sets in the shells that it starts. */
const AGENT_SHELLS = {
  CLAUDECODE: "claude",
  CODEX_SANDBOX: "codex",
  CODEX_SANDBOX_NETWORK_DISABLED: "codex",
  CODEX_THREAD_ID: "codex",
  GEMINI_CLI: "gemini",
  CURSOR_AGENT: "cursor",
  GOAL_PHASE: "agent",
};

/** The agent in whose shell this is, if it is in one. */
export function agentName({ env }: System): string | undefined {
  return Object.entries(AGENT_SHELLS).find(([variable]) => env(variable))?.[1];
}

/** `Name <address>` as git would sign a commit here, if it has been told. */
export async function gitIdentity({ root }: Workspace): Promise<string | undefined> {
  const { git } = await import("../worktree/git.ts");
  const signature = await git(root, ["var", "GIT_AUTHOR_IDENT"], { settings: ["user.useConfigOnly=true"] })
    .catch(() => "");
  return /^.*>/.exec(signature)?.[0];
}

export async function callerName(ws: Workspace, given: string | undefined): Promise<string> {
  if (given) return oneLine(nonBlank(given, "--as"));
  const { system } = ws;
  return agentName(system) ?? system.env("GIT_AUTHOR_NAME") ?? (await gitIdentity(ws))?.replace(/ *<.*/, "")
    ?? system.env("USER") ?? "someone";
}

/** The author's name: `given`, or else whoever claimed the goal in this worktree, or else the caller. */
export function authorOf(goal: GoalHandle, given?: string): Promise<string> {
  const claim = readClaims(goal.home).get(keyOf(goal));
  const isHolder = claim?.worktree === goal.home.worktree && !claim.run;
  return callerName(goal.ws, given ?? (isHolder ? claim.by : undefined));
}
