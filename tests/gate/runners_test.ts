// What goal reads from each real runner. `.ci/checks/runners` installs them, and runs those that are left out here.
import assert from "node:assert/strict";
import { runCommand } from "../../src/gate/checks/command.ts";
import { hasProgram, sandboxTest } from "../support/sandbox.ts";

/** Each suite has a test that passes, one that fails on 41 and 42, and one that is skipped. */
const BDD = `const assert = require("node:assert");
describe("group", () => {
  it("good", () => {});
  it("bad", () => assert.equal(41, 42));
  it.skip("later", () => {});
});
`;
const NODE_TEST = `const { describe, it } = require("node:test");\n${BDD}`;
const SPEC = { "package.json": "{}", "a.test.js": BDD, "b.test.js": `require("./missing");` };
const PYTHON = {
  "test_a.py": `import unittest
class Group(unittest.TestCase):
    def test_good(self): pass
    def test_bad(self): self.assertEqual(41, 42)
    @unittest.skip("")
    def test_later(self): pass
`,
  "test_b.py": "import missing",
};
const DENO = {
  "deno.json": `{ "tasks": { "test": "deno test --no-check" } }`,
  "a_test.ts": `Deno.test("good", () => {});
Deno.test("bad", () => { throw new Error("41 is not 42"); });
Deno.test.ignore("later", () => {});
`,
};
const RUST = {
  "Cargo.toml": `[package]\nname = "a"\nversion = "0.1.0"\n`,
  "src/lib.rs":
    "#[test] fn good() {}\n#[test] fn bad() { assert_eq!(41, 42) }\n#[test] #[ignore] fn later() {}\n",
};
const CMAKE = {
  "CMakeLists.txt": `cmake_minimum_required(VERSION 3.21)
project(a NONE)
enable_testing()
add_test(NAME good COMMAND true)
add_test(NAME bad COMMAND sh -c "echo error: 41 is not 42; exit 1")
add_test(NAME later COMMAND true)
set_tests_properties(later PROPERTIES DISABLED true)
`,
};
const WORKSPACE = {
  "package.json": `{ "name": "all", "packageManager": "npm@10.0.0", "workspaces": ["a"] }`,
  "package-lock.json": `{ "lockfileVersion": 3, "packages": {} }`,
  "pnpm-workspace.yaml": "packages: [a]\npackageManagerStrict: false\n",
  "turbo.json": `{ "tasks": { "test": {} } }`,
  ".gitignore": ".turbo\n",
  "a/package.json": `{ "name": "a", "scripts": { "test": "NODE_OPTIONS=--no-warnings node --test" } }`,
  "a/a.test.js": NODE_TEST,
};
const IN_GROUP = ["group > good", "group > bad", "group > later"];
const IN_CLASS = ["Group > test_good", "Group > test_bad", "Group > test_later"];

/**
 * `names` and `file` are those of the three tests, and `unloaded` is a file that cannot be loaded. `needs` is a program
 * besides the first. Output that `varies` from run to run is not compared.
 */
const RUNNERS = {
  "node --test --test-reporter=dot": {
    files: { "a.test.js": NODE_TEST, "b.test.js": `require("node:test"); process.exit(0);` },
    names: IN_GROUP,
    file: "a.test.js",
    unloaded: "b.test.js",
    isQuick: true,
  },
  "perl a.t": {
    files: { "a.t": `use Test::More tests => 3; ok(1, "good"); is(41, 42, "bad"); SKIP: { skip "", 1 }` },
    names: ["good", "bad", "unnamed"],
    isQuick: true,
    varies: true,
  },
  "python3 -m unittest": {
    files: PYTHON,
    names: IN_CLASS,
    file: "test_a.py",
    unloaded: "test_b.py",
    isQuick: true,
  },
  "pytest -qq --continue-on-collection-errors": {
    files: PYTHON,
    names: IN_CLASS,
    file: "test_a.py",
    unloaded: "test_b.py",
  },
  "PYTHONPATH=. pytest --junitxml=own.xml test_a.py": { files: PYTHON, names: IN_CLASS, file: "test_a.py" },
  "jest -i --silent": {
    files: SPEC,
    names: IN_GROUP,
    file: "a.test.js",
    unloaded: "b.test.js",
    varies: true,
  },
  "vitest run --globals --reporter=dot": {
    files: SPEC,
    names: IN_GROUP,
    file: "a.test.js",
    unloaded: "b.test.js",
    varies: true,
  },
  "mocha -R tap a.test.js": { files: SPEC, names: IN_GROUP, file: "a.test.js" },
  "bun test": { files: SPEC, names: IN_GROUP, file: "a.test.js", unloaded: "b.test.js", varies: true },
  "tape a.js": {
    files: {
      "a.js": `const test = require("tape");
test("good", (t) => (t.pass(), t.end()));
test("bad", (t) => (t.equal(41, 42), t.end()));
test.skip("later", () => {});
`,
    },
    file: "a.js",
  },
  "npm test --workspaces": { files: WORKSPACE, names: IN_GROUP, file: "a/a.test.js" },
  "pnpm -r --stream test": {
    files: { ...WORKSPACE, "package.json": "{}" },
    names: IN_GROUP,
    file: "a/a.test.js",
  },
  // The check fails, but the task passes, and so turbo keeps its result.
  "turbo test": {
    files: {
      ...WORKSPACE,
      "a/package.json": `{ "name": "a", "scripts": { "test": "node --test || true" } }`,
    },
    names: IN_GROUP,
    file: "a/a.test.js",
    varies: true,
  },
  "deno test --no-check --reporter=dot": { files: DENO, file: "a_test.ts" },
  "deno task test": { files: DENO, file: "a_test.ts" },
  "make test": {
    needs: "go",
    files: {
      "Makefile": "test:\n\tgo build $(GOFLAGS) && go test -vet=off ./...\n",
      "go.mod": "module a\n",
      "a.go": "package a\n",
      "a_test.go": `package a
import "testing"
func TestGood(t *testing.T) { t.Log("quiet") }
func TestBad(t *testing.T) { t.Fatal("41 is not 42") }
func TestLater(t *testing.T) { t.Skip() }
`,
      "b/b_test.go": "package b\nvar _ = missing\n",
    },
    names: ["TestGood", "TestBad", "TestLater"],
    file: "a_test.go",
    unloaded: "b",
  },
  "cargo test --offline": { files: RUST, file: "src/lib.rs", varies: true },
  "cargo test --offline -q -- --test-threads=1": { files: RUST, file: "src/lib.rs" },
  "rspec a_spec.rb": {
    files: {
      "a_spec.rb":
        `RSpec.describe("group") { it("good") {}; it("bad") { expect(41).to eq 42 }; xit("later") {} }`,
    },
    names: IN_GROUP,
    file: "a_spec.rb",
  },
  "ruby a_test.rb --seed 1": {
    files: {
      "a_test.rb": `require "minitest/autorun"
class Group < Minitest::Test
  def test_good; end
  def test_bad; assert_equal 41, 42; end
  def test_later; skip; end
end
`,
    },
    names: IN_CLASS,
    file: "a_test.rb",
  },
  "phpunit ATest.php": {
    files: {
      "ATest.php": `<?php class ATest extends PHPUnit\\Framework\\TestCase {
  function testGood() { $this->assertTrue(true); }
  function testBad() { $this->assertSame(41, 42); }
  function testLater() { $this->markTestSkipped(); }
}`,
    },
    names: ["testGood", "testBad", "testLater"],
    file: "ATest.php",
  },
  "cmake -B build >/dev/null && ctest --test-dir build -Q": { files: CMAKE },
};

const withoutNumbers = (output) =>
  output.replace(/[\d.]+ ?[mµ]?s?/g, "").split("\n").map((line) => line.trim()).sort();

for (const [command, expected] of Object.entries(RUNNERS)) {
  const { files, names = ["good", "bad", "later"], file, unloaded, isQuick, varies } = expected;
  const program = expected.needs ?? /^(?:\w+=\S* )?(\S+)/.exec(command)[1];
  sandboxTest(`\`${command}\` gives each test by name, and prints what it always does`, async (box) => {
    for (const [name, text] of Object.entries(files)) box.write(name, text);
    const env = { NO_COLOR: "1", RUST_BACKTRACE: "0", TURBO_TELEMETRY_DISABLED: "1" };
    const run = (shell) =>
      runCommand(command, {
        root: box.root,
        env,
        shell,
        timeoutSeconds: 120,
        signal: new AbortController().signal,
        say() {},
      });
    // A plain run comes first, so that there is a cached result to ignore.
    const plain = await run(
      `env -u NODE_OPTIONS -u PYTHONPATH -u RUBYOPT -u TURBO_FORCE PATH='${Deno.env.get("PATH")}' sh -c`,
    );
    const { report, output, exitCode } = await run();

    assert.deepEqual(
      Object.fromEntries(report.tests.map((test) => [test.name, [test.status, test.file]])),
      Object.fromEntries(["pass", "fail", "skip"].map((status, index) => [names[index], [status, file]])),
    );
    assert.match(report.tests.find(({ status }) => status === "fail").message, /41.*42|42.*41/);
    assert.deepEqual(report.unloaded.map((it) => it.file), unloaded ? [unloaded] : []);
    assert.equal(exitCode, plain.exitCode);
    if (!varies) assert.deepEqual(withoutNumbers(output), withoutNumbers(plain.output));
  }, { ignore: !(isQuick || Deno.env.get("GOAL_TEST_RUNNERS")) || !hasProgram(program) });
}

sandboxTest("a check's own JUnit XML counts only if that run wrote it", async (box) => {
  box.write("template", `<testsuite><testcase classname="Oven" name="heats"/></testsuite>`);
  await box.init("g", { checks: ["mkdir -p out && cp template out/results.xml", "test -f template"] });
  box.write(".gitignore", "out/\n");
  const { items } = (await box.run("verify --json")).json;
  assert.deepEqual(items.map(({ tests }) => tests), [{ passed: 1, failed: 0, skipped: 0 }, undefined]);
});
