// Many calls to one MCP server: what they leave on disk, and what the server holds on to.
import assert from "node:assert/strict";
import { withClient } from "../../../cli/hosts/support.ts";

function weigh(box, folder) {
  const texts = Object.values(box.snapshot(folder));
  return { files: texts.length, bytes: texts.join("").length };
}

/** Runs `rounds` rounds, each on another tree and with other output. The second half must add nothing to the home. */
export async function runRounds(box, rounds) {
  box.write("code.txt", "");
  await box.init("g", { checks: ["cat code.txt; seq 300; false", "true"] });
  await box.commit();
  const before = box.snapshot();
  const weights = [];
  await withClient(box, { args: ["mcp", "--allow-exec"] }, async (_client, call) => {
    for (let round = 1; round <= rounds; round++) {
      box.write("code.txt", `${1e6 + round}\n`);
      assert.match((await call("verify", { goal: "g" })).content[0].text, new RegExp(1e6 + round));
      if (round % (rounds / 2) === 0) weights.push(weigh(box, ".git/goal"));
    }
  });
  box.write("code.txt", "");
  assert.deepEqual(box.snapshot(), before);
  const [half, whole] = weights;
  assert.ok(whole.files <= half.files && whole.bytes <= 1.02 * half.bytes, JSON.stringify(weights));
  return { rounds, "files in the home": whole.files, KB: Math.round(whole.bytes / 1024) };
}

/** The server's resident memory after each third of `calls` briefs, each of which asks git about the tree. Linux only. */
export async function serverMemory(box, calls) {
  await box.init("g", { checks: ["true"] });
  await box.ok("verify g");
  const megabytes = [];
  await withClient(box, {}, async (client, call) => {
    for (let count = 1; count <= calls; count++) {
      assert.ok(!(await call("brief", { goal: "g" })).isError);
      if (count % (calls / 3) !== 0) continue;
      const status = await box.sh(`cat /proc/${client.transport.pid}/status`);
      megabytes.push(Math.round(/VmRSS:\s*(\d+)/.exec(status)[1] / 1024));
    }
  });
  const [, second, third] = megabytes;
  assert.ok(third <= 1.1 * second && third < 300, `the memory does not level off: ${megabytes} MB`);
  return { calls, MB: megabytes.join(" ") };
}
