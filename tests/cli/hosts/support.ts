import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { GOAL } from "../../support/sandbox.ts";

/** Runs `body` with the official client, connected to `goal mcp` over stdio. */
export async function withClient(box, { command = GOAL, args = ["mcp"], env = {}, cwd = "." }, body) {
  const client = new Client({ name: "test", version: "0" });
  await client.connect(
    new StdioClientTransport({ command, args, cwd: box.path(cwd), env: { ...box.env, ...env } }),
  );
  try {
    return await body(
      client,
      (name, input = {}, options) => client.callTool({ name, arguments: input }, options),
    );
  } finally {
    await client.close();
  }
}
