// What is known of each host's output and exit statuses.
import { claudeReader } from "./claude.ts";
import { codexReader } from "./codex.ts";
import { geminiReader } from "./gemini.ts";
import type { EventReader, HostReport } from "./report.ts";

export interface Host {
  /** Matches a command line that has this host print its JSON events. */
  printsEvents: RegExp;
  reader(): EventReader;
  /** Every host counts tokens, but not every one prices them. */
  reportsCost?: true;
  /** The HTTP status that each exit status stands for. */
  statusOfExit?: Record<number, number>;
  /** Exit statuses after which another try would end the same way. */
  permanentExits?: readonly number[];
}

const HOSTS: Record<string, Host> = {
  claude: {
    printsEvents: /\bclaude\b.*--output-format[ =](stream-)?json\b/s,
    reader: claudeReader,
    reportsCost: true,
  },
  codex: { printsEvents: /\bcodex\b.* --json\b/s, reader: codexReader },
  gemini: {
    printsEvents: /\bgemini\b.* (-o|--output-format)[ =]stream-json\b/s,
    reader: geminiReader,
    // It exits with the HTTP status, of which the system keeps the low byte.
    statusOfExit: { 145: 401, 147: 403, 148: 404, 173: 429 },
    permanentExits: [41, 42, 52, 55],
  },
};

/** The host behind a preset's name, or behind a command that prints a host's events. */
export function hostOf(agent: string): Host | undefined {
  return Object.entries(HOSTS).find(([name, host]) => agent === name || host.printsEvents.test(agent))?.[1];
}

/** Gathers the report of one call from the lines that a host prints. */
export class Transcript {
  report: HostReport = {};
  private readonly read: EventReader;

  constructor(host: Host) {
    this.read = host.reader();
  }

  /** Gives what to show for the line. One that is no event is shown as it is. */
  add(line: string): string {
    try {
      const event = JSON.parse(line);
      if (typeof event.type !== "string") return line;
      const { shown = "", ...news } = this.read(event as never) ?? {};
      const known = Object.entries(news).filter(([, value]) => value !== undefined && value !== null);
      this.report = { ...this.report, ...Object.fromEntries(known) };
      return shown.trim();
    } catch {
      return line;
    }
  }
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
