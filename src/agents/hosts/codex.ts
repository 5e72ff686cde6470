// The events of `codex exec --json`.
import { type HostReading, sum } from "./report.ts";

type Item =
  | { type: "agent_message"; text: string }
  | { type: "command_execution"; command: string }
  | { type: "file_change"; changes: { kind: string; path: string }[] };

type Event =
  | { type: "item.started" | "item.completed"; item: Item }
  | { type: "turn.completed"; usage: { input_tokens: number; output_tokens: number } }
  | { type: "turn.failed"; error: { message: string } }
  | { type: "error"; message: string };

/** Codex shows a command with the shell that runs it. */
const SHELL = /^\S*sh -l?c (['"]?)([^]*)\1$/;

function readEvent(event: Event): HostReading | undefined {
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

export const codexReader = (): typeof readEvent => readEvent;
