// The `--agent` lines that the docs give for hosts that have no preset. Run by `deno task hosts commands`.
import assert from "node:assert/strict";
import { PROJECT } from "../../../support/sandbox.ts";
import { testOn } from "./hosts.ts";

const MODEL = "claude-sonnet-4-5";

const COMMANDS = {
  opencode: {
    line: "opencode run --title goal",
    configure: (_box, url) => ({
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        model: `anthropic/${MODEL}`,
        provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: "dummy" } } },
      }),
    }),
  },
  copilot: {
    line: "copilot --silent --allow-all-tools",
    configure: (_box, url) => ({
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_TYPE: "anthropic",
      COPILOT_PROVIDER_BASE_URL: url,
      COPILOT_PROVIDER_API_KEY: "dummy",
      COPILOT_MODEL: MODEL,
    }),
  },
  pi: {
    line: "pi --print",
    configure(box, baseUrl) {
      const scripted = { baseUrl, api: "anthropic-messages", apiKey: "dummy", models: [{ id: MODEL }] };
      box.write("../home/.pi/agent/models.json", JSON.stringify({ providers: { scripted } }));
      return { PI_OFFLINE: "1" };
    },
  },
};

const shell = (command) => ({ tool: "bash", input: { command, description: "A step" } });

for (const [name, host] of Object.entries(COMMANDS)) {
  testOn(name, "it plans, builds and reviews, and is known for an agent", async ({ box, model }) => {
    assert.ok(Deno.readTextFileSync(`${PROJECT}/docs/running-agents.md`).includes(`--agent '${host.line}'`));
    await box.init("greet", { flags: ["--objective", "Write a greeting"] });
    model.steps.push(
      { text: `[{"item": "It greets", "verify": "test -f greeting"}]` },
      shell("touch greeting && goal note --message Greeted"),
      { text: "Done." },
      { text: `{"verdict": "accept"}` },
    );
    const flags = ["--agent", host.line, "--reviewer", host.line, "--yes", "--max-tries", "1"];
    const { json, stderr } = await box.run(["run", ...flags, "--step-timeout", "120"]);
    assert.deepEqual([json.outcome, json.steps, json.review?.verdict], ["achieved", 1, "accept"], stderr);
    assert.match(model.requests[0], /Plan this goal/);
    assert.equal((await box.ok("show greet")).continuation.notes[0].author, name);
  }, host);
}
