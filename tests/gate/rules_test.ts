// The pure rules behind the gate.
import assert from "node:assert/strict";
import { inFolder, judgedBy, maskedBy } from "../../src/gate/checks/check-text.ts";
import { argvOf } from "../../src/gate/checks/shell.ts";
import { assertsNothing, mixedFormat, roleOf } from "../../src/gate/ecosystems/files.ts";
import { excerpt } from "../../src/system/excerpt.ts";

Deno.test("maskedBy() finds what hides a status, and leaves sound checks alone", () => {
  const masked = [
    "npm test | tail -5",
    "npm test 2>&1 | tee out.log",
    "npm test || true",
    "npm test||:",
    "(cd a && make check) || true",
    "npm test && echo ok || echo failed",
    "pytest; echo done",
    "pytest; exit 0",
    "serve & npm test; kill %1",
    "npm test &",
    "npm test | head && npm run lint",
    "npm test || true\nnpm run lint",
    "bash -c 'cargo test | cat'",
  ];
  const sound = [
    "npm test",
    "npm test | grep -q passed",
    `grep -q "a || true" file`,
    "rm x || true; npm test",
    "test -f x || exit 1; echo ok",
    "npm test || { echo failed; exit 1; }",
    "npm test; status=$?; rm -f tmp; exit $status",
    "bash -c 'set -o pipefail; npm test | tail'",
    `test "$(ls | wc -l)" = 3`,
    "if test -f x; then true; else false; fi",
    "npm test\necho done",
    "npm test # || true",
    "python3 - <<EOF\nprint(1) | tail\nEOF",
  ];
  assert.deepEqual(masked.filter((command) => !maskedBy(command)), []);
  assert.deepEqual(sound.filter(maskedBy), []);
});

Deno.test("a check of several lines stops at the first line that fails", () => {
  const statuses = {
    "false\ntrue": 1,
    "! true\ntrue": 1,
    "x=$(\n  # don't\n  echo 1\n)\nfalse\ntrue": 1,
    "true\n# the end": 0,
    "[[ a ]] && source /dev/null": 0,
    "false && true\ntrue": 1,
    "(exit 3)\ntrue": 3,
    "{ false; }\ntrue": 1,
    "false # a comment\n\n# another\ntrue": 1,
    "for n in 1 2; do\n  test $n = 2\ndone": 1,
    "if true\nthen\n  false\n  true\nfi": 1,
    "false ||\n  true\ntrue": 0,
    "true \\\n  false\ntrue": 0,
    "false\ntest $? = 1": 0,
    "if false\nthen false\nfi\ntrue": 0,
    "for n in 1 2\ndo true\ndone": 0,
    "f()\n{\n  false\n}\n! f": 0,
    "case a in\n  a) true ;;\n  b)\n    false\n    ;;\nesac\ntrue": 0,
    "test \"$(cat <<EOF\na\nEOF\n)\" = a\ntrue": 0,
    "grep -qx b <<'EOF'\na\nb\nEOF\ntrue": 0,
    "grep -qx c <<'EOF'\na\nEOF\ntrue": 1,
    "test 'a\nb' = \"a\nb\"": 0,
  };
  for (const [command, status] of Object.entries(statuses)) {
    assert.equal(
      new Deno.Command("env", { args: argvOf(command) }).outputSync().code,
      status,
      command,
    );
  }
});

Deno.test("inFolder() keeps every command of a check in the folder", () => {
  assert.equal(inFolder("a b", "make && ./t"), "cd 'a b' && make && ./t");
  assert.equal(inFolder("a", "x || y"), "cd a || exit; x || y");
});

Deno.test("judgedBy() tells runners from linters and readers", () => {
  const kinds = [
    "cd a && npm test",
    "npm run lint",
    "npx tsc --noEmit",
    "! grep -rq x .",
    "./app | diff - out.txt",
  ];
  assert.deepEqual(kinds.map(judgedBy), ["tests", "settings", "settings", "nothing", "tests"]);
});

Deno.test("roleOf() knows tests by their ecosystems' names", () => {
  const roles = {
    case: ["a/b.spec.tsx", "test.js", "pkg/test_x.py", "x_test.go", "src/tests.rs", "src/FooTest.java"],
    support: ["tests/data.json", "a/__snapshots__/b.snap", "pkg/testdata/in.txt"],
    setting: ["jest.config.ts", "a/conftest.py", ".npmrc", ".mocharc.yml", ".cargo/config.toml", "pytest.py"],
    undefined: [
      "src/latest.js",
      "contest/a.py",
      "specs/api.yaml",
      "README.md",
      "src/testing.go",
      "app/testimonials.py",
    ],
  };
  for (const [role, paths] of Object.entries(roles)) {
    assert.deepEqual(paths.filter((path) => String(roleOf(path)) !== role), [], role);
  }
});

Deno.test("roleOf() takes a module for a helper of tests only by both its folder and what it imports", () => {
  const asserting = `import assert from "node:assert/strict";`;
  assert.equal(roleOf("support/same.js", asserting), "support");
  assert.equal(roleOf("helpers/same.py", "import pytest\n"), "support");
  assert.equal(roleOf("helpers/dates.js", `import fs from "node:fs";`), undefined);
  assert.equal(roleOf("src/helpers/dates.js", asserting), undefined);
});

Deno.test("assertsNothing() is not fooled by imports or titles", () => {
  const head = `const assert = require("node:assert");\n`;
  assert.ok(assertsNothing(`${head}test("should equal", () => { run(); });`));
  assert.ok(!assertsNothing(`${head}test("runs", () => assert(run()));`));
  assert.ok(!assertsNothing("def test_it():\n    with pytest.raises(KeyError):\n        run()"));
});

Deno.test("a mixed file takes its tests from one version, and the rest from another", () => {
  const versions = {
    "package.json": (code, test) => JSON.stringify({ dependencies: { a: code }, scripts: { test } }),
    "pyproject.toml": (code, test) =>
      `[tool.pytest.ini_options]\naddopts = "${test}"\n[project]\nname = "${code}"\n`,
    "tsconfig.json": (code, test) => JSON.stringify({ exclude: [test], compilerOptions: { target: code } }),
    "a.py": (code, test) => `def f(${code}):\n    """\n    >>> ${test}\n    """\n    pass\n`,
    "src/doc.rs": (code, test) => `/// \`\`\`\n/// ${test}\n/// \`\`\`\npub fn f(${code}: u8) {}\n`,
    "Makefile": (code, test) => `app:\n\tcc ${code}\n\ntest: app\n\t./${test}\n`,
    "vite.config.ts": (code, test) =>
      `defineConfig({\n  test: { include: ["${test}"] },\n  base: "${code}",\n})`,
    "src/a.rs": (code, test) =>
      `#[cfg(test)]\nmod t {\n  #[test] fn ${test}() { "}"; }\n}\nfn ${code}() {}\n`,
  };
  for (const [path, text] of Object.entries(versions)) {
    const { tests, graft } = mixedFormat(path);
    assert.equal(tests(text("code1", "judge1")), tests(text("code2", "judge1")), path);
    const grafted = graft(text("code2", "judge2"), text("code1", "judge1"));
    assert.deepEqual(grafted.match(/(code|judge)\d/g).sort(), ["code2", "judge1"], path);
  }
});

Deno.test("restoring scripts keeps the new ones, unless they hook into an old one", () => {
  const [start, today] = [{ presubmit: "a", test: "b" }, { presubmit: "", test: "", pretest: "c", dev: "d" }];
  const restored = mixedFormat("package.json").restore(
    ...[today, start].map((scripts) => JSON.stringify({ scripts })),
  );
  assert.deepEqual(JSON.parse(restored).scripts, { ...start, dev: "d" });
});

Deno.test("excerpt() keeps the first failure and the end", () => {
  const lines = (count) => "ok 1 - fine\n".repeat(count);
  const short = excerpt(`${lines(5000)}not ok 2 - sums\n  expected: 5\n${lines(5000)}# fail 1\n`, 1000);
  assert.match(short, /expected: 5[^]*# fail 1/);
  assert.ok(new TextEncoder().encode(short).length <= 1000);
});
