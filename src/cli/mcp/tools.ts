// The MCP tools, derived from the command table.
import { schemas } from "../../../gen/schemas.ts";
import { kebabCase } from "../../system/text.ts";
import type { AnyCommand } from "../commands/command.ts";
import { loadCommand } from "../commands/table.ts";

export interface Tool {
  name: string;
  command: AnyCommand;
  inputSchema: { type: "object"; properties: Record<string, Property>; required?: string[] };
}

interface Property {
  type: string;
  description?: string;
  enum?: string[];
  items?: { type: string };
}

/** Never `supersede`, `edit`, `approve` or `run`: dropping an item or a link, and starting an agent, are for the user. */
const OFFERED = [
  "status",
  "start",
  "list",
  "ready",
  "brief",
  "show",
  "init",
  "ledger add",
  "note",
  "attach",
  "pause",
  "unpause",
  "verify",
  "finish",
];

/** Inputs that choose where records lie, or that read from a file what a client can send as text. */
const WITHHELD = /(Dir|Root|File)$|^(file|retention|remote|watch)$/;
/** Inputs that get no description, to save tokens: every tool's schema is sent with each model request. */
const UNDESCRIBED = new Set(
  ("goal expectedResourceVersion sessionId limit offset parent dependsOn label assignee state outcome execution "
    + "title message nextAction reason match jobs").split(" "),
);
/** For the same reason, these tools leave their rarer inputs to the command line. */
const LEFT_OUT: Record<string, string[]> = {
  list: ["dependsOn", "priority", "assignee"],
  ready: ["dependsOn", "priority", "assignee"],
  note: ["as"],
  verify: ["all"],
};

async function toolFor(name: string): Promise<Tool> {
  const { properties, required } = schemas[`commands/${name.replace(" ", "-")}`] as Tool["inputSchema"];
  const keys = Object.keys(properties).filter((key) => !WITHHELD.test(key) && !LEFT_OUT[name]?.includes(key));
  const reworded = (text: string): string =>
    text.replace(", or `-` for stdin", "")
      .replace(/--([\w-]+)/g, (flag, word) => keys.find((key) => kebabCase(key) === word) ?? flag);
  const compact = (key: string): Property => {
    const { type, description, enum: choices, items } = properties[key];
    return {
      type,
      enum: choices,
      items,
      description: UNDESCRIBED.has(key) ? undefined : reworded(description!),
    };
  };
  return {
    name: name.replace(" ", "_"),
    command: await loadCommand(name),
    inputSchema: {
      type: "object",
      properties: Object.fromEntries(keys.map((key) => [key, compact(key)])),
      required,
    },
  };
}

export async function offeredTools(allowExec: boolean): Promise<Tool[]> {
  const tools = await Promise.all(OFFERED.map(toolFor));
  return tools.filter(({ command }) => allowExec || command.effect !== "exec");
}

export function instructions(allowExec: boolean): string {
  return "A goal is done only when its checks pass. `start` claims a goal and gives its brief. "
    + "`goal` is an ID or a unique prefix, and defaults to the only open goal. "
    + "With `expectedResourceVersion`, a write is refused if the goal has changed. "
    + "Hints name shell commands: use the tool of the same name where there is one."
    + (allowExec ? "" : " Run `goal verify` and `goal finish` in your shell.");
}
