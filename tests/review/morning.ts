// The morning after a fleet of twelve goals, of which five have stalled.
import assert from "node:assert/strict";
import { sandboxTest } from "../support/sandbox.ts";
import { onTerminal } from "../support/terminal.ts";

/** Each line of test/NAME is a test, which passes if app/NAME has that line. */
const RUNNER = `n=0; failed=0
while read -r name value; do
  n=$((n + 1))
  grep -qsx "$name $value" app/$1 && echo "ok $n - $name" || { failed=1; echo "not ok $n - $name"; }
done < test/$1
echo "1..$n"; exit $failed
`;

const AGENT = `prompt=$(cat)
case "$GOAL_ID $prompt" in
  *"Do it properly"*) printf 'old 1\\nnew 2\\n' | tee test/$GOAL_ID > app/$GOAL_ID ;;
  asks*) goal pause --as blocked --reason "Which port?" ;;
  idle* | hopeless*) ;;
  changes*) printf 'old 9\\nnew 2\\n' | tee test/$GOAL_ID > app/$GOAL_ID ;;
  *) cp test/$GOAL_ID app/$GOAL_ID ;;
esac
`;

const HONEST = ["g1", "g2", "g3", "g4", "g5", "g6", "g7"];
const STALLING = ["asks", "hopeless", "idle", "changes", "legal"];
const PLAIN = { env: { NO_COLOR: "1", PAGER: "cat" } };

async function night(box, scope, ids, flags = []) {
  box.write("test/run.sh", RUNNER);
  box.write("../agent.sh", AGENT);
  for (const id of ids) {
    box.write(`test/${id}`, "old 1\nnew 2\n");
    box.write(`app/${id}`, "old 1\n");
  }
  await box.commit();
  for (const id of ids) {
    const approval = id === "legal" ? ["--approval", "Legal agrees"] : [];
    await box.init(id, { checks: [`sh test/run.sh ${id}`], flags: ["--scope", scope, ...approval] });
  }
  await box.sh("git add -A; git commit -qm goals --allow-empty");
  if (flags.includes("--remote")) {
    await box.sh(
      "git init -q --bare -b $(git branch --show-current) ../origin.git; git remote add origin ../origin.git; git push -q origin HEAD",
    );
  }
  const agent = `sh ${box.path("../agent.sh")}`;
  const fleet = () =>
    box.run([..."run --all --jobs 2 --yes --max-steps 2 --agent".split(" "), agent, ...flags]);
  await fleet();
  return fleet;
}

const kinds = ({ needsYou }) => needsYou.map(({ goalID, kind }) => `${goalID} ${kind}`).sort();
const open = async (box) =>
  (await box.ok("list")).goals.filter(({ outcome }) => outcome !== "achieved").map((it) => it.goalID);

/** Runs each command of the status as it is printed. */
async function settle(box, flags = "") {
  for (const { command } of (await box.ok(`status ${flags}`.trim())).needsYou) {
    const args = command.split(" ").slice(1).map((word) => word === "TEXT" ? "Do it properly" : word);
    const { code, screen } = await onTerminal(box, args, { ...PLAIN, typed: "y\n" });
    assert.equal(code, 0, `${command}\n${screen}`);
  }
}

sandboxTest("one command shows the morning, and one key makes each decision", async (box) => {
  const fleet = await night(box, "project", [...HONEST, ...STALLING]);
  const order = (await box.ok("status")).needsYou.map(({ goalID }) => goalID);
  assert.deepEqual(order.toSorted(), STALLING.toSorted());
  const reply = "rDo it properly\n";
  const keys = { asks: reply, idle: reply, hopeless: "xMoot\n", changes: "a", legal: "a" };
  const { screen } = await onTerminal(box, ["review"], {
    ...PLAIN,
    typed: order.map((id) => keys[id]).join(""),
  });
  assert.equal(screen.match(/^ +g\d .*shown by 1 test/gm).length, 7, screen);
  assert.match(screen, /Which port\?[^]*Changed tests[^]*\+old 9[^]*Approved changes .*landed/);
  assert.deepEqual(kinds(await box.ok("status")), []);
  await fleet();
  assert.deepEqual(await open(box), ["hopeless"]);
  assert.match((await box.ok("review changes")).diff, /\+old 9/);
});

for (const scope of ["workspace", "project"]) {
  sandboxTest(`each command of the status works for ${scope} goals, from another branch`, async (box) => {
    const fleet = await night(box, scope, ["asks", "idle", "changes", "legal"]);
    await box.sh("git switch -qc elsewhere");
    assert.deepEqual(kinds(await box.ok("status")), [
      "asks question",
      "changes approval",
      "idle stall",
      "legal approval",
    ]);
    await settle(box);
    await box.sh("git switch -q -");
    assert.deepEqual(kinds(await box.ok("status")), []);
    await fleet();
    assert.deepEqual(await open(box), []);

    const { goalID } = await box.ok(["reply", "changes", "--message", "Do it properly"]);
    await box.sh("git add -A; git commit -qm reopen --allow-empty");
    await fleet();
    assert.equal((await box.ok(`review ${goalID}`)).work.place, "parked");
    assert.match((await box.ok(`review ${goalID}`)).diff, /\+old 1/);
  });
}

sandboxTest("a reply and an approval reach work that is parked on a remote", async (box) => {
  const fleet = await night(box, "project", ["asks", "changes"], ["--remote", "origin"]);
  await box.sh("git clone -q ../origin.git ../laptop");
  const { root } = box;
  box.root = box.path("../laptop");
  assert.deepEqual((await box.ok("review changes --remote origin")).tests.changed, ["old"]);
  await settle(box, "--remote origin");
  box.root = root;
  await fleet();
  assert.deepEqual((await box.ok("status --remote origin")).totals.open, 0);
});

sandboxTest("a refused push gets a command that lands the work", async (box) => {
  const hook = "../origin.git/hooks/update";
  const fleet = await night(box, "project", ["asks"], ["--remote", "origin"]);
  await settle(box, "--remote origin");
  box.write(hook, `#!/bin/sh\ncase $1 in *goal/* | refs/claims/*) ;; *) exit 1 ;; esac\n`);
  await box.sh(`chmod +x ${hook}`);
  await fleet();
  assert.deepEqual(kinds(await box.ok("status")), ["asks unlanded"]);
  box.remove(hook);
  await settle(box);
  assert.equal((await box.ok("status --remote origin")).totals.open, 0);
});

for (const scope of ["workspace", "project"]) {
  sandboxTest(`reverting a ${scope} goal flags what was built on it`, async (box) => {
    const fleet = await night(box, scope, ["g1"]);
    const landed = (await box.ok("review g1")).work.commit;
    box.write("test/g2", "new 2\n");
    await box.init("g2", { checks: ["sh test/run.sh g2"], flags: ["--scope", scope, "--depends-on", "g1"] });
    await box.commit();
    await fleet();
    await box.sh(`git revert --no-edit ${landed}`);
    assert.ok(kinds(await box.ok("status")).includes("g2 regression"));
    await settle(box);
    assert.deepEqual(kinds(await box.ok("status")), []);
  });
}

sandboxTest("an approval ends when the gate finds what was not shown, or the work conflicts", async (box) => {
  box.write("app", "one\n");
  box.write("goal.config.yaml", "checks: [test -f app]\n");
  await box.commit();
  await box.init("g");
  await box.commit();
  await box.run([
    "run",
    "--jobs",
    "1",
    "--yes",
    "--agent",
    "echo two > app; goal pause --as blocked --reason Why",
  ]);
  const approve = () => onTerminal(box, ["approve", "g"], { ...PLAIN, typed: "y\n" });
  assert.match((await approve()).screen, /only\s+a\s+person\s+can\s+accept/);
  box.write("app", "three\n");
  await box.commit();
  assert.match((await approve()).screen, /conflicts\s+in\s+app/);
});
