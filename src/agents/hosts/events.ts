// What an agent's host says about one call, in the same terms for every host.

export interface HostReport {
  /** The model's last message. */
  answer?: string;
  /** Why the host says that the call failed. */
  error?: string;
  /** The HTTP status behind that error. */
  status?: number;
  /** When a usage limit that refused the call ends, in milliseconds since the epoch. */
  resetsAt?: number;
  /** Input and output together, cached input included. */
  tokens?: number;
  costUSD?: number;
}

/** What one of a host's JSON events adds to the report, and the line to show for it. */
interface HostReading extends HostReport {
  shown?: string;
}

/** Reads the events of one call, in order. It may throw on an event of a shape that it does not know. */
type EventReader = (event: never) => HostReading | undefined;

function sum(values: readonly (number | undefined)[]): number {
  return values.reduce<number>((total, value) => total + (typeof value === "number" ? value : 0), 0);
}

interface ToolInput {
  command?: string;
  file_path?: string;
  pattern?: string;
}

function toolLine(name: string, input: ToolInput = {}): string {
  return input.command ? `$ ${input.command}` : `${name} ${input.file_path ?? input.pattern ?? ""}`.trim();
}

// The events of `claude -p --output-format stream-json`. With `json`, the last of them comes alone.

type Block = { type: "text"; text: string } | { type: "tool_use"; name: string; input: ToolInput };
type Counts = Record<string, number | undefined>;

type ClaudeEvent =
  | { type: "assistant"; message: { id: string; content: Block[]; usage?: Counts } }
  | { type: "system"; subtype: string; error?: string; message?: string }
  | {
    type: "rate_limit_event";
    rate_limit_info: { status: string; resetsAt?: number; isUsingOverage?: boolean };
  }
  | ClaudeResult;

interface ClaudeResult {
  type: "result";
  subtype: string;
  is_error?: boolean;
  api_error_status?: number | null;
  result?: string;
  errors?: string[];
  total_cost_usd?: number;
  usage?: Counts;
  modelUsage?: Record<string, Counts>;
}

function messageTokens(it: Counts = {}): number {
  return sum([it.input_tokens, it.output_tokens, it.cache_read_input_tokens, it.cache_creation_input_tokens]);
}

function modelTokens(it: Counts): number {
  return sum([it.inputTokens, it.outputTokens, it.cacheReadInputTokens, it.cacheCreationInputTokens]);
}

function blockLine(block: Block): string {
  return block.type === "tool_use" ? toolLine(block.name, block.input) : block.text;
}

function readClaudeResult(event: ClaudeResult): HostReading {
  // `usage` leaves out what subagents used.
  const tokens = sum(Object.values(event.modelUsage ?? {}).map(modelTokens)) || messageTokens(event.usage);
  const totals = { tokens, costUSD: event.total_cost_usd };
  if (!event.is_error) return { ...totals, answer: event.result };
  const error = event.result || event.errors?.join("; ") || event.subtype;
  return { ...totals, error, status: event.api_error_status ?? undefined };
}

function claudeReader(): (event: ClaudeEvent) => HostReading | undefined {
  // A call that is stopped gives no result, so tokens are counted on the way too. A message may come in parts.
  const tokensByMessage = new Map<string, number>();
  return (event) => {
    switch (event.type) {
      case "assistant": {
        const { id, content, usage } = event.message;
        tokensByMessage.set(id, messageTokens(usage));
        const shown = content.map(blockLine).filter(Boolean).join("\n");
        return { tokens: sum([...tokensByMessage.values()]), shown };
      }
      case "system":
        if (event.subtype === "api_retry") return { shown: `Retrying: ${event.error}` };
        return event.subtype === "permission_denied" ? { shown: `Denied: ${event.message}` } : undefined;
      case "rate_limit_event": {
        const { status, resetsAt, isUsingOverage } = event.rate_limit_info;
        // Paid overage lets calls through although the plan's limit is reached.
        const isRefused = status === "rejected" && !isUsingOverage;
        return isRefused && resetsAt ? { resetsAt: resetsAt * 1000 } : undefined;
      }
      case "result":
        return readClaudeResult(event);
    }
  };
}

// The events of `codex exec --json`.

type Item =
  | { type: "agent_message"; text: string }
  | { type: "command_execution"; command: string }
  | { type: "file_change"; changes: { kind: string; path: string }[] };

type CodexEvent =
  | { type: "item.started" | "item.completed"; item: Item }
  | { type: "turn.completed"; usage: { input_tokens: number; output_tokens: number } }
  | { type: "turn.failed"; error: { message: string } }
  | { type: "error"; message: string };

/** Codex shows a command with the shell that runs it. */
const SHELL = /^\S*sh -l?c (['"]?)([^]*)\1$/;

function readCodexEvent(event: CodexEvent): HostReading | undefined {
  switch (event.type) {
    case "item.started":
      if (event.item.type !== "command_execution") return undefined;
      return { shown: `$ ${event.item.command.replace(SHELL, "$2")}` };
    case "item.completed": {
      const { item } = event;
      if (item.type === "agent_message") return { answer: item.text, shown: item.text };
      if (item.type !== "file_change") return undefined;
      return { shown: item.changes.map(({ kind, path }) => `${kind} ${path}`).join("\n") };
    }
    case "turn.completed":
      return { tokens: sum([event.usage.input_tokens, event.usage.output_tokens]) };
    case "turn.failed": {
      const { message } = event.error;
      return { error: message, status: Number(/\bstatus:? (\d{3})\b/.exec(message)?.[1]) || undefined };
    }
    // Codex may recover from this error, so show it without failing the call.
    case "error":
      return { shown: event.message };
  }
}

// The events of `gemini --output-format stream-json`.

type GeminiEvent =
  | { type: "message"; role: string; content: string }
  | { type: "tool_use"; tool_name: string; parameters: ToolInput }
  | { type: "tool_result"; error?: { message: string } }
  | { type: "error"; message: string }
  | { type: "result"; status: string; error?: { message: string }; stats?: { total_tokens: number } };

function geminiReader(): (event: GeminiEvent) => HostReading | undefined {
  // A message comes in pieces, and ends where a tool is used.
  let message = "";
  let problem: string | undefined;
  return (event) => {
    switch (event.type) {
      case "message":
        if (event.role === "assistant") message += event.content;
        return undefined;
      case "tool_use": {
        const shown = `${message}\n${toolLine(event.tool_name, event.parameters)}`;
        message = "";
        return { shown };
      }
      case "tool_result":
        return { shown: event.error?.message };
      case "error":
        problem = event.message;
        return { shown: problem };
      case "result": {
        const error = event.status === "success"
          ? undefined
          : event.error?.message ?? problem ?? event.status;
        return { answer: message, shown: message, error, tokens: event.stats?.total_tokens };
      }
    }
  };
}

// What is known of each host's output and exit statuses.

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
  codex: { printsEvents: /\bcodex\b.* --json\b/s, reader: () => readCodexEvent },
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
