import { fromJsonSchema, type jsonSchemaValidator, McpServer } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import type { McpInput } from "../../../gen/types.ts";
import manifest from "../../../package.json" with { type: "json" };
import type { Workspace } from "../../system/workspace.ts";
import { callTool } from "./call.ts";
import { instructions, offeredTools, type Tool } from "./tools.ts";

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
export default async function serve({ allowExec }: McpInput, ws: Workspace): Promise<void> {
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
