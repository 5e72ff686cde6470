// The published hosts, each with an empty environment, a temporary home and a dummy key. Run by `deno task hosts`.
import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";
import { dirname } from "node:path";
import { GOAL, sandboxTest } from "../../../support/sandbox.ts";
import { scriptedModel } from "./model.ts";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Run this with `deno task hosts`");

export const HOSTS = {
  claude: {
    configure: (_box, url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    // Only a subscription has usage limits.
    subscription: { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "dummy" },
    limit: (resetsAt) => ({
      error: { type: "rate_limit_error", message: "Limit" },
      headers: {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": String(resetsAt),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "x-should-retry": "false",
      },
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
    session:
      "codex exec -c allow_login_shell=false --sandbox workspace-write --dangerously-bypass-hook-trust",
    resume: "resume --last -",
    limit: (resets_at) => ({ error: { type: "usage_limit_reached", plan_type: "plus", resets_at } }),
    compacts: true,
    shell: (cmd) => ({ tool: "exec_command", input: { cmd } }),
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
    limit: () => ({
      error: {
        code: 429,
        message: "You exceeded your current quota",
        details: [{
          "@type": "type.googleapis.com/google.rpc.QuotaFailure",
          violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }],
        }],
      },
    }),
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

/** A test of one host, whose scripted model must be asked for every step that the test gives it. */
export function testOn(name, title, body, host = HOSTS[name]) {
  sandboxTest(`${name}: ${title}`, async (box) => {
    const model = scriptedModel();
    const PATH = `${Deno.env.get("HOST_PROGRAMS")}:${dirname(GOAL)}:${box.env.PATH}`;
    Object.assign(box.env, host.configure(box, model.url), { PATH });
    const converse = (prompt, flags = "") => box.sh(`timeout 90 ${host.session} ${flags}`, { stdin: prompt });
    try {
      await body({ box, model, converse });
      assert.equal(model.steps.length, 0, "the host did not ask for every scripted step");
    } finally {
      await model.close();
    }
  });
}
