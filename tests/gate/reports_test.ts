// How a run's output and files become tests by name, where no listener hears the runner.
import assert from "node:assert/strict";
import { suiteOf } from "../../src/gate/ecosystems/ecosystems.ts";
import { mixedFormat, roleOf } from "../../src/gate/ecosystems/files.ts";
import { readReport } from "../../src/gate/ecosystems/names.ts";

const projectOf = (files) => ({
  has: (path) => path in files,
  read: (path) => files[path] ?? "",
  list: () => [],
});
const read = (traces) =>
  readReport(
    { output: "", hasFailed: true, journal: "", logs: [], junit: [], roots: ["/p"], ...traces },
    projectOf({ "go.mod": "module m" }),
  );
const linesOf = ({ tests = [], unloaded }) => [
  ...tests.map(({ status, file, name, message }) =>
    [status, file, name, message].filter(Boolean).join(" | ")
  ),
  ...unloaded.map(({ file }) => `unloaded | ${file}`),
];
const journal = (...entries) => entries.map((it, key) => `${JSON.stringify({ key, ...it })}\n`).join("");

const CASES = {
  "Surefire's nested classes, and a class that cannot be set up": [{
    junit: [{
      path: "core/target/surefire-reports/TEST-x.OvenTest.xml",
      text: `<?xml version="1.0"?><testsuite name="x.OvenTest">
  <testcase name="heats" classname="x.OvenTest$Gas"><failure message="expected: &lt;200&gt;">trace</failure></testcase>
  <testcase name="cools" classname="x.OvenTest"><flakyFailure message="once"/></testcase>
  <testcase name="" classname="x.SignTest"><error message="no paint"/></testcase></testsuite>`,
    }],
  }, [
    "fail | core/src/test/java/x/OvenTest.java | Gas > heats | expected: <200>",
    "pass | core/src/test/java/x/OvenTest.java | cools",
    "unloaded | core/src/test/java/x/SignTest.java",
  ]],
  "Maven's compiler errors": [
    {
      output: "[ERROR] COMPILATION ERROR : \n[ERROR] /p/src/test/java/ATest.java:[3,9] cannot find symbol\n",
    },
    ["unloaded | src/test/java/ATest.java"],
  ],
  "nested TAP": [{
    output: "# Subtest: oven\n    ok 1 - heats\n    not ok 2 - cools # TODO\n    1..2\nok 1 - oven\n1..1\n",
  }, [
    "pass | oven > heats",
    "skip | oven > cools",
    "pass | oven",
  ]],
  "two tasks whose lines pnpm mixes": [{
    output:
      "a test$ bats .\nb test$ bats .\na test: 1..1\nb test: 1..1\nb test: not ok 1 y\na test: ok 1 x\nb test: # why\n",
  }, ["pass | x", "fail | y | why"]],
  "results from turbo's and Go's caches": [{
    output: "a:test: cache hit, replaying logs 1\na:test: 1..1\na:test: ok 1 x\n"
      + "=== RUN   TestX\n--- PASS: TestX (0.00s)\nPASS\nok  \tm\t(cached)\n",
  }, []],
  "a Go package that does not build": [{
    output: "a/x_test.go:3:1: undefined: y\nFAIL\tm/a [build failed]\n",
  }, ["unloaded | a"]],
  "one runner that is heard, prints TAP and writes XML, beside another": [{
    journal: journal({ name: "oven > heats", file: "/p/a.js", status: "pass" }),
    output: "TAP version 13\nok 1 oven heats\n1..1\nTAP version 13\nok 1 other\n1..1\n",
    junit: [{ path: "junit.xml", text: `<testsuite><testcase classname="oven" name="heats"/></testsuite>` }],
  }, ["pass | a.js | oven > heats", "pass | other"]],
  "names that repeat, or hold a path or an address": [{
    journal: journal(
      ...["x", "x", "reads /p/a.txt", "#<Oven:0x00005599c0ffee00>"].map((name) => ({ name, status: "pass" })),
    ),
  }, ["pass | x", "pass | x (2)", "pass | reads a.txt", "pass | #<Oven:0x…>"]],
  "XML that is cut short": [{ junit: [{ path: "a.xml", text: "<testsuite><testcase name=" }] }, []],
};
for (const [name, [traces, lines]] of Object.entries(CASES)) {
  Deno.test(`readReport() reads ${name}`, async () => assert.deepEqual(linesOf(await read(traces)), lines));
}

Deno.test("readReport() finds nothing only if no runner ran a test", async () => {
  const noDoctests = "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored\n";
  const junit = [{ text: `<testsuite><testcase name="x"/></testsuite>` }];
  assert.equal((await read({ output: noDoctests })).foundNothing, true);
  assert.equal((await read({ output: noDoctests, junit })).foundNothing, false);
  assert.equal((await read({ output: "?   \tm\t[no test files]\n" })).foundNothing, true);
  assert.equal((await read({ output: "?   \tm\t[no test files]\nok  \tm/a\t0.1s\n" })).foundNothing, false);
  assert.equal((await read({ output: "No tests found", hasFailed: false })).foundNothing, false);
});

Deno.test("readReport() gives counts where there are no names, and none for other programs", async () => {
  const { tests, counts } = await read({ output: "=== 1 failed, 2 passed in 0.1s ===\n" });
  assert.deepEqual([tests, counts], [undefined, { passed: 2, failed: 1, skipped: 0 }]);
  for (const line of ["12 pages built in 0.4s", "0 errors in 1.2s", "3 warnings in 2s", "ok 1 thing"]) {
    assert.equal((await read({ output: `${line}\n` })).counts, undefined, line);
  }
});

Deno.test("suiteOf() gives a project's usual command", () => {
  const suites = {
    "pnpm test": { "package.json": `{ "scripts": { "test": "vitest" } }`, "pnpm-lock.yaml": "" },
    "uv run pytest": { "pyproject.toml": "[tool.pytest]", "uv.lock": "" },
    "./gradlew test": { "build.gradle.kts": "", "gradlew": "" },
    "undefined": { "package.json": `{ "scripts": { "test": "echo \\"Error: no test specified\\"" } }` },
  };
  for (const [suite, files] of Object.entries(suites)) assert.equal(String(suiteOf(projectOf(files))), suite);
});

Deno.test("a folder of snapshots is code among the source", () => {
  const paths = ["src/snapshots/take.js", "src/snapshots/a.snap", "snapshots/a.txt"];
  assert.deepEqual(paths.map((path) => roleOf(path)), [undefined, "support", "support"]);
});

Deno.test("putting test settings back keeps a file's comments and layout", () => {
  const versions = {
    "tsconfig.json": (strict, code) =>
      `\ufeff{"compilerOptions": {\r\n\t"target": "${code}",\r\n\t"strict": ${strict}, // why\r\n}}`,
    "pyproject.toml": (strict, code) =>
      `[project]\nname = "${code}" # ours\n\n[tool.pytest]\nstrict = ${strict} # why\n`,
  };
  for (const [path, text] of Object.entries(versions)) {
    assert.equal(mixedFormat(path).graft(text(false, "new"), text(true, "old")), text(true, "new"));
  }
  const { tests } = mixedFormat("pyproject.toml");
  assert.equal(tests("[tool]\npytest.strict = true"), tests("[tool.pytest]\nstrict = true"));
});
