// A change in six parts, from laying it out to its release, and the commands that it takes.
import assert from "node:assert/strict";
import { callCommand } from "../support/in-process.ts";
import { sandboxTest } from "../support/sandbox.ts";
import { NO_TERMINAL, onTerminal } from "../support/terminal.ts";

const ids = ({ goals }) => goals.map(({ goalID }) => goalID);
const approve = (box, id, options) => onTerminal(box, ["approve", id], { typed: "y\n", ...options });

sandboxTest("six parts take seven commands, and no refusal on the way is unearned", async (box) => {
  box.write("README", "");
  await box.commit();
  await box.ok(["init", "--scope", "project", "--title", "Release", "--approval", "The demo looks right"]);
  const parts = {
    model: [],
    parser: ["model"],
    writer: ["model"],
    cli: ["parser", "writer"],
    docs: ["cli"],
    bench: ["cli"],
  };
  for (const [name, needs] of Object.entries(parts)) {
    const check = `test -f src/${name === "parser" ? "praser" : name}`;
    const links = ["--parent", "release", ...needs.flatMap((need) => ["--depends-on", need])];
    await box.ok([
      "init",
      "--scope",
      "project",
      "--title",
      name,
      "--item",
      "It exists",
      "--verify",
      check,
      ...links,
    ]);
  }
  await box.commit();
  await box.refused("finish release", "parts-open", /6 open parts/);

  const start = async (name) => {
    const { goalID, claimedBy, brief } = await box.ok("start --as desk --session-id s1 --json");
    assert.deepEqual([goalID.split("-")[0], claimedBy, brief.includes("working")], [name, "desk", true]);
  };
  const finish = async (...files) => {
    for (const file of files) box.write(`src/${file}`, "");
    const { caveats } = await box.ok("finish");
    await box.commit();
    return caveats.map(({ kind }) => kind);
  };
  await start("model");
  assert.deepEqual(await finish("model"), []);

  // A typo costs one command, and keeps the notes, the claim, the session and the dependents.
  await start("parser");
  await box.ok(["note", "--pin", "--message", "Keep tabs", "--next-action", "Write it"]);
  const [typo] = (await box.ok("ledger list")).items;
  const { goalID, moved } = await box.ok([
    "supersede",
    "--reason",
    "A typo",
    "--drop",
    typo.id,
    "--item",
    "It exists",
    "--verify",
    "test -f src/parser",
  ]);
  assert.match(`${goalID} ${moved}`, /^parser-\w+-v2 cli-\w+$/);
  assert.match(
    await box.ok("brief --session-id s1"),
    /Claimed by desk[^]*Pinned, desk: Keep tabs[^]*Write it/,
  );
  assert.deepEqual(await finish("parser"), ["dropped"]);
  assert.match(await box.ok("list --text"), /achieved with 1 caveat/);

  // A changed requirement.
  await start("writer");
  await box.ok([
    "supersede",
    "--reason",
    "JSON too",
    "--title",
    "Two writers",
    "--item",
    "So does JSON",
    "--verify",
    "test -f src/json",
  ]);
  assert.deepEqual(await finish("writer", "json"), []);

  // A regression holds its dependents back until it is mended.
  box.remove("src/json");
  await box.commit();
  const recheck = await box.run("verify --all");
  assert.deepEqual([recheck.code, recheck.json.checked, recheck.json.regressed.length], [1, 3, 1]);
  assert.deepEqual(ids(await box.ok("ready")), []);
  const { needsYou } = JSON.parse(await box.ok(""));
  assert.deepEqual(needsYou.map(({ kind }) => kind), ["regression", "caveat"]);
  await box.sh(needsYou[0].command);
  await start("writer");
  assert.deepEqual(await finish("json"), []);

  for (const name of ["cli", "bench", "docs"]) await start(name).then(() => finish(name));
  await box.refused("finish release", "approval-needed", /demo looks right/);
  assert.deepEqual((await box.ok("status")).needsYou.map(({ kind }) => kind), ["approval", "caveat"]);
  assert.match(
    (await approve(box, "release")).screen,
    /For you to judge.*\n +The demo looks right[^]*Approved release/,
  );
  assert.equal((await box.ok("show release")).ledger.proven, 7);
  assert.match((await approve(box, "parser")).screen, /dropped: [^]*A typo/);
  assert.doesNotMatch(await box.ok("list --text --match parser"), /caveat/);
  assert.equal((await box.ok("verify --all")).commands, 7);
}, { ignore: NO_TERMINAL });

sandboxTest("only a person at a terminal approves, and only the tree that they saw", async (box) => {
  await box.init("g", { checks: ["test -f done"], flags: ["--approval", "Legal agrees"] });
  box.write("done", "");
  await box.refused("finish --pass approval-001 --evidence goals/g/README.md", "approval-needed");
  await box.refused("approve", "approval-needed", /no terminal/);
  assert.match(
    (await approve(box, "g", { env: { CLAUDE_CODE_CHILD_SESSION: "1" } })).screen,
    /agent's shell/,
  );
  assert.equal((await approve(box, "g", { typed: "n\n" })).code, 1);
  await box.ok("pause --reason x");
  box.write("../none.yaml", "items: []");
  await box.refused(
    "checkpoint --expected-resource-version 2 --criteria-file ../none.yaml",
    "ledger-regressed",
  );
  await box.ok("unpause");

  box.remove("done");
  assert.match((await approve(box, "g")).screen, /Approved g .* not finished/);
  box.write("done", "");
  await box.refused("finish", "approval-needed", /changed since it was approved/);
  assert.equal((await approve(box, "g")).code, 0);
  assert.equal((await box.ok("show")).state, "achieved");
  assert.deepEqual((await box.ok("finish")).caveats, []);
  const { approvals, criteria } = await box.ok("show");
  assert.deepEqual([approvals[0].by, criteria[0].basis], ["test <test@example.com>", "approved"]);
}, { ignore: NO_TERMINAL });

sandboxTest("sixteen starts at once, in separate worktrees, take sixteen goals", async (box) => {
  const numbers = Array.from({ length: 16 }, (_, n) => n);
  for (const n of numbers) {
    await callCommand(box, "init", { title: `Goal ${n}`, scope: n % 2 ? "project" : "workspace" });
  }
  await box.commit();
  await box.sh(numbers.map((n) => `git worktree add -q ../w${n}`).join("; "));
  const started = await Promise.all(numbers.map((n) => box.ok("start --json", { cwd: `../w${n}` })));
  assert.equal(new Set(started.map(({ goalID }) => goalID)).size, 16);
  await box.refused("start", "not-found", /No goal is ready/);
  await box.refused(`start ${started[3].goalID}`, "claimed", /worktree \.\.\/w3/);
  assert.equal((await box.ok("status")).working.length, 16);
  await box.ok("unclaim", { cwd: "../w3" });
  assert.deepEqual(ids(await box.ok("ready")), [started[3].goalID]);
});

sandboxTest("a claim lapses after four idle hours, and a note keeps it alive", async (box) => {
  await box.init("g");
  const after = (hours) => ({ now: () => new Date(Date.now() + hours * 3600_000).toISOString() });
  const state = async (hours) => (await callCommand(box, "show", {}, after(hours))).state;
  await box.ok("start");
  assert.deepEqual([await state(3.9), await state(4.1)], ["working", "ready"]);
  await callCommand(box, "note", { message: "Still here" }, after(3));
  assert.deepEqual([await state(6.9), await state(7.1)], ["working", "ready"]);
});

sandboxTest("links and tags are set by prefix, filtered by, and add no key to goal.yaml", async (box) => {
  for (const id of ["schema", "server", "ui"]) await box.init(id);
  await box.ok("note ui --message busy");
  await box.ok([
    "edit",
    "ui",
    "--parent",
    "ser",
    "--depends-on",
    "sch",
    "--priority",
    "0",
    "--label",
    "needs design",
    "--assignee",
    "desk",
  ]);
  for (const filter of ["--parent ser", "--depends-on sch", "--priority 0", "--assignee desk", [
    "--label",
    "needs design",
  ]]) {
    assert.deepEqual(
      ids(await box.ok(["list", ...typeof filter === "string" ? filter.split(" ") : filter])),
      ["ui"],
    );
  }
  assert.deepEqual(ids(await box.ok("list --state waiting")), ["server", "ui"]);
  const keys = (id) =>
    [box.yaml(`goals/${id}/goal.yaml`)].flatMap(({ spec, status }) => Object.keys({ ...spec, ...status }));
  assert.deepEqual(keys("ui"), keys("schema"));

  await box.refused("init --title T --depends-on nothing", "not-found", /--depends-on/);
  await box.refused("edit ui --depends-on s", "ambiguous-goal");
  await box.refused("edit schema --depends-on ui", "cycle");
  await box.refused("edit ui --depends-on server", "cycle", /wait for each other/);
  await box.refused("edit ui --priority 5", "usage");
  await box.refused("start ui", "prerequisites-unmet");
  await box.ok([
    "edit",
    "ui",
    "--remove-depends-on",
    "sch",
    "--remove-label",
    "needs design",
    "--clear-assignee",
  ]);
  assert.deepEqual(ids(await box.ok("ready")), ["ui", "schema"]);
  assert.deepEqual((await box.ok("abandon server --reason x")).openParts, ["ui"]);
});

sandboxTest("a pinned note stays in the brief, and a dropped criterion becomes a caveat", async (box) => {
  await box.init("g", { checks: ["test -f done"], flags: ["--criterion", "It is fast"] });
  await box.ok("note --pin --as lead --message Careful");
  for (let n = 0; n < 7; n++) await callCommand(box, "note", { message: `Step ${n}` });
  await box.ok("supersede --reason Unneeded --drop criterion-001");
  assert.match(await box.ok("brief"), /Pinned, lead: Careful\n- test: Step [^01][^]*Step 6/);
  assert.match(await box.ok("brief g"), /Replaced by g-v2/);
  box.write("done", "");
  assert.match((await box.ok("finish")).caveats[0].detail, /It is fast.*Unneeded/);
});

sandboxTest("a prefix means a successor, but never one of two unrelated goals", async (box) => {
  for (const id of ["api-v1", "api-v2", "web"]) await box.ok(`init --goal-id ${id} --title T`);
  await box.refused("abandon api --reason Moot", "ambiguous-goal");
  await box.ok("supersede web --reason Typo");
  assert.equal((await box.ok("brief we --json")).goalID, "web-v2");
});

sandboxTest("a repeated supersede is refused if it asks for more", async (box) => {
  await box.ok("init --goal-id a --title T");
  for (let time = 0; time < 2; time++) await box.ok("supersede a --reason Typo --criterion Small");
  await box.refused("supersede a --reason Typo --criterion Fast", "already-exists");
  await box.refused("supersede a --reason Typo --criterion Small --goal-id b", "already-exists");
});

sandboxTest("a part of a project goal is committed too, unless it is told otherwise", async (box) => {
  await box.ok("init --goal-id whole --title T --scope project");
  await box.ok("init --goal-id part --title T --parent who");
  await box.ok("init --goal-id private --title T --parent who --scope workspace");
  assert.deepEqual(["part", "private"].map((id) => box.exists(`goals/${id}`)), [true, false]);
});

sandboxTest(
  "starting again keeps the start, and other worktrees see that a claimed goal is proven",
  async (box) => {
    await box.init("g", { checks: ["test -f done"] });
    await box.commit();
    await box.sh("git worktree add -qb work ../other");
    await box.sh(
      "goal start g --as desk; touch done; git add done; git commit -qm Work; goal start g --as desk; goal finish",
      { cwd: "../other" },
    );
    const { needsYou, working, ready } = await box.ok("status");
    assert.deepEqual([needsYou.map(({ command }) => command), working, ready], [["git merge work"], [], []]);
    await box.refused("start g --as laptop", "claimed");
  },
);
