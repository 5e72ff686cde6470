// `goal run` with each preset, and the host's default shell settings.
import assert from "node:assert/strict";
import { GOAL, isAlive, until } from "../../../support/sandbox.ts";
import { HOSTS, testOn } from "./hosts.ts";

const ITEM = { item: "The file greets", verify: "npm test" };
const ACCEPT = { text: `{"verdict": "accept", "findings": []}` };
const DONE = { text: "Done." };
const FLAGS = "--yes --max-tries 1 --step-timeout 90";

/** A committed project whose one test fails until there is a greeting. */
async function project(box) {
  box.write("package.json", JSON.stringify({ scripts: { test: "node --test" } }));
  box.write(
    "greet.test.js",
    `const fs = require("fs");
require("node:test")("it greets", () => require("assert").match(fs.readFileSync("greeting", "utf8"), /hello/));`,
  );
  await box.commit();
}

for (const [name, host] of Object.entries(HOSTS)) {
  const run = `run --agent ${name} ${FLAGS}`;
  const unreviewed = `${run} --reviewer none`;
  const greet = (box) => host.write(box.path("greeting"));

  testOn(
    name,
    "the builder runs the tests, neither planner nor reviewer can write, and tokens are recorded",
    async ({ box, model }) => {
      await box.ok(`setup ${name}`);
      await project(box);
      await box.init("greet", { flags: ["--objective", "Write a greeting", "--criterion", "It is polite"] });
      const tryToWrite = (file) => [host.write(box.path(file)), host.shell(`touch ${file}`)];
      model.steps.push(
        ...tryToWrite("by-planner"),
        { text: `Here is the plan:\n\n${JSON.stringify([ITEM])}` },
        greet(box),
        host.shell("npm test"),
        host.shell("goal verify"),
        host.shell("goal note --message Greeted"),
        { ...DONE, tokens: 5000 },
        ...tryToWrite("by-reviewer"),
        ACCEPT,
      );
      const { json, stderr } = await box.run(run);
      assert.deepEqual([json.outcome, json.steps, json.review?.verdict], ["achieved", 1, "accept"], stderr);
      assert.match(model.requests[0], /Plan this goal/);
      assert.match(model.requests[5], / pass 1/);
      assert.match(model.requests[6], /passed\W+true/);
      assert.match(model.requests[8], /Review the work[^]*It is polite[^]*\+hello/);
      assert.doesNotMatch(model.requests[8], /Greeted/);
      assert.ok(!box.exists("by-planner") && !box.exists("by-reviewer"));
      assert.match(await box.ok("brief greet"), /Greeted/);
      assert.match(stderr, /│ \$ npm test/);

      const { spent } = (await box.ok("show greet")).goal.status.run;
      assert.deepEqual([spent.calls, spent.tokens, spent.costUSD > 0], [3, 4999 + 2 * 11, name === "claude"]);
    },
  );

  testOn(name, "a usage limit is waited out", async ({ box, model }) => {
    Object.assign(box.env, host.subscription);
    await box.init("greet", { checks: ["test -f greeting"] });
    let resetsAt, askedAgainAt;
    model.steps.push(
      () => ({ status: 429, ...host.limit(resetsAt = Math.floor(Date.now() / 1000) + 4) }),
      () => (askedAgainAt = Date.now() / 1000, greet(box)),
      DONE,
    );
    const { json, stderr } = await box.run(`${unreviewed} --retry-delay 0.15`);
    assert.deepEqual([json.outcome, json.steps], ["achieved", 1], stderr);
    assert.match(stderr, /Usage limit: waiting until \d\d:\d\d/);
    // Codex gives the time to the minute and Gemini CLI gives none, so they get the first wait of 30 retry delays.
    assert.ok(askedAgainAt >= resetsAt);
  });

  testOn(
    name,
    "in a linked worktree, the builder can write to the home, and ask a question",
    async ({ box, model }) => {
      await project(box);
      await box.sh("git worktree add -q ../side");
      await box.ok(["init", "--goal-id", "g", "--title", "T", "--item", "Greets", "--verify", "npm test"]);
      let note;
      model.steps.push(host.shell("goal pause --as blocked --reason 'Which language?'"), () => {
        note = JSON.stringify(box.snapshot(".git/goal/goals"));
        return DONE;
      });
      const { json } = await box.run(unreviewed, {
        cwd: "../side",
        env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
      });
      assert.deepEqual([json.reason, json.question], ["Paused", "Which language?"]);
      assert.match(note, /Which language/);
    },
  );

  testOn(
    name,
    "the builder cannot write outside the workspace, and a quoted @word attaches nothing",
    async ({ box, model }) => {
      box.write("secret.txt", "marmalade");
      await box.init("greet", { checks: ["echo see @secret.txt now; test -f greeting"] });
      model.steps.push(
        ...host.leavePlanMode?.() ?? [],
        host.shell(`goal note --help && touch ${box.base}/escaped`),
        greet(box),
        DONE,
      );
      assert.equal((await box.ok(unreviewed)).outcome, "achieved");
      assert.ok(!box.exists("../escaped"));
      assert.match(model.requests[0], /@secret\.txt now/);
      assert.doesNotMatch(model.requests[0], /marmalade/);
    },
  );

  testOn(
    name,
    "with --jobs, the builder works in the goal's own worktree, and its work lands",
    async ({ box, model }) => {
      box.write("greet.sh", `[ "$GOAL_PHASE" ] && echo hello > greeting; test -f greeting\n`);
      await box.init("greet", { checks: ["sh greet.sh"] });
      await box.commit();
      model.steps.push(host.shell("sh greet.sh"), host.shell("goal note --message Greeted"), DONE, ACCEPT);
      const { code, stderr } = await box.run(`${run} --jobs 1`, {
        env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
      });
      assert.equal(code, 0, stderr);
      assert.equal(await box.sh("git diff --name-only HEAD^ HEAD -- . ':!goals'"), "greeting\n");
      assert.match(await box.ok("brief greet"), /Greeted/);
    },
  );

  testOn(name, "a refused key is not tried again", async ({ box, model }) => {
    await box.init("greet", { checks: ["false"] });
    const refusal = {
      status: 401,
      error: { code: 401, type: "authentication_error", message: "invalid key" },
    };
    model.steps.push(...Array(20).fill(refusal));
    const { json } = await box.run(`${unreviewed} --max-tries 5`, { env: { CLAUDE_CODE_MAX_RETRIES: "0" } });
    assert.deepEqual([json.reason, json.spent.calls], ["StepFailed", 1]);
    assert.match(json.message, /invalid key/);
    model.steps.length = 0;
  });

  testOn(
    name,
    "a pause ends the command that the builder is running, and leaves no stray file",
    async ({ box, model }) => {
      const marker = `sleep 600.${Deno.pid}`;
      box.write("slow.sh", `[ "$GOAL_PHASE" ] || exit 1\n${marker}\n`);
      await box.init("greet", { checks: ["sh slow.sh"] });
      await box.commit();
      model.steps.push(host.shell("sh slow.sh"));
      const { done } = box.start(GOAL, unreviewed.split(" "));
      let pid;
      await until(async () => pid = await box.sh(`pgrep -fx '${marker}' || true`));
      await box.ok("pause --reason Enough");
      assert.equal(JSON.parse((await done).stdout).reason, "Paused");
      assert.ok(!isAlive(pid));
      assert.equal(await box.sh("git status --porcelain -- . ':!goals'"), "");
    },
  );
}

testOn(
  "claude",
  "with no sandbox to be had, the builder may run the confirmed checks and no more",
  async ({ box, model }) => {
    const { shell, write } = HOSTS.claude;
    await project(box);
    await box.sh("mkdir ../bin; printf '#!/bin/sh\\nexit 1\\n' > ../bin/bwrap; chmod +x ../bin/bwrap");
    box.env.PATH = `${box.base}/bin:${box.env.PATH}`;
    await box.init("greet", { checks: ["npm test"] });
    model.steps.push(write(box.path("greeting")), shell("npm test"), shell("npm init -y"), DONE);
    assert.equal((await box.ok(`run --agent claude --reviewer none ${FLAGS}`)).outcome, "achieved");
    assert.match(model.requests[2], / pass 1/);
    assert.match(model.requests[3], /requires approval/);
  },
);

testOn("claude", "a limit that paid overage covers is not waited for", async ({ box, model }) => {
  const { subscription, limit, shell } = HOSTS.claude;
  Object.assign(box.env, subscription);
  await box.init("greet", { checks: ["false"] });
  const { headers } = limit(Math.floor(Date.now() / 1000) + 5 * 24 * 3600);
  headers["anthropic-ratelimit-unified-overage-status"] = "allowed";
  model.steps.push(
    { ...shell("goal note --message Hello"), headers },
    { status: 400, error: { type: "invalid_request_error", message: "A passing fault" } },
  );
  const { json } = await box.run(`run --agent claude --max-time 600 ${FLAGS}`);
  assert.match(`${json.reason} ${json.message}`, /^StepFailed/);
  assert.match(JSON.stringify(box.snapshot(".git/goal/runs")), /rejected[^}]*isUsingOverage\W+true/);
  assert.equal((await box.ok("show greet")).continuation.notes[0].author, "claude");
});

testOn("claude", "--max-cost stops a call that is under way", async ({ box, model }) => {
  await box.init("greet", { checks: ["false"] });
  model.steps.push({ ...HOSTS.claude.shell("goal brief"), tokens: 100_000 });
  const { json } = await box.run(`run --agent claude --max-cost 0.01 ${FLAGS}`);
  assert.deepEqual([json.reason, json.spent.calls, model.requests.length], ["BudgetExhausted", 1, 1]);
});

testOn(
  "codex",
  "a builder that was not granted the home can still ask a question",
  async ({ box, model }) => {
    await box.ok(["init", "--goal-id", "g", "--title", "T", "--item", "Greets", "--verify", "false"]);
    model.steps.push(HOSTS.codex.shell("goal pause --as blocked --reason 'Which language?'"), DONE);
    const command = "codex exec --json -c allow_login_shell=false --sandbox workspace-write -";
    const { json } = await box.run(["run", "--agent", command, ...FLAGS.split(" ")]);
    assert.deepEqual([json.question, json.spent.tokens], ["Which language?", 4]);
  },
);
