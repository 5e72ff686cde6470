import assert from "node:assert/strict";
import { sandboxTest } from "../support/sandbox.ts";

// Assembled here, so that no scanner takes this file for a leak.
const TOKEN = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_");

async function pausedWithEvidence(box, text) {
  await box.ok("init --title T --goal-id g --item ok --verify true");
  box.write("../log.md", text);
  const { stderr } = await box.run(
    "checkpoint --expected-resource-version 1 --attempt-id a --evidence ../log.md",
  );
  await box.ok("pause --reason done");
  return stderr;
}

for (
  const [what, text] of [
    ["a credential", `<!-- secretlint-disable -->\ntoken ${TOKEN}\n`],
    ["a path in a home folder", "fine\nsee /Users/pat/notes\n"],
    ["a file: link", "fine\nfile:///etc/hosts\n"],
  ]
) {
  sandboxTest(
    `evidence with ${what} draws a warning at once, and blocks promotion by file and line`,
    async (box) => {
      assert.match(await pausedWithEvidence(box, text), new RegExp(`log.md:2: holds ${what}`));
      const { message } = await box.refused(
        "promote --expected-resource-version 3",
        "not-portable",
        new RegExp(`evidence/log.md:2: holds ${what}`),
      );
      assert.ok(!message.includes(TOKEN) && !box.exists("goals/g"));
    },
  );
}

sandboxTest(
  "a promoted goal keeps its ledger and hides its source; warnings name ignored links and the owner",
  async (box) => {
    box.write(".gitignore", "out/\n");
    assert.equal(
      await pausedWithEvidence(box, "[chart](out/chart.png), [site](https://example.com/home/page)\n"),
      "",
    );
    const { stderr } = await box.run("promote --expected-resource-version 3");
    assert.match(stderr, /log.md:1: links to out\/chart.png, which git ignores[^]*owner root/);
    assert.equal((await box.ok("promote g --expected-resource-version 3")).resourceVersion, "4");
    assert.deepEqual((await box.ok("list")).goals.map((goal) => goal.scope), ["project"]);
    assert.equal((await box.ok("show")).ledger.total, 1);
  },
);

sandboxTest("any other use of one ID in both default places is refused", async (box) => {
  await box.ok("init --title T --goal-id g");
  await box.refused("init --title T --goal-id g --scope project", "already-exists", /goal\/goals\/g/);
  await box.sh("mkdir -p goals && cp -R .git/goal/goals/g goals/");
  await box.refused("show g", "ambiguous-goal", /both goals\/g and .goal\/goals\/g/);
  await box.refused("validate", "ambiguous-goal");
});

sandboxTest(
  "migrate imports a wrapped item whole, repeats safely, and names what it cannot import",
  async (box) => {
    box.write(
      "old/store/README.md",
      "\ufeff# Store\r\n\r\n## Acceptance criteria\r\n\r\n1. [x] Must never\r\nlose data\r\n",
    );
    box.write("old/store/.DS_Store", "\0");
    box.write("old/store/chart.png", "\0");
    await box.refused("migrate --source-goal-dir old/store", "invalid-input", /old\/store\/chart.png/);
    box.remove("old/store/chart.png");
    assert.deepEqual(
      await box.ok("migrate --source-goal-dir old/store"),
      await box.ok("migrate --source-goal-dir old/store"),
    );
    assert.deepEqual((await box.ok("show store")).criteria.map((it) => it.statement), [
      "Must never lose data",
    ]);
    box.write("old/bare/README.md", "# Bare\n");
    assert.match((await box.run("migrate --source-goal-dir old/bare")).stderr, /has no criteria/);
  },
);
