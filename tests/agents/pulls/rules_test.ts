import assert from "node:assert/strict";
import { repositoryIn } from "../../../src/agents/pulls/github.ts";
import { memoAfter, memoIn, nextAction, withOurPart } from "../../../src/agents/pulls/rules.ts";

const memo = (fields) => ({ body: withOurPart("", { heard: [], mends: 0, ...fields }, "") });
const PULL = { state: "open", head: "h", body: "", comments: [], stances: [], failedJobs: [] };
const COMMENT = { comments: [{ url: "c" }] };
const HEARD = memoAfter({ heard: [], mends: 2 }, { kind: "reply", ...COMMENT });
const FAILS = { failedJobs: [{ name: "test" }] };
const APPROVAL = { by: "a", approves: true, commit: "h" };
const APPROVED = { stances: [APPROVAL] };
const ended = (state) => ({ state, endedAt: "2030-01-02T00:00:00Z" });
const stalled = (reason) => ({ work: { commit: "h", reason } });
const MOVED = { work: { commit: "other", reason: "Proven" } };

for (const [name, pull, facts, kind] of [
  ["leaves proven work that nobody has answered", {}, {}, "none"],
  ["passes on a new comment", COMMENT, {}, "reply"],
  ["passes on a comment once", { ...COMMENT, ...memo(HEARD) }, {}, "none"],
  ["puts a comment before an approval", { ...COMMENT, ...APPROVED }, stalled("ReviewNeeded"), "reply"],
  ["has a failed job mended", FAILS, {}, "reply"],
  ["gives a failed job up after three tries", { ...FAILS, ...memo({ mends: 3 }) }, {}, "wait"],
  ["tries again when a person speaks", { ...FAILS, ...COMMENT, ...memo({ mends: 3 }) }, {}, "reply"],
  ["expects a draft to fail its CI", FAILS, stalled("Paused"), "none"],
  ["ignores the jobs of another commit", FAILS, MOVED, "none"],
  ["waits for a person who is needed", {}, stalled("ReviewNeeded"), "wait"],
  ["goes on when the goal was changed", {}, { ...stalled("NoProgress"), isAnswered: true }, "none"],
  ["takes no approval for a confirmation of checks", APPROVED, stalled("ApprovalNeeded"), "none"],
  ["lets a passing fault be tried again", APPROVED, stalled("StepFailed"), "none"],
  ["records an approval that is awaited", APPROVED, stalled("ReviewNeeded"), "approve"],
  [
    "records an approval of caveats before it mends",
    { ...APPROVED, ...FAILS },
    { hasUnapprovedCaveats: true },
    "approve",
  ],
  ["makes no commit for an approval that nothing awaits", APPROVED, {}, "none"],
  [
    "ignores an approval of an earlier commit",
    { stances: [{ ...APPROVAL, commit: "old" }] },
    stalled("ReviewNeeded"),
    "wait",
  ],
  [
    "ignores an approval while another asks for changes",
    { stances: [APPROVAL, { approves: false }] },
    stalled("ReviewNeeded"),
    "wait",
  ],
  ["sees a merge", ended("merged"), {}, "merged"],
  ["sees a merge whose branch is gone", ended("merged"), { work: undefined }, "merged"],
  ["keeps work that came after a merge", ended("merged"), MOVED, "none"],
  ["sees a closing, wherever the branch is", ended("closed"), MOVED, "closed"],
  [
    "forgets what ended before the goal was wanted",
    ended("closed"),
    { wantedSince: "2030-01-03T00:00:00Z" },
    "none",
  ],
]) {
  Deno.test(`nextAction() ${name}`, () => {
    const usual = { ...stalled("Proven"), wantedSince: "2030-01-01T00:00:00Z" };
    assert.equal(nextAction({ ...PULL, ...pull }, { ...usual, ...facts }).kind, kind);
  });
}

Deno.test("withOurPart() keeps what people wrote, and memoIn() survives their edits", () => {
  const first = withOurPart("Before", { heard: ["a"], mends: 1 }, "old");
  const second = withOurPart(`${first}\r\nAfter`, { heard: ["b"], mends: 0 }, "$& new");
  assert.match(second, /^Before\n\n<!--.*-->\n\$& new\n<!--.*-->\r\nAfter$/);
  assert.deepEqual(memoIn(second).heard, ["b"]);
  assert.deepEqual(memoIn(second.replace("\"heard\"", "heard")), { heard: [], mends: 0 });
});

Deno.test("repositoryIn() reads every form of a remote's address, and no path", () => {
  for (const address of [
    "https://example.com/team/a.b",
    "https://me:secret@example.com/team/a.b.git/",
    "git@example.com:team/a.b.git",
    "ssh://git@ssh.example.com:443/team/a.b.git",
    "example.com/team/a.b",
  ]) assert.deepEqual(repositoryIn(address), ["example.com", "team", "a.b"], address);
  for (const path of ["/srv/team/a.git", "../team/a.git", "file:///srv/team/a.git"]) {
    assert.equal(repositoryIn(path), undefined, path);
  }
});

Deno.test("memoAfter() counts the tries at CI since the last comment", () => {
  assert.deepEqual([HEARD.mends, memoAfter(HEARD, { kind: "reply", comments: [] }).mends], [0, 1]);
});
