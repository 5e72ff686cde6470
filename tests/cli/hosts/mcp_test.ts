import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { assertMatches, isAlive, sandboxTest, until } from "../../support/sandbox.ts";
import { withClient } from "./support.ts";

const EXEC = { args: ["mcp", "--allow-exec"] };

function assertRefused(result, code, pattern = /./) {
  assert.equal(result.isError, true);
  assertMatches(["outputs/failure"], result.structuredContent);
  assert.equal(result.structuredContent.code, code, result.structuredContent.message);
  assert.match(result.structuredContent.message, pattern);
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
}

sandboxTest(
  "mcp: the official client completes a goal",
  (box) =>
    withClient(box, EXEC, async (_client, call) => {
      const created = await call("init", {
        title: "Greet",
        goalId: "greet",
        item: ["Says hello"],
        verify: ["grep -q hello a"],
      });
      assertMatches(["outputs/goal-reference"], created.structuredContent);
      await call("ledger_add", { item: ["Has b"], verify: ["test -f b"] });
      await call("attach", { sessionId: "desk" });
      await call("note", { message: "Started — 日本😀", nextAction: "Write a" });
      assert.match(
        (await call("brief", { sessionId: "desk" })).content[0].text,
        /^# Greet\n[^]*Started — 日本😀/,
      );

      const failed = await call("verify");
      assert.equal(failed.isError, true);
      assert.equal(failed.structuredContent.code, "checks-failed");
      assert.deepEqual(failed.structuredContent.items.map((it) => it.result), ["fail", "fail"]);
      assertRefused(await call("finish"), "checks-failed");

      await call("pause", { reason: "Lunch" });
      assert.equal((await call("ready")).structuredContent.total, 0);
      await call("unpause");
      box.write("a", "hello");
      box.write("b", "");
      const steps = [];
      const finished = await call("finish", {}, { onprogress: ({ message }) => steps.push(message) });
      assertMatches(["outputs/achievement"], finished.structuredContent);
      assert.match(steps.join("\n"), /Says hello/);
      assert.equal((await box.ok("show greet")).goal.status.outcome, "achieved");
      assert.deepEqual((await call("show")).structuredContent, await box.ok("show greet"));
    }),
);

sandboxTest("mcp: the tools are few, small, and marked when read-only", async (box) => {
  const list = (options) => withClient(box, options, async (client) => (await client.listTools()).tools);
  const [safe, all] = await Promise.all([list({}), list(EXEC)]);
  const names = (tools) => tools.map(({ name }) => name).join(" ");
  assert.equal(
    names(safe),
    "status start list ready brief show init ledger_add note attach pause unpause",
  );
  assert.equal(names(all), `${names(safe)} verify finish`);
  assert.equal(names(all.filter((it) => it.annotations.readOnlyHint)), "status list ready brief show");
  const size = Buffer.byteLength(JSON.stringify(all));
  assert.ok(size < 7500, `${size} bytes`);
  assert.ok(all.find(({ name }) => name === "init").inputSchema.properties.type.enum.includes("chore"));
  assert.doesNotMatch(JSON.stringify(all), /--|stdin/);
});

sandboxTest("mcp: without --allow-exec nothing runs, and nothing outside is touched", async (box) => {
  const outside = join(box.base, "outside");
  const runtime = join(box.base, "runtime");
  fs.mkdirSync(runtime, { mode: 0o700 });
  box.write("../outside/secret.md", "secret");
  fs.symlinkSync(outside, box.path("link"));
  await withClient(box, { env: { XDG_RUNTIME_DIR: runtime } }, async (_client, call) => {
    await call("init", { title: "T", goalId: "t", item: ["Runs"], verify: ["touch ran $(touch expanded)"] });
    for (const name of ["list", "ready", "brief", "show"]) assert.ok(!(await call(name)).isError);
    assert.ok(!(await call("note", { message: "m" })).isError);
    assert.ok(!(await call("attach", { sessionId: "s" })).isError);
    for (const name of ["verify", "finish", "supersede", "run"]) {
      await assert.rejects(call(name), /not found/);
    }

    for (const key of ["workspaceRoot", "goalsRoot", "goalDir", "messageFile"]) {
      assertRefused(await call("note", { message: "m", [key]: outside }), "usage", new RegExp(key));
    }
    assertRefused(await call("attach", { sessionId: "s", sessionRoot: outside }), "usage");
    assertRefused(await call("attach", { sessionId: "../../../outside/s" }), "usage");
    assertRefused(await call("init", { title: "T", goalId: "../../../outside/g" }), "usage");
    assertRefused(await call("show", { goal: "../../../outside" }), "not-found");
    for (const path of [outside, "../outside", "link/secret.md"]) {
      assertRefused(await call("ledger_add", { protect: [path] }), "outside-workspace");
    }
    fs.symlinkSync(outside, box.path("goals"));
    assertRefused(await call("init", { title: "T", scope: "project" }), "outside-workspace");
  });
  assert.ok(!box.exists("ran") && !box.exists("expanded"));
  assert.deepEqual(fs.readdirSync(outside), ["secret.md"]);
  assert.deepEqual(fs.readdirSync(runtime), []);
  assert.deepEqual(fs.readdirSync(box.env.HOME), []);
});

sandboxTest("mcp: evidence comes only from the workspace", async (box) => {
  await box.init("g", { flags: ["--criterion", "Reads well"] });
  box.write("../secret.md", "secret");
  box.write("review.md", "It reads well");
  await withClient(box, { ...EXEC, cwd: "goals" }, async (_client, call) => {
    const finish = (file) => call("finish", { pass: ["criterion-001"], evidence: [file] });
    assertRefused(await finish("../secret.md"), "outside-workspace");
    assertRefused(await finish("-"), "usage", /stdin/);
    assert.equal((await finish("review.md")).structuredContent.outcome, "achieved");
  });
});

sandboxTest(
  "mcp: errors are structured, and the server goes on",
  (box) =>
    withClient(box, {}, async (_client, call) => {
      assertRefused(await call("brief"), "not-found");
      assertRefused(await call("init"), "usage", /^title is required/);
      assertRefused(await call("list", { limit: "many" }), "usage", /^limit must be a whole number/);
      await box.init("g");
      assertRefused(
        await call("note", { message: "m", expectedResourceVersion: "9" }),
        "stale-resource-version",
      );
      await box.init("broken");
      box.write("goals/broken/goal.yaml", "[");
      assert.match((await call("list")).structuredContent.warnings[0], /Skipped "broken"/);
    }),
);

sandboxTest("mcp: eight notes at once are all kept, and outside writes are seen", async (box) => {
  await box.init("g");
  await withClient(box, {}, async (_client, call) => {
    await Promise.all(Array.from({ length: 8 }, (_, n) => call("note", { message: `note ${n}` })));
    await box.ok("note --message ninth");
    assert.equal((await call("show")).structuredContent.continuation.totalNotes, 9);
  });
});

for (const how of ["cancelling the call", "closing the connection"]) {
  sandboxTest(`mcp: ${how} ends a running check`, async (box) => {
    await box.init("g", { checks: ["echo $$ > ../pid; exec sleep 60"] });
    await withClient(box, EXEC, async (client, call) => {
      const cancel = new AbortController();
      const calling = assert.rejects(call("verify", {}, { signal: cancel.signal }));
      await until(() => box.exists("../pid") && box.read("../pid"));
      await (how.startsWith("cancel") ? cancel.abort() : client.close());
      await calling;
      await until(() => !isAlive(box.read("../pid")));
    });
    assert.equal((await box.ok("ledger list")).items[0].latest, undefined);
  });
}

sandboxTest("mcp: requests that are piped in are all answered", async (box) => {
  await box.init("g", { checks: ["true"] });
  const hello = {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "pipe", version: "0" },
  };
  const stdin = [["initialize", hello], ["tools/call", { name: "verify" }]]
    .map(([method, params], id) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\nnot json\n`)
    .join("");
  const answers = (await box.ok("mcp --allow-exec", { stdin })).trim().split("\n").map((line) =>
    JSON.parse(line)
  );
  assert.deepEqual(answers.map(({ id }) => id), [0, 1]);
  assert.equal(answers[1].result.structuredContent.passed, true);
});
