import assert from "node:assert/strict";
import { Standings } from "../../src/backlog/states/state.ts";

const goal = (id, more = {}) => ({ id, title: id, outcome: "open", execution: "active", ...more });
const closed = (id, outcome, more) => goal(id, { outcome, execution: "paused", items: 1, ...more });
const needsB = goal("a", { needs: ["b"] });
const parked = (work) => ({ parked: new Map([["a", { branch: "goal/a", message: "Stuck", ...work }]]) });

/** Each case gives the goals, what the home knows, and where the first goal stands. */
const CASES = [
  ["nothing holds it", [goal("a")], {}, "ready", /Nothing/],
  ["a claim", [goal("a")], { claims: new Map([["a", { by: "desk" }]]) }, "working", /Claimed by desk/],
  [
    "a pause, even with a claim",
    [goal("a", { execution: "paused", cause: "Lunch" })],
    { claims: new Map([["a", {}]]) },
    "paused",
    /Lunch/,
  ],
  [
    "a stall on a branch",
    [goal("a")],
    parked({ reason: "NoProgress" }),
    "blocked",
    /Stuck .*goal\/a/,
  ],
  [
    "proven work that is not merged",
    [goal("a")],
    parked({ reason: "Proven" }),
    "waiting",
    /proven on goal\/a/,
  ],
  ["an open prerequisite", [needsB, goal("b")], {}, "waiting", /prerequisite b/],
  ["an achieved prerequisite", [needsB, closed("b", "achieved")], {}, "ready", /Nothing/],
  [
    "a regressed prerequisite",
    [needsB, closed("b", "achieved")],
    { regressed: new Map([["b", "x"]]) },
    "waiting",
    /b has regressed/,
  ],
  [
    "an abandoned prerequisite among open ones",
    [goal("a", { needs: ["b", "c"] }), goal("b"), closed("c", "abandoned")],
    {},
    "blocked",
    /c was abandoned/,
  ],
  [
    "a replaced prerequisite",
    [needsB, closed("b", "superseded"), goal("c", { replaces: ["b"] })],
    {},
    "blocked",
    /replaced by c/,
  ],
  ["a missing prerequisite", [needsB], {}, "unknown", /b is missing/],
  ["a damaged prerequisite", [needsB], { broken: new Set(["b"]) }, "unknown", /b is damaged/],
  ["a cycle", [needsB, goal("b", { needs: ["a"] })], {}, "unknown", /cycle/],
  ["an open part", [goal("a"), goal("b", { parent: "a" })], {}, "waiting", /1 open part: b/],
  ["an abandoned part", [goal("a"), closed("b", "abandoned", { parent: "a" })], {}, "ready", /Nothing/],
  [
    "its parent's prerequisite",
    [goal("a", { parent: "p" }), goal("p", { needs: ["b"] }), goal("b")],
    {},
    "waiting",
    /prerequisite b/,
  ],
  [
    "a parent that needs a sibling",
    [goal("a", { parent: "p" }), goal("p", { needs: ["b"] }), goal("b", { parent: "p" })],
    {},
    "ready",
    /Nothing/,
  ],
  [
    "a part that needs its parent",
    [goal("a", { parent: "p", needs: ["p"] }), goal("p")],
    {},
    "unknown",
    /cycle/,
  ],
  ["an approval", [goal("a")], { awaitingApproval: new Set(["a"]) }, "waiting", /person/],
  ["a proof", [closed("a", "achieved")], {}, "achieved", /^Proven when finished\.$/],
  [
    "a caveat",
    [closed("a", "achieved", { caveats: 2, unapproved: 1 })],
    {},
    "achieved",
    /1 caveat that nobody/,
  ],
  [
    "a failed recheck",
    [closed("a", "achieved")],
    { regressed: new Map([["a", "x"]]) },
    "regressed",
    /^x\.$/,
  ],
  ["a reopening", [closed("a", "achieved", { successor: "b" })], {}, "superseded", /Reopened as b/],
];

for (const [name, goals, facts, state, reason] of CASES) {
  Deno.test(`a goal is ${state} after ${name}`, () => {
    const standings = new Standings(goals, facts);
    assert.equal(standings.of(goals[0]).state, state);
    assert.match(standings.of(goals[0]).reason, reason);
    assert.equal(standings.ready().includes(goals[0]), state === "ready");
  });
}

Deno.test("ready goals come by priority, then by all that waits for them, then by ID", () => {
  const goals = [
    goal("a"),
    goal("b"),
    goal("c"),
    goal("d", { priority: 3 }),
    goal("e", { priority: 0 }),
    goal("f"),
    goal("after-b", { needs: ["b"] }),
    goal("after-c", { needs: ["c", "d"] }),
    goal("later", { needs: ["after-c"] }),
  ];
  assert.deepEqual(new Standings(goals).ready().map(({ id }) => id), ["e", "c", "b", "a", "f", "d"]);
});

Deno.test("the remedy for a prerequisite that was replaced twice names its last successor", () => {
  const replaced = [
    closed("b", "superseded", { successor: "c" }),
    closed("c", "superseded", { successor: "d" }),
  ];
  const remedy = (last) => new Standings([needsB, ...replaced, last]).obstacle(needsB).remedy;
  assert.equal(remedy(goal("d")), "edit a --remove-depends-on b --depends-on d");
  assert.equal(remedy(closed("d", "abandoned")), "edit a --remove-depends-on b");
});
