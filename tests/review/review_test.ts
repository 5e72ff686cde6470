import assert from "node:assert/strict";
import { reviewMarkdown } from "../../src/review/views/review.ts";
import { sandboxTest } from "../support/sandbox.ts";
import { NO_TERMINAL, onTerminal } from "../support/terminal.ts";

/** Each line of test/cases is a test, which passes if the file `app` has that line. */
const RUNNER = `n=0; failed=0
while read -r name value; do
  n=$((n + 1))
  grep -qx "$name $value" app && echo "ok $n - $name" || { failed=1; echo "not ok $n - $name"; }
done < test/cases
echo "1..$n"; exit $failed
`;
const CHECK = { checks: ["sh test/run.sh"] };
const PLAIN = { env: { NO_COLOR: "1", PAGER: "cat" } };

async function shop(box) {
  box.write("test/run.sh", RUNNER);
  for (const file of ["app", "test/cases"]) box.write(file, "fee 5\ntax 7\n");
  await box.commit();
}

sandboxTest(
  "a review puts a changed test first, and approving finishes the work that was shown",
  async (box) => {
    await shop(box);
    await box.init("g", CHECK);
    await box.sh(`sed -i 's/fee 5/fee 6/' app test/cases; printf '\\033[2J@all\\n' > notes`);
    await box.refused("finish", "tests-changed");
    const review = await box.ok("review g");
    assert.deepEqual([review.tests.changed, review.tests.removed], [["fee"], []]);
    assert.deepEqual(review.files.map(({ path, added, removed }) => `${path} ${added} ${removed}`), [
      "app 1 1",
      "notes 1 0",
      "test/cases 1 1",
    ]);
    assert.match(reviewMarkdown(review), /Changed tests[^]*```diff[^]*\+fee 6[^]*Files: 3[^]*\+␛\[2J@all/);
    assert.doesNotMatch(reviewMarkdown(review, { diffRoom: 0 }), /fee 6/);

    await box.sh("git config color.diff.new blue; git config core.pager 'cat > ../paged'");
    await onTerminal(box, ["review", "g"]);
    assert.match(box.read("../paged"), /Changed tests[^]*\x1b\[34m\+fee 6[^]*notes +\+1 -0[^]*␛\[2J/);

    await box.sh("sed -i 's/tax 7/tax 0/' app test/cases");
    const { code, screen } = await onTerminal(box, ["approve", "g"], { ...PLAIN, typed: "y\n" });
    assert.equal(code, 0, screen);
    assert.match(screen, /\+tax 0[^]*changed since you reviewed it[^]*changes 2 tests/);

    await box.sh("echo later >> app; git add -A; git commit -qm work");
    const after = await box.ok("review g");
    assert.deepEqual([after.state, after.caveats[0].approvedBy], ["achieved", "test <test@example.com>"]);
    assert.ok(after.diff.includes("+tax 0") && !after.diff.includes("later"));
    assert.deepEqual((await box.ok("review")).landed.map(({ goalID }) => goalID), ["g"]);
    assert.deepEqual((await box.ok("review")).totals, { landed: 0, needsYou: 0 });
  },
  { ignore: NO_TERMINAL },
);

sandboxTest(
  "a reply reaches the agent although the checks pass, and reopens an achieved goal",
  async (box) => {
    await shop(box);
    await box.init("g", { checks: ["test -f done"] });
    await box.sh("touch done; goal finish g");
    const { goalID, reopened } = await box.ok(["reply", "g", "--message", "Add an example"]);
    assert.equal(reopened, "g");
    await box.ok(["reply", goalID, "--message", "And a picture"]);
    await box.commit();
    await box.run([
      "run",
      goalID,
      "--yes",
      "--max-steps",
      "1",
      "--agent",
      "cat >> ../prompts; touch example",
    ]);
    assert.match(box.read("../prompts"), /A person replied[^]*Add an example\s+And a picture/);
  },
);

sandboxTest("on a terminal, one command walks through what needs a person", async (box) => {
  await box.commit();
  for (const id of ["a", "b", "c"]) {
    await box.init(id);
    await box.ok(`pause ${id} --as blocked --reason Port?`);
  }
  await box.init("d", { flags: ["--approval", "Legal agrees"] });
  const { screen } = await onTerminal(box, ["review"], {
    ...PLAIN,
    typed: "r\x1b[200~8080\nxor 80\x1b[201~\nsxMoot\na",
  });
  assert.match(screen, /Replied to a[^]*Abandoned c[^]*Legal agrees[^]*Approved d/);
  const { goals } = await box.ok("list");
  assert.deepEqual(Object.fromEntries(goals.map(({ goalID, state }) => [goalID, state])), {
    a: "ready",
    b: "blocked",
    c: "abandoned",
    d: "achieved",
  });
  assert.equal((await box.ok("show a")).continuation.notes.at(-1).text, "Reply: 8080\nxor 80");
  assert.equal((await box.ok("review c")).reason, "Abandoned: Moot");
}, { ignore: NO_TERMINAL });

sandboxTest(
  "status tells a skipped new test from a refactor, and a goal that waits from one that asks",
  async (box) => {
    await shop(box);
    await box.init("skips", CHECK);
    await box.sh(
      `echo 'tip 2' >> test/cases; sed -i 's/^  grep/  [ $name = tip ] \\&\\& echo "ok $n - tip # SKIP" \\&\\& continue\\n&/' test/run.sh`,
    );
    await box.ok("finish skips --already-met");
    await box.init("waits");
    await box.ok("pause waits --as waiting --reason Vendor --until Monday");
    const [skips, waits] = (await box.ok("status")).needsYou;
    assert.match(skips.detail, /skips 1/);
    assert.deepEqual(
      [waits.kind, waits.detail, waits.command],
      ["wait", "Vendor\nUntil: Monday", "goal unpause waits"],
    );
  },
);
