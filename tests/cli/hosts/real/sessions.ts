// The skill, the hooks and the MCP server in the hosts' own sessions.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { GOAL } from "../../../support/sandbox.ts";
import { HOSTS, testOn } from "./hosts.ts";

const attach = (host) => (request) =>
  host.shell(
    `goal start greet ${/--session-id [\w-]+/.exec(request.slice(request.indexOf("Open goals")))[0]}`,
  );

for (const [name, host] of Object.entries(HOSTS)) {
  const hostTest = (title, body) => testOn(name, title, body);

  hostTest(
    "a premature stop is blocked, and the brief reaches the model",
    async ({ box, model, converse }) => {
      await box.ok(`setup ${name}`);
      await box.init("greet", { checks: ["grep -q hello greeting"] });
      model.steps.push(
        attach(host),
        { text: "All done." },
        { text: "Done." },
        { text: "Done!" },
        { text: "I give up." },
      );
      await converse("Work on the goal.");
      assert.match(model.requests[0], /Open goals in this workspace/);
      assert.match(model.requests[0], /goal-ledger/, "the skill is not offered");
      assert.doesNotMatch(model.requests[1], /is not done/);
      assert.match(model.requests[2], /is not done: 0 of 1 proven/);
      assert.equal(model.requests.length, 5, "three blocks, and no more");

      await box.ok(["note", "--message", "Remember the marmalade"]);
      model.steps.push(host.write(box.path("greeting")), host.shell("goal finish"), { text: "Proven." });
      assert.match(await converse("Go on.", host.resume), /Proven\./);
      assert.match(model.requests[5], /Remember the marmalade/);
      assert.equal((await box.ok("show greet")).goal.status.outcome, "achieved");
    },
  );

  if (host.compacts) {
    hostTest("the brief comes back after compaction", async ({ box, model, converse }) => {
      await box.ok(`setup ${name}`);
      await box.init("greet");
      // Only a hook that runs after the session has begun can know of this note.
      const noteThenOverflow = async () => {
        await box.ok(["note", "--message", "Remember the marmalade"]);
        return { ...host.shell("goal ready"), tokens: 990_000 };
      };
      model.steps.push(
        attach(host),
        noteThenOverflow,
        { text: "<summary>A summary.</summary>" },
        { text: "Going on." },
      );
      await converse("Work on the goal.");
      assert.doesNotMatch(model.requests[2], /marmalade/);
      assert.match(model.requests[3], /A summary\./);
      assert.match(model.requests[3], /Remember the marmalade/);
    });
  }

  hostTest(
    "it starts the MCP server and the hooks through the local launcher",
    async ({ box, model, converse }) => {
      box.env.PATH = box.env.PATH.replace(`${dirname(GOAL)}:`, "");
      await box.ok(`setup ${name}`);
      await box.init("greet", { flags: ["--objective", "Spread the marmalade"] });
      model.steps.push(host.mcp("brief"), { text: "Read." });
      await converse("Read the brief.");
      assert.match(model.requests[0], /Open goals in this workspace/);
      assert.doesNotMatch(model.requests[0], /marmalade/);
      assert.match(model.requests[1], /Spread the marmalade/);
    },
  );
}
