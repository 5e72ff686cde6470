// One call of a tool.
import type { CallToolResult, ServerContext } from "@modelcontextprotocol/server";
import { checkInput } from "../../commands/command.ts";
import { type GoalError, refuseAll } from "../../model/base/errors.ts";
import { clip } from "../../model/base/text.ts";
import type { System } from "../../system/system.ts";
import { Workspace } from "../../system/workspace.ts";
import { execute, explain } from "../execute.ts";
import type { Tool } from "./tools.ts";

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

export async function callTool(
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
      output && (command.brief?.(output) ?? output),
      failure,
      output === undefined ? undefined : await command.document?.(output, input),
    );
  } catch (error) {
    return result(undefined, explain(error, ws));
  }
}
