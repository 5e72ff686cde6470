// Goals in a real repository. `deno task durability` runs the rounds at full size.
import assert from "node:assert/strict";
import { join } from "node:path";
import { PROJECT, sandboxTest } from "../../support/sandbox.ts";
import { runRounds } from "./support/rounds.ts";

sandboxTest("rounds leave the work tree untouched and the home bounded", (box) => runRounds(box, 60));

const WAYS_TO_FINISH = {
  "by hand": "for step in 1 2 3 4 5 6; do echo $step >> steps; goal verify || true; done; goal finish",
  "by a run": "goal run --yes --agent 'echo step >> steps'",
};

for (const [way, script] of Object.entries(WAYS_TO_FINISH)) {
  sandboxTest(
    `a goal with two checks, done ${way} in six steps, adds at most 10 files and 250 lines`,
    async (box) => {
      box.write("steps", "");
      // The first goal brings the settings of the goals root, which all later ones share.
      await box.init("first");
      await box.ok("abandon first --reason moot");
      await box.commit();
      await box.init("g", { checks: ["seq 500; test $(wc -l < steps) -ge 6", "test -s steps"] });
      await box.sh(script);
      assert.equal((await box.ok("show g")).goal.status.outcome, "achieved");
      const added = (await box.sh("git add -A; git diff --cached --numstat -- ':!steps'")).trim();
      const lines = added.split("\n").map((row) => parseInt(row));
      assert.ok(lines.length <= 10 && lines.reduce((a, b) => a + b) <= 250, added);
    },
  );
}

const dependency = (path) => join(PROJECT, "node_modules", path);
const FORMATTERS = {
  Prettier: `"${Deno.execPath()}" run -A --no-config "${dependency("prettier/bin/prettier.cjs")}" --write .`,
  dprint: `DPRINT_CACHE_DIR="${PROJECT}/dist/test-cache/dprint" "${dependency(".bin/dprint")}" fmt`,
};

for (const [name, command] of Object.entries(FORMATTERS)) {
  sandboxTest(`${name} formats a project, and leaves its goals alone`, async (box) => {
    const plugins = ["@dprint/markdown", "@dprint/json", "dprint-plugin-yaml"].map((it) =>
      dependency(`${it}/plugin.wasm`)
    );
    box.write("dprint.json", JSON.stringify({ plugins }));
    box.write("notes.md", "*  odd   list\n");
    box.write("settings.yaml", "key:    'value'\n");
    await box.init("shared", { checks: ["true"] });
    await box.ok("init --goal-id private --title Private --item Passes --verify true");
    for (const id of ["shared", "private"]) await box.ok(["note", id, "--message", "*  odd   list"]);
    await box.ok("finish shared --already-met");
    const before = box.snapshot();
    await box.sh(command, { env: { DENO_NO_UPDATE_CHECK: "1" } });
    const changed = Object.entries(box.snapshot()).filter(([file, text]) => text !== before[file]);
    assert.deepEqual(changed.map(([file]) => file), ["dprint.json", "notes.md", "settings.yaml"]);
    await box.ok("validate");
  });
}
