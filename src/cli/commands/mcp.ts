import { contract } from "../../../gen/commands/mcp.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Serve the everyday commands as MCP tools, over stdio",
  details: "Without --allow-exec, no tool runs a check or touches a file outside the workspace.",
  input: contract,
  outputs: [],
  effect: "exec",
  examples: ["", "--allow-exec"],
});
