// The MCP server. Its tools are derived from the command table.
import {
  type CallToolResult,
  fromJsonSchema,
  type jsonSchemaValidator,
  McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { schemas } from "../../gen/schemas.ts";
import type { McpInput } from "../../gen/types.ts";
import manifest from "../../package.json" with { type: "json" };
import { type GoalError, refuseAll } from "../system/errors.ts";
import type { System } from "../system/system.ts";
import { clip, kebabCase } from "../system/text.ts";
import { Workspace } from "../system/workspace.ts";
import { type AnyCommand, checkInput, execute, explain } from "./commands/command.ts";
import { loadCommand } from "./commands/table.ts";

interface Tool {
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

async function offeredTools(allowExec: boolean): Promise<Tool[]> {
  const tools = await Promise.all(OFFERED.map(toolFor));
  return tools.filter(({ command }) => allowExec || command.effect !== "exec");
}

function instructions(allowExec: boolean): string {
  return "A goal is done only when its checks pass. `start` claims a goal and gives its brief. "
    + "`goal` is an ID or a unique prefix, and defaults to the only open goal. "
    + "With `expectedResourceVersion`, a write is refused if the goal has changed. "
    + "Hints name shell commands: use the tool of the same name where there is one."
    + (allowExec ? "" : " Run `goal verify` and `goal finish` in your shell.");
}

// The server.

/** Each command validates its own input, and refuses it with a code and a hint. */
const ACCEPT_ALL: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

const ANNOTATIONS = {
  read: { readOnlyHint: true, openWorldHint: false },
  write: { destructiveHint: false, openWorldHint: false },
  exec: { readOnlyHint: false },
};

const nextTurn = (): Promise<unknown> => new Promise((done) => setTimeout(done));

/** Answers the requests that came before the end of stdin, which the SDK would drop. */
class PatientTransport extends StdioServerTransport {
  constructor(private readonly running: Set<Promise<unknown>>, private readonly closed: () => void) {
    super(process.stdin, process.stdout);
  }

  override async close(): Promise<void> {
    do {
      await Promise.all(this.running);
      await nextTurn();
    } while (this.running.size > 0);
    await super.close();
    this.closed();
  }
}

/** Serves until the client closes stdin. */
export async function serve({ allowExec }: McpInput, ws: Workspace): Promise<void> {
  const tools = await offeredTools(allowExec);
  const running = new Set<Promise<unknown>>();
  const register = (server: McpServer, tool: Tool) =>
    server.registerTool(tool.name, {
      description: tool.command.summary,
      inputSchema: fromJsonSchema<Record<string, unknown>>(tool.inputSchema as object, ACCEPT_ALL),
      annotations: ANNOTATIONS[tool.command.effect],
    }, (args, context) => {
      const call = callTool(ws, tool, args, context).finally(() => running.delete(call));
      running.add(call);
      return call;
    });

  const createServer = (): McpServer => {
    const server = new McpServer(
      { name: "goal", version: manifest.version },
      { instructions: instructions(allowExec) },
    );
    for (const tool of tools) register(server, tool);
    return server;
  };
  await new Promise<void>((closed) => {
    const transport = new PatientTransport(running, closed);
    serveStdio(createServer, { transport, onerror: ({ message }) => ws.system.warn(message) });
  });
}

// One call of a tool.

function confinedSystem(system: System, { mcpReq }: ServerContext, warnings: string[]): System {
  const progressToken = mcpReq._meta?.progressToken;
  let progress = 0;
  return {
    ...system,
    confined: true,
    // The lock files that are shared with the Go implementation lie outside the workspace.
    env: (name) => name === "XDG_RUNTIME_DIR" ? undefined : system.env(name),
    warn: (message) => void warnings.push(message),
    progress(message) {
      if (progressToken === undefined) return;
      const params = { progressToken, progress: ++progress, message };
      mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
    },
    interruption: () => mcpReq.signal,
  };
}

function inputOf(
  { name, command, inputSchema }: Tool,
  args: Record<string, unknown>,
): Record<string, unknown> {
  const keys = Object.keys(inputSchema.properties);
  const hint = `${name} takes ${keys.join(", ")}`;
  const unknown = Object.keys(args).filter((key) => !keys.includes(key));
  refuseAll("usage", unknown.map((key) => `${clip(key, 80)} is not a known key`), hint);
  return checkInput(command, args, { hint, spell: (key) => key });
}

async function callTool(
  served: Workspace,
  tool: Tool,
  args: Record<string, unknown>,
  context: ServerContext,
): Promise<CallToolResult> {
  const { command } = tool;
  const warnings: string[] = [];
  const result = (output: unknown, failure?: GoalError, document?: string): CallToolResult => {
    const structuredContent = {
      ...output as object,
      ...failure?.toJSON(),
      ...warnings.length > 0 && { warnings },
    };
    const text = document ? [document, ...warnings].join("\n") : JSON.stringify(structuredContent);
    return { content: [{ type: "text", text }], structuredContent, ...failure && { isError: true } };
  };
  let ws: Workspace | undefined;
  try {
    ws = new Workspace(confinedSystem(served.system, context, warnings), served.root);
    const input = inputOf(tool, args);
    const { output, failure } = await execute(tool.name.replace("_", " "), command, input, ws);
    return result(
      output && (command.shorten?.(output) ?? output),
      failure,
      output === undefined ? undefined : await command.document?.(output, input),
    );
  } catch (error) {
    return result(undefined, explain(error, ws));
  }
}
