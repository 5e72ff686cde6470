// `printed/` holds what the hosts of `deno task hosts` printed against its scripted model.
import assert from "node:assert/strict";
import { hostOf, Transcript } from "../../src/agents/hosts/events.ts";
import { diagnoseCall, resetTime } from "../../src/agents/hosts/failure.ts";
import { withoutMentions } from "../../src/agents/hosts/presets.ts";

const NOW = Date.parse("2027-01-02T11:43:12Z");
const iso = (time) => time && new Date(time).toISOString().replace(/(:00)?\.000Z/, "");
const printed = (name) =>
  Deno.readTextFileSync(`${import.meta.dirname}/printed/${name}.jsonl`).trim().split("\n");

function replay(name, lines, exitCode) {
  const host = hostOf(name);
  const transcript = new Transcript(host);
  const shown = lines.map((line) => transcript.add(line)).filter(Boolean).join("\n");
  const { report } = transcript;
  return {
    ...report,
    shown,
    failure: diagnoseCall({ host, report, exitCode, lastWords: shown }, NOW, "UTC"),
  };
}

for (
  const [name, costUSD, until, limitExit, authExit] of [
    ["claude", 0.002068, "2027-01-02T12:43:12", 1, 1],
    ["codex", undefined, "2027-01-02T12:43", 1, 1],
    ["gemini", undefined, undefined, 173, 145],
  ]
) {
  Deno.test(`${name}: the answer, totals and progress of a call`, () => {
    const call = replay(name, printed(`${name}-ok`), 0);
    assert.deepEqual([call.answer, call.tokens, call.costUSD], ["All done.\nReally.", 505, costUSD]);
    assert.match(call.shown, /^\$ ls\n.*greeting\nAll done\.\nReally\.$/);
    assert.equal(call.failure, undefined);
  });

  Deno.test(`${name}: a usage limit, and a refused key`, () => {
    const { failure } = replay(name, printed(`${name}-limit`), limitExit);
    assert.deepEqual([failure.kind, iso(failure.until)], ["limit", until]);
    const refused = replay(name, printed(`${name}-auth`), authExit).failure;
    assert.equal(refused.kind, "permanent");
    assert.match(refused.cause, /invalid key/);
  });

  Deno.test(`${name}: an error counts whatever the exit status, and odd lines are only shown`, () => {
    assert.ok(replay(name, printed(`${name}-auth`), 0).failure);
    const odd = ["plain", "null", "[1]", `{"verdict": "accept"}`];
    assert.equal(replay(name, [...odd, `{"type": "new"}`], 0).shown, odd.join("\n"));
  });
}

Deno.test("claude: a call that was stopped before its result still has its tokens", () => {
  assert.equal(replay("claude", printed("claude-ok").slice(0, -1), 143).tokens, 505);
});

Deno.test("claude: a limit that paid overage covers is no cause of a failure", () => {
  const rate_limit_info = { status: "rejected", resetsAt: NOW / 1000 + 432_000, isUsingOverage: true };
  const line = JSON.stringify({ type: "rate_limit_event", rate_limit_info });
  assert.equal(replay("claude", [line, "Connection lost"], 1).failure.kind, "passing");
});

Deno.test("a command that prints a host's events is read as that host", () => {
  assert.equal(hostOf("claude -p --model opus --output-format stream-json --verbose"), hostOf("claude"));
  assert.equal(hostOf("npx codex exec --json -"), hostOf("codex"));
  for (const other of ["claude -p", "./agent --json", "constructor"]) assert.equal(hostOf(other), undefined);
});

for (
  const [lastWords, exitCode, kind] of [
    ["Usage limit reached, resets 3pm (UTC)", 1, "limit"],
    ["Usage limit reached, resets 3pm (UTC)", 0, "limit"],
    ["Error: 429 Too Many Requests\n  at call (api.js:1)", 1, "limit"],
    ["You've hit your weekly limit", 2, "limit"],
    ["Added the message for a rate limit exceeded", 0, undefined],
    ["FAIL rate limit exceeded\n1\n2\n3 tests failed", 1, "passing"],
    ["Maximum call stack size exceeded", 1, "passing"],
    ["Credit balance is too low", 1, "permanent"],
    ["You're out of usage credits. Run /usage-credits to keep using it", 1, "permanent"],
    ["Quota exceeded. Check your plan and billing details.", 1, "permanent"],
    ["Not logged in · Please run /login", 1, "permanent"],
    ["sh: 1: agent: not found", 127, "permanent"],
  ]
) {
  Deno.test(`a custom agent that exits ${exitCode} with ${JSON.stringify(lastWords)} is ${kind ?? "fine"}`, () =>
    assert.equal(diagnoseCall({ report: {}, exitCode, lastWords }, NOW, "UTC")?.kind, kind));
}

for (
  const [text, expected] of Object.entries({
    "resets 3pm (UTC)": "2027-01-02T15:00",
    "resets 9am (UTC)": "2027-01-03T09:00",
    "resets 12am (UTC)": "2027-01-03T00:00",
    "resets 11:43am (UTC)": "2027-01-02T11:43",
    "Your limit will reset at 7:30pm (America/New_York).": "2027-01-03T00:30",
    "resets 3pm": "2027-01-02T14:00",
    "resets 3pm (Nowhere/Land)": "2027-01-02T14:00",
    "resets at 18:05 UTC": "2027-01-02T18:05",
    "resets Jan 9, 3pm (Asia/Kolkata)": "2027-01-09T09:30",
    "resets Apr 1 at 3pm": "2027-04-01T13:00",
    "or try again at Jan 5th, 2027 1:07 AM.": "2027-01-05T00:07",
    "Try again in 1 day 2 hours 5 minutes.": "2027-01-03T13:48:12",
    "Your quota will reset after 1h2m3s.": "2027-01-02T12:45:15",
    "Please retry in 8s": "2027-01-02T11:43:20",
    "resets at 2027-01-02T20:00:00+02:00": "2027-01-02T18:00",
    "Claude AI usage limit reached|1798893792": "2027-01-02T12:43:12",
    "At 10:00 the limit was reached. Try again later": undefined,
  })
) {
  Deno.test(`resetTime() reads "${text}"`, () =>
    assert.equal(iso(resetTime(text, NOW, "Europe/Berlin")), expected));
}

Deno.test("withoutMentions() escapes for the hosts that attach files, and for no other", () => {
  assert.match(withoutMentions("see @.env @ \\@x", "gemini"), /^see \\@\.env @ \\@x\n/);
  assert.equal(withoutMentions("see @.env", "codex"), "see @.env");
});
