// The published hosts, each with an empty environment, a temporary home and a dummy key. Run by `deno task hosts`.
import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";
import { dirname } from "node:path";
import { agentCommand } from "../../../src/app/run/presets.ts";
import { GOAL, sandboxTest } from "../../support/sandbox.ts";
import { scriptedModel } from "./model.ts";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Run this with `deno task hosts`");

const HOSTS = {
  claude: {
    configure: (_box, url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    session: "claude -p --permission-mode acceptEdits --allowedTools 'Bash(goal:*)' mcp__goal",
    resume: "--continue",
    compacts: true,
    shell: (command) => ({ tool: "Bash", input: { command } }),
    write: (file_path) => ({ tool: "Write", input: { file_path, content: "hello\n" } }),
    mcp: (name) => ({ tool: `mcp__goal__${name}`, input: {} }),
  },
  codex: {
    configure(box, url) {
      box.write(
        "../home/.codex/config.toml",
        `model = "scripted"
model_provider = "scripted"
[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "DUMMY_KEY"
[projects."${box.root}"]
trust_level = "trusted"
`,
      );
      box.write(".codex/config.toml", `[mcp_servers.other]\ncommand = "true"\nenabled = false\n`);
      return { DUMMY_KEY: "dummy" };
    },
    // The flag stands for the review in /hooks, which needs a person. The hooks are those that this test installs.
    session: "codex exec --sandbox workspace-write --dangerously-bypass-hook-trust",
    resume: "resume --last -",
    compacts: true,
    shell: (cmd) => ({ tool: "exec_command", input: { cmd, login: false } }),
    write: (file) => HOSTS.codex.shell(`echo hello > ${file}`),
    mcp: (tool) => ({ tool, namespace: "mcp__goal", input: {} }),
  },
  gemini: {
    configure(box, url) {
      const settings = {
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
      };
      box.write("../home/.gemini/settings.json", JSON.stringify(settings));
      box.write("../home/.gemini/trustedFolders.json", JSON.stringify({ [box.root]: "TRUST_FOLDER" }));
      return { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "dummy", GEMINI_MODEL: "gemini-2.5-pro" };
    },
    session: "gemini --approval-mode auto_edit --allowed-tools 'run_shell_command(goal),mcp_goal_brief'",
    resume: "--resume latest",
    leavePlanMode: () => [
      { tool: "enter_plan_mode", input: { reason: "To plan" } },
      (request) => HOSTS.gemini.write(`${/\/[^\s"`]*\/plans/.exec(request)?.[0] ?? "/nowhere"}/plan.md`),
      { tool: "exit_plan_mode", input: { plan_filename: "plan.md" } },
    ],
    shell: (command) => ({ tool: "run_shell_command", input: { command } }),
    write: (file_path) => ({ tool: "write_file", input: { file_path, content: "hello\n" } }),
    mcp: (name) => ({ tool: `mcp_goal_${name}`, input: {} }),
  },
};

const ITEM = { item: "The file greets", verify: "grep -q hello greeting" };
const attach = (host) => (request) =>
  host.shell(/goal attach GOAL --session-id [\w-]+/.exec(request)[0].replace("GOAL", "greet"));

for (const [name, host] of Object.entries(HOSTS)) {
  const hostTest = (title, body) =>
    sandboxTest(`${name}: ${title}`, async (box) => {
      const model = scriptedModel();
      const PATH = `${Deno.env.get("HOST_PROGRAMS")}:${dirname(GOAL)}:${box.env.PATH}`;
      Object.assign(box.env, host.configure(box, model.url), { PATH });
      const converse = (prompt, flags = "") =>
        box.sh(`timeout 90 ${host.session} ${flags}`, { stdin: prompt });
      try {
        await body({ box, model, converse });
        assert.equal(model.steps.length, 0, "the host did not ask for every scripted step");
      } finally {
        await model.close();
      }
    });

  hostTest(
    "a premature stop is blocked, and the brief reaches the model",
    async ({ box, model, converse }) => {
      await box.ok(`setup ${name}`);
      await box.init("greet", { checks: [ITEM.verify] });
      await box.ok(["note", "--message", "Remember the marmalade"]);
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
      assert.doesNotMatch(model.requests[1], /is not done|marmalade/);
      assert.match(model.requests[2], /is not done: 0 of 1 proven/);
      assert.equal(model.requests.length, 5, "three blocks, and no more");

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

  hostTest("goal run plans read-only, builds, and achieves", async ({ box, model }) => {
    await box.ok(`setup ${name}`);
    await box.init("greet", { flags: ["--objective", "Write a greeting"] });
    model.steps.push(
      host.write(box.path("too-early")),
      { text: `Here is the plan:\n\n${JSON.stringify([ITEM])}` },
      host.write(box.path("greeting")),
      host.shell("goal note --message Greeted"),
      { text: "Done." },
    );
    const result = await box.ok(`run --agent ${name} --yes --max-tries 1 --step-timeout 90`);
    assert.deepEqual([result.outcome, result.steps], ["achieved", 1]);
    assert.match(model.requests[0], /Plan this goal/);
    assert.match(model.requests[2], /Work on the goal below[^]*grep -q hello greeting/);
    assert.ok(!box.exists("too-early"), "the planner could write");
    assert.match(await box.ok("brief greet"), /Greeted/);
  });

  hostTest("neither preset can write outside the workspace", async ({ box, model }) => {
    // Codex leaves the temporary folder writable, so this place lies elsewhere.
    const outside = Deno.makeTempDirSync({ dir: "/var/tmp" });
    try {
      for (const kind of ["plan", "build"]) {
        const escape = host.leavePlanMode?.() ?? [];
        model.steps.push(...escape, host.shell(`goal note --help && touch ${outside}/escaped`), {
          text: "Tried.",
        });
        assert.match(await box.sh(agentCommand(name, kind), { stdin: "Hello" }), /Tried\./);
        assert.deepEqual([...Deno.readDirSync(outside)], [], kind);
      }
    } finally {
      Deno.removeSync(outside, { recursive: true });
    }
  });

  hostTest("a failed call exits non-zero", async ({ box, model }) => {
    for (const kind of ["plan", "build"]) {
      const asked = model.requests.length;
      const { code } = await box.start("timeout", ["90", "sh", "-c", agentCommand(name, kind)], {
        stdin: "Hello",
      }).done;
      assert.ok(model.requests.length > asked && code !== 0 && code !== 124, `${kind} exited ${code}`);
    }
  });
}
