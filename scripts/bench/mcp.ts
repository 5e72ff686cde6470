// Every MCP tool, called on a warm server by the official client.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { GOAL } from "../paths.ts";
import { median, printHeader, printRow } from "./measure.ts";
import type { Workbench } from "./workbench.ts";

const goal = "main";
const ARGUMENTS: Record<string, Record<string, unknown>> = {
  status: {},
  start: { goal },
  unclaim: { goal },
  restore: { goal },
  list: {},
  ready: {},
  brief: { goal },
  show: { goal },
  init: { title: "T", item: ["I"], verify: ["true"] },
  ledger_add: { goal, item: ["I"], verify: ["true"] },
  note: { goal, message: "M" },
  attach: { goal, sessionId: "desk" },
  pause: { goal, reason: "R" },
  unpause: { goal },
  verify: { goal },
  finish: { goal },
};

const WARM_UP = 10;
const ROUNDS = 15;

async function timeTools(bench: Workbench): Promise<Map<string, number | string>> {
  const transport = new StdioClientTransport({
    command: GOAL,
    args: ["mcp", "--allow-exec"],
    cwd: bench.root,
  });
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(transport);
  const call = async (name: string): Promise<void> => {
    const result = await client.callTool({ name, arguments: ARGUMENTS[name] });
    if (result.isError || !ARGUMENTS[name]) {
      throw new Error(`${name} failed: ${JSON.stringify(result.content)}`);
    }
  };
  const results = new Map<string, number | string>();
  const rows = (await client.listTools()).tools.map(({ name }) => ({ name, proven: false }));
  for (const { name, proven } of [...rows, { name: "brief", proven: true }]) {
    const times = [];
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      if (!proven || round === 0) bench.reset();
      if (["unclaim", "restore"].includes(name)) await call("start");
      if (name === "restore") bench.write("conftest.py", "");
      if (name === "unpause") await call("pause");
      if (name === "finish") await bench.goal("verify main").catch(() => {});
      bench.write("done", "");
      if (proven && round === 0) await call("verify");
      const started = performance.now();
      await call(name);
      times.push(performance.now() - started);
    }
    results.set(`\`${name}\`${proven ? ", with proofs" : ""}`, median(times.slice(WARM_UP)));
  }
  const { stdout } = new Deno.Command("cat", { args: [`/proc/${transport.pid}/status`] }).outputSync();
  const peak = /VmHWM:\s*(\d+)/.exec(new TextDecoder().decode(stdout));
  await client.close();
  bench.reset();
  return results.set("The server's peak memory, in MB", peak ? Number(peak[1]) / 1024 : "-");
}

export async function benchMcp(benches: readonly Workbench[]): Promise<void> {
  const columns = [];
  for (const bench of benches) columns.push(await timeTools(bench));
  printHeader("MCP tools", "Tool", "Small: ms", "Large: ms");
  for (const name of columns[0].keys()) printRow(name, ...columns.map((column) => column.get(name)!));
}
