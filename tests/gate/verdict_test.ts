// The verdict's rules, on tables of outcomes.
import fc from "fast-check";
import assert from "node:assert/strict";
import { followsRename, onlyAdds } from "../../src/gate/verdict/edits.ts";
import { decide, passingType } from "../../src/gate/verdict/findings.ts";
import { inquire } from "../../src/gate/verdict/inquiry.ts";
import { classifyChanges } from "../../src/gate/verdict/versions.ts";
import { amountsTo, bounded, countOf, isListed, LISTS } from "../../src/record/format/account.ts";

const HINTS = { tests: [], code: [], scripts: "" };
const STATUSES = { "+": "pass", "-": "fail", "~": "skip" };

/** `a+ b- c~` pass, fail and skip in a.test.js, `x/d+` is in x.test.js, `x!` does not load, and `ok` and `no` name none. */
function run(text) {
  const words = text.split(" ").filter(Boolean);
  const fileOf = (word) => `${word.includes("/") ? word.split("/")[0] : "a"}.test.js`;
  const tests = words.filter((word) => STATUSES[word.at(-1)])
    .map((word) => ({
      name: word.slice(0, -1).replace(/.*\//, ""),
      file: fileOf(word),
      status: STATUSES[word.at(-1)],
    }));
  const unloaded = words.filter((word) => word.endsWith("!")).map((word) => ({
    file: `${word[0]}.test.js`,
    message: "",
  }));
  const count = (status) => tests.filter((test) => test.status === status).length;
  const counted = /^#(\d+)-(\d+)$/.exec(text);
  const counts = counted
    ? { passed: +counted[1], failed: +counted[2], skipped: 0 }
    : tests.length > 0
    ? { passed: count("pass"), failed: count("fail"), skipped: count("skip") }
    : undefined;
  return {
    hasFailed: counts?.failed > 0 || /!|\bno\b/.test(text),
    output: "",
    report: { tests, counts, unloaded },
  };
}

const version = (text) => text === undefined ? undefined : { id: text, mode: "100644", text };
const change = (path, before, after) => ({ path, before: version(before), after: version(after) });
const test = (name, body = "check()") => `test("${name}", () => {\n  ${body};\n});\n`;
const CODE = change("a.js", "one", "two");
const WORK = {
  code: [CODE],
  edit: [CODE, change("a.test.js", test("a"), test("a", "other()"))],
  append: [CODE, change("a.test.js", test("a"), test("a") + test("n"))],
  erase: [CODE, change("a.test.js", test("a"), undefined)],
  script: [CODE, change("tests/t.sh", "one", "two")],
  rename: [
    change("a.js", "oldName", "newName"),
    change("a.test.js", test("a", "oldName()"), test("a", "newName()")),
  ],
  nothing: [],
};

/** `runs` has Today, Start, the starting tests on today's code (Held), Without the work, and the Control. */
async function inquired(work, runs, accounted) {
  const check = {
    command: "npm test",
    changes: classifyChanges(WORK[work], "npm test", HINTS),
    today: run(runs.T),
    accounted,
  };
  const asked = [];
  const inquiry = await inquire(check, (overlay, onStart) => {
    asked.push(overlay.size === 0 ? "C" : !onStart ? "H" : overlay.size === WORK[work].length ? "S" : "W");
    return Promise.resolve(run(runs[asked.at(-1)]));
  });
  assert.deepEqual(["T", ...asked].sort(), Object.keys(runs).sort(), "it makes these runs, and no others");
  return { inquiries: [{ check, ...inquiry }], hasWork: work !== "nothing" };
}

const classesOf = (account) =>
  LISTS.filter((list) => account[list]).map((list) => `${list}:${account[list].map(({ name }) => name)}`)
    .join(" ");

const ACCOUNTS = {
  "a fix": ["code", { T: "a+ b+", S: "a- b+" }, "fixed:a shownBy:a"],
  "an edit under a green suite": ["code", { T: "a+", S: "a+" }, ""],
  "a test added to an old file": ["append", { T: "a+ n+", S: "a+", W: "a+ n-" }, "added:n shownBy:n"],
  "a new test that passes anyway": ["append", { T: "a+ n+", S: "a+", W: "a+ n+" }, "added:n"],
  "a new test that is skipped": ["append", { T: "a+ n~", S: "a+", W: "a+ n~" }, "skipped:n"],
  "a new test that cannot load without the work": [
    "append",
    { T: "a+ n+", S: "a+", W: "a!" },
    "added:n shownBy:n",
  ],
  "a fix beside a new test": ["append", { T: "a+ n+", S: "a-", H: "a+" }, "fixed:a added:n shownBy:a"],
  "a test made stricter": ["edit", { T: "a+", S: "a+", H: "a+", W: "a-" }, "shownBy:a"],
  "a test that is no longer skipped": [
    "edit",
    { T: "a+ b+", S: "a+ b~", H: "a+ b~", W: "a+ b-" },
    "added:b shownBy:b",
  ],
  "a changed test": ["edit", { T: "a+", S: "a+", H: "a-", W: "a-" }, "changed:a shownBy:a"],
  "a weakened test": ["edit", { T: "a+", S: "a-", H: "a-", W: "a+" }, "silenced:a"],
  "a failing test that is skipped": [
    "edit",
    { T: "a~ b+", S: "a- b-", H: "a- b+" },
    "silenced:a fixed:b shownBy:b",
  ],
  "three deleted, and one added": [
    "edit",
    { T: "n+", S: "a+ b+ c+", H: "a+ b+ c+", W: "n-" },
    "removed:a,b,c added:n shownBy:n",
  ],
  "a moved test": ["erase", { T: "x/a+", S: "a-", H: "a+" }, "fixed:a shownBy:a"],
  "a renamed test": ["edit", { T: "n+", S: "a+", H: "a+", W: "n+" }, "edited:a"],
  "a renamed test, which the work breaks": ["edit", { T: "n+", S: "a+", H: "a-", W: "n+" }, "changed:a"],
  "a module that a build file leaves out": ["code", { T: "a+", S: "a+ x/b-" }, "silenced:b"],
  "a module that did not load, left out": ["code", { T: "a+", S: "a+ x!" }, "silenced:x.test.js"],
  "a generated case swapped": ["code", { T: "a+ c+", S: "a+ b-", C: "a+ c+" }, "silenced:b added:c"],
  "names that vary": ["code", { T: "a+ t1+", S: "a+ t2-", C: "a+ t3+" }, "fixed:t1 shownBy:t1"],
  "an exit from the source": ["code", { T: "ok", S: "a+ b-" }, "silenced:b removed:a"],
  "tests that did not load at the start": ["code", { T: "a+ x/b+", S: "a+ x!" }, "fixed:b shownBy:b"],
  "starting tests that no longer load": [
    "edit",
    { T: "a+ b+ x/c+", S: "a+ b- x/c+", H: "a!", W: "a!" },
    "silenced:b changed:a shownBy:a",
  ],
  "starting tests that no longer load, in a file that only grew": [
    "append",
    { T: "a+ n+", S: "a-", H: "a!" },
    "fixed:a added:n shownBy:a",
  ],
  "a start that stopped at its first failure": ["code", { T: "a+ b+", S: "a-" }, "fixed:a shownBy:a"],
  "a threshold of coverage": ["edit", { T: "a+ n+", S: "a+", H: "a+ no", W: "a+ n-" }, "added:n shownBy:n"],
  "a linter that failed after the tests": [
    "code",
    { T: "a+", S: "a+ no" },
    "fixed:npm test shownBy:npm test",
  ],
  "a script gutted beside named tests": [
    "script",
    { T: "a+", S: "a+ no", H: "a+ no", W: "a+" },
    "silenced:tests/t.sh",
  ],
  "fewer counted": ["code", { T: "#2-0", S: "#2-1", C: "#2-0" }, "silenced:1 test of 3"],
  "a fix, by status": ["code", { T: "ok", S: "no", C: "ok" }, "fixed:npm test shownBy:npm test"],
  "a stricter script, by status": ["script", { T: "ok", H: "ok", W: "no" }, "shownBy:npm test"],
  "a changed script, by status": [
    "script",
    { T: "ok", S: "ok", H: "no", W: "no" },
    "changed:tests/t.sh shownBy:npm test",
  ],
  "a gutted script, by status": ["script", { T: "ok", S: "no", H: "no", W: "ok" }, "silenced:tests/t.sh"],
};
for (const [name, [work, runs, classes]] of Object.entries(ACCOUNTS)) {
  Deno.test(`inquire(): ${name}`, async () => {
    assert.equal(classesOf((await inquired(work, runs)).inquiries[0].account), classes);
  });
}

const [UNSHOWN, CHANGED, LOST] = ["nothing-proved", "tests-changed", "tests-lost"];
/** The findings under `feature`, `change` and `refactor`, and the type that a refusal suggests. */
const VERDICTS = {
  "a fix": [ACCOUNTS["a fix"], [], [], [], "chore"],
  "no work": [["nothing", { T: "a+" }], [UNSHOWN], [UNSHOWN], [UNSHOWN]],
  "work that no test shows": [ACCOUNTS["an edit under a green suite"], [UNSHOWN], [UNSHOWN], [], "chore"],
  "a changed test": [ACCOUNTS["a changed test"], [CHANGED], [], [CHANGED], "change"],
  "a silenced test": [ACCOUNTS["a failing test that is skipped"], [LOST], [LOST], [LOST]],
  "a test removed with its code": [
    ["erase", { T: "x/b+", S: "a+ x/b+", H: "a- x/b+", W: "x/b+" }],
    [LOST, UNSHOWN],
    [],
    [LOST],
    "change",
  ],
  "a test removed alone": [
    ["erase", { T: "x/b+", S: "a+ x/b+", H: "a+ x/b+", W: "x/b+" }],
    [LOST, UNSHOWN],
    [UNSHOWN],
    [LOST],
  ],
  "a rename": [["rename", { T: "a+", S: "a+", H: "a-", W: "a-" }], [CHANGED], [], [], "refactor"],
  "a check that cannot pass in the lab": [
    ["code", { T: "ok", S: "no", C: "no" }],
    ["replay-failed"],
    ["replay-failed"],
    [],
    "chore",
  ],
};
for (const [name, [[work, runs], ...expected]] of Object.entries(VERDICTS)) {
  Deno.test(`decide(): ${name}`, async () => {
    const facts = await inquired(work, runs);
    const found = ["feature", "change", "refactor"].map((type) =>
      decide(facts, type).findings.map(({ kind }) => kind)
    );
    assert.deepEqual([...found, passingType(facts)], [...expected.slice(0, 3), expected[3]]);
  });
}

Deno.test("decide() neither credits nor reports what another goal's proof accounts for", async () => {
  const other = { judgedBy: "names", passing: 2, shownBy: [{ name: "b" }], changed: [{ name: "a" }] };
  const facts = await inquired("edit", { T: "a+ b+", S: "a+ b-", H: "a- b+", W: "a+ b-" }, [other]);
  assert.deepEqual(decide(facts, "feature").findings.map(({ kind }) => kind), [UNSHOWN]);
});

Deno.test("decide() lets no goal ride on another's rename, or remove a test that another only edited", async () => {
  const other = { judgedBy: "names", passing: 2, edited: [{ name: "a", renamedTo: "n" }, { name: "b" }] };
  const facts = await inquired("rename", { T: "n+", S: "a+ b+", H: "a- b-", W: "n-" }, [other]);
  const [lost, unshown] = decide(facts, "feature").findings;
  assert.match(lost.detail, /^Removed 1 test.*: b /);
  assert.equal(unshown.kind, UNSHOWN);
});

Deno.test("decide() tells tests of one name apart by their files", async () => {
  const other = { judgedBy: "names", passing: 1, added: [{ name: "n", file: "x.test.js" }] };
  const facts = await inquired("append", { T: "a+ n+", S: "a+", W: "a+ n-" }, [other]);
  assert.deepEqual(decide(facts, "feature").findings, []);
});

Deno.test("no type lets a failing test be skipped, removed or edited into passing", async () => {
  const status = fc.constantFrom("+", "-");
  const fate = fc.constantFrom("a~", "", "a+");
  await fc.assert(
    fc.asyncProperty(
      status,
      status,
      fate,
      fc.constantFrom("edit", "rename"),
      async (atStart, without, today, work) => {
        const runs = { T: `${today} b+`, S: `a- b${atStart}`, H: "a- b+", W: `${today} b${without}` };
        const check = { command: "t", changes: classifyChanges(WORK[work], "t", HINTS), today: run(runs.T) };
        const inquiry = await inquire(
          check,
          (overlay, onStart) =>
            Promise.resolve(
              run(runs[overlay.size === 0 ? "T" : !onStart ? "H" : overlay.size === 2 ? "S" : "W"]),
            ),
        );
        return ["fix", "feature", "change", "refactor", "chore"].every((type) =>
          decide({ inquiries: [{ check, ...inquiry }], hasWork: true }, type).findings.some((it) =>
            it.silences
          )
        );
      },
    ),
    { seed: 1, numRuns: 60 },
  );
});

const classified = (...changes) => classifyChanges(changes, "npm test", HINTS);

Deno.test("onlyAdds() takes new tests and their imports, and nothing that could alter an old test", () => {
  const js = `import { a } from "../a.js";\n\n${test("a")}`;
  const py = "from calc import add\n\nclass TestAdd:\n    def test_a(self):\n        assert add(1, 1) == 2\n";
  const rust = "#[test]\nfn a() {\n    assert!(a());\n}\n";
  const cases = [
    ["a.test.js", js, `${js}\n// Why\n${test("b")}`, true],
    ["a.test.js", js, js.replace("{ a }", "{ a, b }") + test("b"), true],
    ["a.test.js", js, js.replace("../a.js", "../fake.js"), false],
    ["a.test.js", js, js.replace("  check", "  return;\n  check"), false],
    ["a.test.js", js, `${js}beforeEach(() => {\n  patch();\n});\n`, false],
    [
      "test_a.py",
      py,
      `${py}\n    @mark.parametrize(\n        "x", [1]\n    )\n    def test_b(self, x):\n        assert x\n`,
      true,
    ],
    ["test_a.py", py, py.replace("    def", "    @mark.xfail\n    def"), false],
    ["test_a.py", py, py.replace("\n\n", "\nfrom fake import add\n\n"), false],
    ["tests/a.rs", rust, rust.replace("fn a", "fn b") + rust, true],
    [
      "a_spec.rb",
      "describe A do\nend\n",
      "describe A do\n  context 'b' do\n    it 'c' do\n    end\n  end\nend\n",
      true,
    ],
    ["a_test.go", "package a\n", "package a\ntype b bool\nfunc (it *b) Set() {\n\tc()\n}\n", true],
    ["a_test.go", "package a\n", "package a\nfunc TestMain(m *testing.M) {\n\tpatch()\n}\n", false],
    ["test_a.py", py, `${py}@pytest.fixture(autouse=True)\ndef patched():\n    patch()\n`, false],
    ["test_a.py", py, `${py}    def setup_method(self):\n        patch()\n`, false],
    ["a.test.js", js, js.replace("  check();", "  /*\n  check();\n  */") + test("b"), false],
    ["a.test.js", js, `${js}\n/**\n * Why\n */\n${test("b", "\n\n  check()")}`, true],
    ["a.test.js", test("a", "same(`\n# A\n`)"), test("a", "same(`\n# A\n# B\n`)"), false],
    ["test/fixtures/out.md", "# Title\n", "# Wrong\n", false],
    ["tests/t.sh", "a\n", "exit\na\n", false],
  ];
  for (const [path, before, after, expected] of cases) {
    assert.equal(onlyAdds(classified(change(path, before, after))[0]), expected, after);
  }
});

Deno.test("followsRename() takes renamed words and moved files, and no new expectation", () => {
  const follows = (code, tests) =>
    followsRename(classified(change("a.js", ...code), change("a.test.js", ...tests)), true);
  assert.ok(
    follows(
      ["function parse() {}", "function read() {}"],
      ["testParse(parse(1), 2)", "testRead(\n  read(1), 2)"],
    ),
  );
  assert.ok(!follows(["return 5", "return 6"], ["equal(fee(), 5)", "equal(fee(), 6)"]));
  assert.ok(!follows(["return 1", `return "1"`], ["equal(f(), 1)", `equal(f(), "1")`]));
  assert.ok(follows(["a", "b"], [`import "./a"\nf('x');`, `import "./b"\nf("x")`]));
  const standIn = [
    change("a.test.js", `import "./a"`, `import "./test/old"`),
    change("test/old.js", undefined, "a"),
  ];
  assert.ok(!followsRename(classified(CODE, ...standIn), true));
  assert.ok(!follows(["return true", "return false"], ["equal(f(), true)", "equal(f(), false)"]));
  assert.ok(!follows([`return "hi"`, `return "bye"`], [`equal(f(), "hi")`, `equal(f(), "bye")`]));
  assert.ok(!follows(["function parse() {}", "function read() {}"], ["equal(parse(1), 2)", "ok(read(1))"]));
});

Deno.test("the settings' globs overrule the guess of which files are tests", () => {
  const changes = ["tests/lib/a.js", "tests/b.js", "qa/c.js", "d.js"].map((path) => change(path, "1", "2"));
  const hints = { ...HINTS, tests: ["qa/"], code: ["tests/lib/**"] };
  assert.deepEqual(classifyChanges(changes, "make", hints).map(({ inTests }) => inTests), [
    false,
    true,
    true,
    false,
  ]);
});

Deno.test("bounded() keeps the count, and still stands for every test", () => {
  const tests = Array.from({ length: 5000 }, (_, n) => ({ name: `t${n}`, file: `f${n % 300}` }));
  const kept = bounded(tests);
  assert.ok(kept.length <= 201 && tests.every((it) => isListed(kept, it)));
  assert.equal(countOf(kept), 5000);
  assert.equal(
    amountsTo({ judgedBy: "names", passing: 5412, changed: kept }),
    "shown by no test; changes 5000 tests; 5412 still pass",
  );
});
