import assert from "node:assert/strict";
import { agentName } from "../../src/backlog/claims.ts";

Deno.test("agentName() tells an agent's shell from a person's terminal", () => {
  const nameWith = (variable, confined) => agentName({ env: (name) => name === variable && "1", confined });
  assert.deepEqual(
    ["CLAUDE_CODE_CHILD_SESSION", "COPILOT_AGENT", "OPENCODE", "AI_AGENT", "CLAUDECODE"].map((it) =>
      nameWith(it)
    ),
    ["claude", "copilot", "opencode", "agent", undefined],
  );
  assert.equal(nameWith("CLAUDECODE", true), "claude");
});
