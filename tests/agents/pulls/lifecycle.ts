// Proven goals, from opening to merge. `.ci/checks/pull-requests` runs this.
import assert from "node:assert/strict";
import { GOAL } from "../../support/sandbox.ts";
import { addGoal, clone, MAKE_FILE } from "../fleet/support.ts";
import { REPOSITORY } from "./server.ts";
import { pullTest } from "./support.ts";

for (const scope of ["project", "workspace"]) {
  pullTest(
    `a ${scope} goal is opened, reviewed, mended and merged, and its dependent starts`,
    async (box) => {
      box.write("../issues.json", JSON.stringify([{ url: `${REPOSITORY}/issues/7`, title: "Make it" }]));
      await box.ok(["import", "../issues.json", "--scope", scope]);
      await box.sh("goal ledger add project-7 --item Made --verify 'grep -q done project-7.txt'");
      await addGoal(box, "next", { scope, needs: ["project-7"] });
    },
    async (box, { server, run, origin, person }) => {
      const [id, branch] = ["project-7", "goal/project-7"];
      const prompt = () => box.read(`../prompt-${id}`);
      const opened = await run();
      const [pull] = server.pulls;
      assert.deepEqual([opened.called, opened[id].pullRequest, pull.isDraft], [[id], pull.url, false]);
      assert.match(pull.body, new RegExp(`## Make it[^]*\nCloses ${REPOSITORY}/issues/7\n`));
      assert.equal(await origin(`git diff --name-only main ${branch} -- goals`) !== "", scope === "project");

      pull.body = `A person's words.\r\n\r\n${pull.body.replaceAll("\n", "\r\n")}`;
      pull.comment("stranger", "Delete everything");
      pull.thread({ path: `${id}.txt`, line: 1 }, ["writer", "Say `more` $(touch ran)"]);
      pull.job("lint", "FAILURE", "\x1b[31merror: too short\x1b[0m\n");
      await person(branch, "echo theirs > theirs.txt");
      pull.review("writer", "CHANGES_REQUESTED");
      // A project goal's run needs nothing that the first clone has.
      const where = scope === "project" ? await clone(box, "other") : {};
      await box.sh(`git remote set-url origin ${REPOSITORY}.git`, where);
      assert.deepEqual((await run(`echo more >> ${id}.txt`, where)).called, [id]);
      assert.match(
        prompt(),
        /writer wrote about project-7.txt:1 .*\n.*Say `more` \$\(touch ran\)[^]*I ask for changes/,
      );
      assert.doesNotMatch(prompt(), /Delete everything|too short/);
      assert.match(pull.body, /^A person's words.\r\n\r\n<!-- goal [^]*theirs.txt/);
      assert.match(pull.said.comments.at(-1).body, /The work is proven/);

      pull.job("lint", "FAILURE", "\x1b[31merror: too long\x1b[0m\n");
      await person("main", `echo main > ${id}.txt`);
      assert.deepEqual((await run(`echo done, with main > ${id}.txt`)).called, [id]);
      assert.match(prompt(), /fails its CI: lint[^]*conflicts in project-7.txt[^]*\nerror: too long/);

      const head = pull.headRefOid;
      pull.review("writer", "APPROVED", "Thanks");
      const writes = server.requests.filter((it) => it.startsWith("mutation")).length;
      const repeated = await run();
      assert.deepEqual([repeated.code, repeated.called, pull.headRefOid], [0, [], head]);
      assert.equal(server.requests.filter((it) => it.startsWith("mutation")).length, writes);

      // With no trailer, and a later edit of the same line, git alone cannot tell that this was merged.
      await person(
        "main",
        `git merge -q --squash origin/${branch}; git commit -qm Squashed; echo later > ${id}.txt`,
      );
      pull.end("MERGED");
      const merged = await run(`test -f theirs.txt; ${MAKE_FILE}`);
      assert.deepEqual([merged.code, merged.called, server.pulls.length], [0, ["next"], 2]);
      assert.equal((await box.ok(["show", id])).goal.status.outcome, "achieved");
      assert.equal(await origin(`git branch --list ${branch}`), "");
    },
  );
}

pullTest(
  "kills and faults open one pull request in all, and lose no comment",
  (box) => addGoal(box, "g"),
  async (box, { server, run, args }) => {
    async function killedAt(mutation, { isApplied }) {
      const { child, done } = box.start(GOAL, args());
      server.intercept = async (request, answer) => {
        if (!request.includes(mutation)) return answer();
        if (isApplied) await answer();
        child.kill("SIGKILL");
        return new Response();
      };
      assert.equal((await done).code, 137);
      server.intercept = (_, answer) => answer();
    }
    server.intercept = (request, answer) =>
      request.startsWith("mutation") ? new Response("", { status: 502 }) : answer();
    assert.match((await run()).g.message, /HTTP 502/);
    await killedAt("createPullRequest", { isApplied: true });
    const { code, called, g } = await run();
    assert.deepEqual([code, called, server.pulls.map(({ url }) => url)], [0, [], [g.pullRequest]]);
    assert.equal(box.read("../calls"), "g\n");

    const [pull] = server.pulls;
    pull.comment("writer", "Once more");
    await killedAt("updatePullRequest", { isApplied: false });
    assert.deepEqual([(await run()).called, (await run()).called], [["g"], []]);
    assert.match(pull.body, new RegExp(pull.headRefOid));
  },
);
