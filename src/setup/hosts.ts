// Each host's contract: which files it reads, and what goes into them.
import { skill } from "../../gen/skill.ts";
import type { SetupHost } from "../../gen/types.ts";
import { Settings, type SettingsEntry } from "./settings.ts";

export type AgentHost = Exclude<SetupHost, "github">;

/** The folder, inside each host's own, for what belongs to this machine. Git ignores it. */
export function localFolder(host: SetupHost): string {
  return `.${host}/goal-local`;
}

/** Gives the shell words that start goal, from the shell words for the workspace root. */
export type Start = (root: string) => string;

export interface HostFiles {
  settings: Settings[];
  /** The files that are wholly ours, by path. */
  pages: Record<string, string>;
  /** What the user must still do. */
  next: string;
}

const GIT_ROOT = "$(git rev-parse --show-toplevel 2>/dev/null || pwd)";

function skillIn(folder: string): HostFiles["pages"] {
  return Object.fromEntries(Object.entries(skill).map(([name, page]) => [`${folder}/${name}`, page]));
}

function hook(event: string, name: string, value: unknown): SettingsEntry {
  return { path: ["hooks", event], listed: true, value, command: new RegExp(`\\bgoal['"]? hook ${name}\\b`) };
}

/** With no matcher, the first hook runs at every start, and after compaction. */
function groupedHooks(goal: string, stopEvent = "Stop"): SettingsEntry[] {
  return [["SessionStart", "session-start"], [stopEvent, "stop"]].map(([event, name]) =>
    hook(event, name, { hooks: [{ type: "command", command: `${goal} hook ${name}` }] })
  );
}

function server(key: string, goal: string, flags: string[] = []): SettingsEntry {
  const value = goal === "goal"
    ? { command: goal, args: ["mcp", ...flags] }
    : { command: "sh", args: ["-c", `${goal} mcp "$@"`, "sh", ...flags] };
  return { path: [key, "goal"], value, command: /\bgoal['"]? mcp\b/ };
}

export const HOSTS: Record<AgentHost, (start: Start) => HostFiles> = {
  claude(start) {
    const goal = start("${CLAUDE_PROJECT_DIR:-.}");
    return {
      settings: [
        new Settings(".claude/settings.json", groupedHooks(goal)),
        new Settings(".mcp.json", [server("mcpServers", goal)]),
      ],
      pages: skillIn(".claude/skills"),
      next: "Start a new Claude Code session, and approve the goal MCP server when it asks.",
    };
  },
  codex: (start) => ({
    settings: [
      new Settings(".codex/hooks.json", groupedHooks(start(GIT_ROOT))),
      new Settings(".codex/config.toml", [server("mcp_servers", start(GIT_ROOT))]),
    ],
    pages: skillIn(".agents/skills"),
    next: "Start Codex, trust this project, and trust both hooks in /hooks. Until then it skips them.",
  }),
  gemini: (start) => ({
    settings: [
      new Settings(".gemini/settings.json", [
        ...groupedHooks(start("."), "AfterAgent"),
        server("mcpServers", start(".")),
      ]),
    ],
    pages: skillIn(".gemini/skills"),
    next: "Start a new Gemini CLI session, and trust this folder if it asks.",
  }),
  cursor: (start) => ({
    settings: [
      new Settings(".cursor/hooks.json", [
        { path: ["version"], value: 1 },
        ...[["sessionStart", "session-start"], ["stop", "stop"]].map(([event, name]) =>
          hook(event, name, { command: `${start(".")} hook ${name} --dialect cursor` })
        ),
      ]),
      // Cursor need not start a server in the project's folder.
      new Settings(".cursor/mcp.json", [
        server("mcpServers", start("${workspaceFolder}"), ["--workspace-root", "${workspaceFolder}"]),
      ]),
    ],
    pages: skillIn(".cursor/skills"),
    next: "Start a new Cursor chat, and enable the goal MCP server in its settings.",
  }),
};
