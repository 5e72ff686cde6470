// GitHub as a forge, through the real `gh`. `.ci/checks/pull-requests` runs this.
import assert from "node:assert/strict";
import { GitHub } from "../../../src/agents/pulls/github.ts";
import { sandboxTest } from "../../support/sandbox.ts";
import { REPOSITORY, Server } from "./server.ts";

/** Gives `body` a forge, and a server whose one branch has an open pull request. */
function forgeTest(name, body) {
  sandboxTest(name, async (box) => {
    await box.commit();
    await box.sh("git branch goal/g");
    await using server = new Server(box, box.root);
    for (const name of Object.keys(Deno.env.toObject()).filter((it) => it.startsWith("GH_"))) {
      Deno.env.delete(name);
    }
    for (const [name, value] of Object.entries(box.env)) {
      if (name.startsWith("GH_")) Deno.env.set(name, value);
    }
    const said = [];
    const system = {
      env: () => {},
      say: (text) => said.push(text),
      interruption: () => new AbortController().signal,
    };
    const forge = new GitHub(system, [REPOSITORY], "main");
    await body({ forge, server, said, pull: server.add({ headRefName: "goal/g" }) });
  });
}

forgeTest("only what writers have published and not withdrawn is heard, from every page", async (it) => {
  const { forge, server, pull } = it;
  for (const _ of [1, 2]) {
    server.add({ headRefName: "goal/g", isCrossRepository: true }).comment("owner", "fork");
  }
  server.pulls.reverse();
  pull.comment("reader", "no");
  pull.comment("stranger", "no");
  pull.comment(null, "no");
  pull.comment("writer", "no", { author: { __typename: "Bot", login: "writer" } });
  pull.comment("writer", "no", { isMinimized: true });
  await forge.update(await forge.find("goal/g"), { body: "@/etc/hostname {owner}", isDraft: true }, "no");
  pull.comment("runner", "one");
  pull.review("writer", "PENDING", "no");
  pull.review("reader", "APPROVED");
  pull.review("writer", "CHANGES_REQUESTED", "two");
  pull.review("writer", "COMMENTED");
  pull.review("owner", "APPROVED", "no");
  pull.thread({ path: "a", line: 1, isResolved: true }, ["owner", "no"]);
  pull.thread({ path: "b", originalLine: 7 }, ["owner", "three"]);
  pull.thread(
    { path: "c", line: 5, startLine: 3 },
    ["reader", "no"],
    ["owner", "no", "PENDING"],
    ["owner", "four"],
  );

  const { comments, stances, body, isDraft, head } = await forge.find("goal/g");
  assert.deepEqual(comments.map(({ by, text, place }) => [by, text, place]), [
    ["runner", "one", undefined],
    ["writer", "I ask for changes. two", undefined],
    ["owner", "three", "b:7, in an earlier commit"],
    ["owner", "four", "c:3-5"],
  ]);
  assert.deepEqual(stances, [
    { by: "writer", approves: false, commit: head },
    { by: "owner", approves: true, commit: head },
  ]);
  assert.deepEqual([body, isDraft], ["@/etc/hostname {owner}", true]);
  assert.equal(server.requests.filter((it) => it.endsWith("/owner/permission")).length, 1);
});

forgeTest(
  "a failed job gives the step that failed, or else what it says of itself",
  async ({ forge, pull }) => {
    const log = ["##[group]Run npm ci", "added", "##[group]Run npm test", "\x1b[31mnot ok 1\x1b[0m"]
      .concat("##[error]Process completed with exit code 1.", "Post job cleanup.");
    pull.job("passes", "SUCCESS");
    pull.job("cancelled", "CANCELLED");
    pull.job("test", "FAILURE", log.map((line) => `2030-01-01T00:00:00.0000000Z ${line}\n`).join(""));
    pull.job("expired", "TIMED_OUT");
    pull.status({ context: "other", state: "ERROR", description: "It broke" });
    const { failedJobs } = await forge.find("goal/g");
    assert.deepEqual(await Promise.all(failedJobs.map(async (job) => [job.name, await job.log()])), [
      ["test", log.slice(2, 5).join("\n")],
      ["expired", ""],
      ["other", "It broke"],
    ]);
  },
);

forgeTest(
  "limits are waited out, reads are repeated, and a write that may have happened is not",
  async (it) => {
    const { forge, server, said, pull } = it;
    const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1" };
    const refusals = [
      Response.json({ message: "A secondary rate limit" }, { status: 403, headers: { "retry-after": "0" } }),
      Response.json(
        { errors: [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }] },
        { headers: spent },
      ),
      new Response("Bad gateway", { status: 502 }),
    ];
    server.intercept = (_, answer) => refusals.shift() ?? answer();
    assert.equal((await forge.find("goal/g")).url, pull.url);
    assert.deepEqual(said.map((line) => /\d+ s/.exec(line)[0]), ["0 s", "1 s"]);

    pull.end("CLOSED");
    server.intercept = async (_, answer) => (await answer(), new Response("Bad gateway", { status: 502 }));
    await assert.rejects(forge.open("goal/g", { title: "t", body: "b", isDraft: false }), /HTTP 502/);
    assert.equal(server.pulls.length, 2);
    server.intercept = () => Response.json({ message: "Bad credentials" }, { status: 401 });
    await assert.rejects(forge.find("goal/g"), { code: "forge-failed", message: /Bad credentials/ });
  },
);
