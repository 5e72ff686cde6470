// What goal reads from each real runner. `.ci/checks/proof` installs those that a machine may lack.
import assert from "node:assert/strict";
import { hasProgram, sandboxTest } from "../support/sandbox.ts";

/** Each suite has one test that passes, `bad one` that fails on 41 and 42, and one that is skipped. */
const BDD = `const assert = require("node:assert");
describe("group", () => {
  it("good", () => {});
  it("bad one", () => assert.equal(41, 42));
  it.skip("later", () => {});
});
`;
const NODE = { "a.test.js": `const { describe, it } = require("node:test");\n${BDD}` };
const SPEC = { "package.json": "{}", "a.test.js": BDD };
const PYTHON = {
  "test_a.py": `import unittest
class Group(unittest.TestCase):
    def test_good(self): pass
    def test_bad_one(self): self.assertEqual(41, 42)
    @unittest.skip("")
    def test_later(self): pass
`,
};

const RUNNERS = [
  ["node --test --test-reporter=tap", "--test-name-pattern", NODE],
  ["node --test --test-reporter=spec", "--test-name-pattern", NODE],
  ["jest", "-t", SPEC],
  ["vitest run --globals", "-t", SPEC],
  ["mocha a.test.js", "-g", SPEC],
  [
    "tape a.test.js",
    undefined,
    {
      "a.test.js": `const test = require("tape");
test("group", (t) => { t.ok(true, "good"); t.equal(41, 42, "bad one"); t.end(); });
`,
    },
    { passed: 0, skipped: 0 },
  ],
  ["perl a.t", undefined, {
    "a.t": `use Test::More tests => 3; ok(1); is(41, 42, "bad one"); SKIP: { skip "later", 1 }`,
  }],
  [`${Deno.execPath()} test --no-check`, "--filter", {
    "a_test.ts": `Deno.test("good", () => {});
Deno.test("bad one", () => { throw new Error("41 is not 42"); });
Deno.test.ignore("later", () => {});
`,
  }],
  ["pytest", "-k", PYTHON],
  ["pytest -q", "-k", PYTHON],
  ["python3 -m unittest", "-k", PYTHON],
  ["go test -vet=off ./...", "-run", {
    "go.mod": "module a\n",
    "a_test.go": `package a
import "testing"
func Test_good(t *testing.T) {}
func Test_bad_one(t *testing.T) { t.Fatal("41 is not 42") }
func Test_later(t *testing.T) { t.Skip() }
`,
  }],
  ["cargo test --offline", "", {
    "Cargo.toml": `[package]\nname = "a"\nversion = "0.1.0"\n`,
    "src/lib.rs":
      "#[test] fn good() {}\n#[test] fn bad_one() { assert_eq!(41, 42) }\n#[test] #[ignore] fn later() {}\n",
  }],
];

const isSlow = (program) => ["go", "cargo"].includes(program) && !Deno.env.get("GOAL_TEST_LANGUAGES");

for (const [command, filter, files, counts] of RUNNERS) {
  const [program] = command.split(" ");
  sandboxTest(`summaries of \`${command.replace(/^\S*\//, "")}\``, async (box) => {
    const { GOCACHE = "", NODE_PATH = "", RUSTUP_HOME = `${Deno.env.get("HOME")}/.rustup` } = Deno.env
      .toObject();
    Object.assign(box.env, { GOCACHE, NODE_PATH, RUSTUP_HOME });
    box.write(".gitignore", "__pycache__/\nnode_modules/\ntarget/\nCargo.lock\n");
    for (const [name, text] of Object.entries(files)) box.write(name, text);
    const filtered = filter === undefined
      ? []
      : ["good", "nothing"].map((name) => `${command} ${filter} ${name}`);
    await box.init("g", { checks: [command, ...filtered] });
    const [all, good, none] = (await box.run("verify --json")).json.items;
    const { failing, ...found } = all.tests;
    assert.deepEqual(found, { passed: 1, failed: 1, skipped: 1, ...counts });
    assert.match(failing.join(), /bad.one|^group$/);
    assert.match(all.output, /41[^]*42|42[^]*41/);
    if (!good) return;
    assert.deepEqual([good.result, good.tests.passed], ["pass", 1]);
    assert.deepEqual([none.result, none.tests.passed], ["fail", 0]);
  }, { ignore: !hasProgram(program) || isSlow(program) });
}
