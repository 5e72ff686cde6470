// Each host's contract: which files it reads, and what goes into them.
import { parse, patch } from "@decimalturn/toml-patch";
import { skill } from "../../../gen/skill.ts";
import type { SetupHost } from "../../../gen/types.ts";
import { isObject, type Path, valueAt } from "../../system/formats/conform.ts";
import { withoutBom } from "../../system/text.ts";
import { json, type Syntax } from "./json.ts";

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

// Putting our entries into a settings file, and taking them out. Text in, text out.

export interface SettingsEntry {
  /** The key that holds the value, or the list that it joins. */
  path: string[];
  value: unknown;
  /** Set for a member of a list. */
  listed?: boolean;
  /** Recognises our entry by its command, even if edited. An entry without it, like `version`, is not only ours. */
  command?: RegExp;
}

/** Where `entry` lies under `node`, which is at `path`. A hook may be grouped with the user's own. */
function find(node: unknown, path: Path, entry: SettingsEntry): Path | undefined {
  if (Array.isArray(node)) return node.map((it, index) => find(it, [...path, index], entry)).find(Boolean);
  if (!isObject(node)) return undefined;
  const isOurs = entry.command?.test([node.command, node.args].flat().join(" "));
  return isOurs ? path : find(node.hooks, [...path, "hooks"], entry);
}

function add(syntax: Syntax, text: string, entry: SettingsEntry): string {
  const root = syntax.parse(text);
  const { path, listed, value } = entry;
  for (let depth = 0; depth < path.length; depth++) {
    const parent = valueAt(root, path.slice(0, depth));
    if (!isObject(parent)) {
      throw new SyntaxError(`${path.slice(0, depth).join(".") || "it"} must be a mapping`);
    }
    if (parent[path[depth]] !== undefined) continue;
    const nested = path.slice(depth + 1).reduceRight(
      (inner, key) => ({ [key]: inner }),
      listed ? [value] : value,
    );
    return syntax.add(text, path.slice(0, depth + 1), nested);
  }
  const present = valueAt(root, path);
  if (!entry.command || find(present, path, entry)) return text;
  if (listed && Array.isArray(present)) return syntax.add(text, [...path, present.length], value);
  throw new SyntaxError(`${path.join(".")} ${listed ? "must be a list" : "is already another program"}`);
}

/** Removes our entry, and any list or mapping that is left empty, unless that would lose a comment. */
function remove(syntax: Syntax, text: string, entry: SettingsEntry): string {
  const root = syntax.parse(text);
  const path = find(valueAt(root, entry.path), entry.path, entry);
  if (!path) return text;
  let result = syntax.remove(text, path);
  for (let depth = path.length - 1; depth > 0; depth--) {
    const holder = path.slice(0, depth);
    if (Object.keys(valueAt(root, holder) as object).length > 1 && path[depth] !== "hooks") break;
    const wider = syntax.remove(text, holder);
    if (syntax.countComments(wider) < syntax.countComments(result)) break;
    result = wider;
  }
  return remove(syntax, result, entry);
}

/** A settings file with some entries of ours. Its methods throw a SyntaxError for text that they cannot edit. */
class Settings {
  private readonly syntax: Syntax;

  constructor(readonly path: string, private readonly entries: readonly SettingsEntry[]) {
    this.syntax = path.endsWith(".toml") ? toml : json;
  }

  install(text = ""): string {
    return this.edit(text, add);
  }

  /** Gives nothing if the file held only what we added. */
  uninstall(text: string): string | undefined {
    const rest = this.edit(text, remove);
    if (rest === text || this.syntax.countComments(rest) > 0) return rest;
    const shared = this.entries.filter((entry) => !entry.command).map(({ path }) => path[0]);
    return Object.keys(this.syntax.parse(withoutBom(rest)) as object).every((key) => shared.includes(key))
      ? undefined
      : rest;
  }

  private edit(text: string, change: typeof add): string {
    const body = withoutBom(text);
    return text.slice(0, text.length - body.length)
      + this.entries.reduce((edited, entry) => change(this.syntax, edited, entry), body);
  }
}

function edit(
  text: string,
  path: Path,
  change: (parent: Record<string, unknown>, key: string) => void,
): string {
  const root = parse(text);
  change(valueAt(root, path.slice(0, -1)) as Record<string, unknown>, String(path.at(-1)));
  return patch(text, root, { inlineTableStart: 2, ...!text && { trailingNewline: 1 } });
}

const toml: Syntax = {
  parse(text) {
    try {
      return parse(text);
    } catch (error) {
      // The library's message quotes the line, which may hold a secret.
      const { line, message } = error as Error & { line: number };
      throw new SyntaxError(`line ${line} is not valid TOML: ${message.split("\n").at(-1)}`);
    }
  },
  add: (text, path, value) => edit(text, path, (parent, key) => parent[key] = value),
  remove: (text, path) => edit(text, path, (parent, key) => delete parent[key]),
  countComments: (text) => text.split("#").length - 1,
};
