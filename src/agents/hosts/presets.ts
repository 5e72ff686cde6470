// The command lines behind `claude`, `codex` and `gemini`. None uses a bypass flag. The hosts' plan modes are not
// used either: they have the model write a file in place of its answer.
import type { RunInput } from "../../../gen/types.ts";
import { shellWord } from "../../system/text.ts";

/** What a builder may do besides editing the workspace. A call without these is read-only. */
export interface Rights {
  /** The folder in which `goal` keeps what is private. */
  home: string;
  /** The check commands that the builder may run even where it has no sandbox. */
  checks: readonly string[];
}

export interface PresetSettings {
  rights?: Rights;
  /** What is left of `--max-cost`. */
  budgetUSD?: number;
}

const commandLine = (...words: string[]): string => words.map(shellWord).join(" ");

/** The commands of `goal` that a builder may run, with any arguments. */
function goalCommands({ checks }: Rights): string[] {
  const names = [
    "note",
    "pause",
    "restore",
    "brief",
    "show",
    "log",
    "ledger list",
    ...checks.length > 0 ? ["verify"] : [],
  ];
  return names.map((name) => `goal ${name}`);
}

/**
 * The hosts judge each part of `a && b` by itself. A check with signs that their rules would read as patterns is left
 * out, and can still be run through `goal verify`.
 */
function exactCommands({ checks }: Rights): string[] {
  const plain = checks.filter((check) => !/[\x00-\x1f()*\\]/.test(check));
  return [...new Set(plain.flatMap((check) => [check, ...check.split(" && ")]))];
}

/** Having bubblewrap is not enough, as many containers forbid what it needs. */
const CLAUDE_CAN_SANDBOX = "{ command -v sandbox-exec || { command -v socat && "
  + "bwrap --ro-bind / / --unshare-all --proc /proc --dev /dev true; }; } >/dev/null 2>&1";

function claude({ rights, budgetUSD }: PresetSettings): string {
  const budget = budgetUSD === undefined ? "" : ` --max-budget-usd ${Math.max(budgetUSD, 1e-4).toFixed(4)}`;
  const base = `claude -p --output-format stream-json --verbose${budget}`;
  if (!rights) return `${base} --permission-mode dontAsk --tools Read,Grep,Glob --strict-mcp-config`;
  const rules = [...goalCommands(rights).map((prefix) => `${prefix}:*`), ...exactCommands(rights)];
  const sandbox = {
    enabled: true,
    autoAllowBashIfSandboxed: true,
    allowUnsandboxedCommands: false,
    filesystem: { allowWrite: [rights.home] },
    // On macOS, a test could otherwise not start a server on loopback.
    network: { allowLocalBinding: true },
  };
  return `if ${CLAUDE_CAN_SANDBOX}; then set -- --settings ${shellWord(JSON.stringify({ sandbox }))}; fi; `
    + `${base} --permission-mode acceptEdits "$@" --allowedTools `
    + commandLine(...rules.map((rule) => `Bash(${rule})`));
}

/** A login shell may reset `PATH`, and so lose `goal`. */
function codex({ rights }: PresetSettings): string {
  const sandbox = rights ? commandLine("workspace-write", "--add-dir", rights.home) : "read-only";
  return `codex exec --json --skip-git-repo-check -c allow_login_shell=false --sandbox ${sandbox} -`;
}

function geminiRule(decision: "allow" | "deny", toolName: string | string[], condition = {}): string {
  const fields = Object.entries({ decision, toolName, priority: 999, ...condition });
  return `[[rule]]\n${fields.map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`).join("")}`;
}

/** Gemini CLI matches a pattern against the command as a JSON string, after its opening quote. */
function wholeCommand(command: string): string {
  return JSON.stringify(command).slice(1).replace(/[^\w ]/g, "\\$&");
}

/**
 * Only its settings files can turn on Gemini CLI's sandbox for commands, so its builder gets a list of commands.
 * Without a terminal, it lets the model enter and leave plan mode unasked, and on leaving it approves every tool.
 * Only a policy file can forbid that. Naming one hides the user's own, so those are named too.
 */
function gemini({ rights }: PresetSettings): string {
  const shell = "run_shell_command";
  const rules = rights
    ? [
      geminiRule("allow", shell, { commandPrefix: goalCommands(rights) }),
      ...exactCommands(rights).map((it) => geminiRule("allow", shell, { commandRegex: wholeCommand(it) })),
    ]
    : [geminiRule("deny", ["write_file", "replace", shell])];
  const policy = shellWord([geminiRule("deny", ["enter_plan_mode", "exit_plan_mode"]), ...rules].join("\n"));
  return `rules=$(mktemp -d) && trap 'rm -r "$rules"' EXIT && trap exit TERM && `
    + `printf %s ${policy} > "$rules/goal.toml" && `
    + `gemini --output-format stream-json --approval-mode ${rights ? "auto_edit" : "default"} `
    + `--policy "$rules" --policy "\${GEMINI_CLI_HOME:-$HOME}/.gemini/policies" `
    + "-p 'Follow the instructions above.'";
}

const PRESETS = new Map(Object.entries({ claude, codex, gemini }));

export const isPreset = (agent: string): boolean => PRESETS.has(agent);

export type Phase = "plan" | "build" | "review";
export type Agents = { agent: string } & Pick<RunInput, "planner" | "reviewer">;

/** Who does a phase. Nobody reviews by default unless the agent is a preset, as only those have a read-only form. */
export function agentFor({ agent, planner, reviewer }: Agents, phase: Phase): string | undefined {
  if (phase !== "review") return phase === "plan" && planner || agent;
  return reviewer === "none" ? undefined : reviewer || (isPreset(agent) ? agent : undefined);
}

/** The shell command for an agent, which is a preset's name or already a command. */
export function agentCommand(agent: string, terms: PresetSettings = {}): string {
  return PRESETS.get(agent)?.(terms) ?? agent;
}

// Claude Code and Gemini CLI attach the file that an `@word` in a prompt names. Prompts quote output and notes,
// which an agent or a test can fill with any such word.

const ATTACHING_HOST = /\b(claude|gemini)\b/;
const NOTE = "\nEach `\\@` above stands for a plain at sign.\n";

/** The prompt, in a form from which the agent's host attaches nothing. */
export function withoutMentions(prompt: string, agent: string): string {
  const escaped = ATTACHING_HOST.test(agent) ? prompt.replace(/(?<!\\)@(?=\S)/g, "\\@") : prompt;
  return escaped === prompt ? prompt : escaped + NOTE;
}
