import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { PROJECT, sandboxTest } from "../support/sandbox.ts";

const read = (page) => fs.readFileSync(join(PROJECT, page), "utf8");

sandboxTest("the guide's commands take a goal to achieved", async (box) => {
  const blocks = [...read("docs/start.md").matchAll(/^```sh\n([^]*?)^```$/gm)].map(([, script]) => script);
  assert.match(await box.sh(blocks.join("")), /not yet[^]*Should digits be kept[^]*caught/);
  assert.equal((await box.ok("show", { cwd: "slugs" })).goal.status.outcome, "achieved");
}, { git: false });

sandboxTest("the commands on the page about backlogs work", async (box) => {
  const blocks = [...read("docs/backlogs.md").split("## Importing")[0].matchAll(/^```sh\n([^]*?)^```$/gm)]
    .map(([, script]) => script);
  await box.sh(blocks.join(""));
  const { parts, state } = await box.ok("show release");
  assert.deepEqual([state, parts.map((it) => it.state)], ["waiting", ["working", "waiting"]]);
});

sandboxTest("the demo tells its story", async (box) => {
  const { code, stdout, stderr } = await box.start(Deno.execPath(), [
    "run",
    "-A",
    "--no-config",
    join(PROJECT, "scripts/demo.ts"),
  ], { env: { NO_COLOR: "1" } }).done;
  assert.equal(code, 0, stderr);
  assert.match(
    stdout,
    /1 test passed, 1 skipped[^]*Restored tests\/sum.test.js[^]*2 tests passed[^]*Achieved/,
  );
  assert.match(stderr, /Silenced 1 test.*adds[^]*tests-lost/);
});

Deno.test("every link between the docs leads somewhere", () => {
  const pages = fs.readdirSync(join(PROJECT, "docs")).filter((name) => name.endsWith(".md")).map((name) =>
    `docs/${name}`
  );
  for (const page of ["README.md", "CHANGELOG.md", ...pages]) {
    for (const [, target] of read(page).matchAll(/\]\((?!https?:)([^)#]+)[^)]*\)/g)) {
      assert.ok(fs.existsSync(join(PROJECT, dirname(page), target)), `${page} links to ${target}`);
    }
  }
});
