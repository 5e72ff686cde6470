// The events of `gemini --output-format stream-json`.
import { type HostReading, type ToolInput, toolLine } from "./report.ts";

type Event =
  | { type: "message"; role: string; content: string }
  | { type: "tool_use"; tool_name: string; parameters: ToolInput }
  | { type: "tool_result"; error?: { message: string } }
  | { type: "error"; message: string }
  | { type: "result"; status: string; error?: { message: string }; stats?: { total_tokens: number } };

export function geminiReader(): (event: Event) => HostReading | undefined {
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
