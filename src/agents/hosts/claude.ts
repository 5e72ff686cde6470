// The events of `claude -p --output-format stream-json`. With `json`, the last of them comes alone.
import { type HostReading, sum, type ToolInput, toolLine } from "./report.ts";

type Block = { type: "text"; text: string } | { type: "tool_use"; name: string; input: ToolInput };
type Counts = Record<string, number | undefined>;

type Event =
  | { type: "assistant"; message: { id: string; content: Block[]; usage?: Counts } }
  | { type: "system"; subtype: string; error?: string; message?: string }
  | { type: "rate_limit_event"; rate_limit_info: { status: string; resetsAt?: number } }
  | Result;

interface Result {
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

function readResult(event: Result): HostReading {
  // `usage` leaves out what subagents used.
  const tokens = sum(Object.values(event.modelUsage ?? {}).map(modelTokens)) || messageTokens(event.usage);
  const totals = { tokens, costUSD: event.total_cost_usd };
  if (!event.is_error) return { ...totals, answer: event.result };
  const error = event.result || event.errors?.join("; ") || event.subtype;
  return { ...totals, error, status: event.api_error_status ?? undefined };
}

export function claudeReader(): (event: Event) => HostReading | undefined {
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
        const { status, resetsAt } = event.rate_limit_info;
        return status === "rejected" && resetsAt ? { resetsAt: resetsAt * 1000 } : undefined;
      }
      case "result":
        return readResult(event);
    }
  };
}
