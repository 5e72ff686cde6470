// Which changes no check notices: how a diff is cut, how the search goes, and what each view says.
import fc from "fast-check";
import assert from "node:assert/strict";
import { EditedFile } from "../../src/review/probe/pieces.ts";
import { search } from "../../src/review/probe/search.ts";
import { sandboxTest } from "../support/sandbox.ts";

/** Reads a hunk as a diff shows it. Gives the file as it is without each part of that hunk. */
function withoutEachPart(path, diff, { depth = 1 } = {}) {
  const lines = diff.split("\n");
  const side = (other) => lines.filter((line) => line[0] !== other).map((line) => line.slice(1));
  const [was, now] = [side("+"), side("-")];
  const versions = new EditedFile(path, was.join("\n"), now.join("\n"));
  const start = lines.findIndex((line) => line[0] !== " ");
  const below = lines.toReversed().findIndex((line) => line[0] !== " ");
  let edits = versions.pieces([{
    was: { start, end: was.length - below },
    now: { start, end: now.length - below },
  }]);
  while (depth-- > 0) edits = edits.flatMap((edit) => versions.split(edit));
  return edits.map((edit) => versions.without([edit]));
}

for (const [name, path, diff, expected, depth] of [
  ["comments and blank lines are no piece", "a.js", "+// why\n+\n+/* and\n+ how */\n f();", [], 0],
  ["nor is a comment after code", "a.sh", "-run 'a # b'\n+run 'a # b' # why", [], 0],
  ["nor a docstring", "a.py", ` def f():\n+    """Why.\n+\n+    How."""\n     g()`, [], 0],
  ["nor an import", "a.py", "-from a import b\n+from a import b, c", [], 0],
  ["nor a block of them", "a.go", `-import "fmt"\n+import (\n+\t"fmt"\n+\t"os"\n+)`, [], 0],
  ["a string is code, whatever it holds", "a.js", "-f('// a');\n+f('// b');", ["f('// a');"], 0],
  ["indentation is code in Python", "a.py", " if a:\n     f()\n-g()\n+    g()", ["if a:\n    f()\ng()"], 0],
  ["new code is cut into blocks", "a.js", "+function f() {\n+  a();\n+}\n+g();", [
    "g();",
    "function f() {\n  a();\n}",
  ]],
  [
    "a block is cut into the statements of its branches",
    "a.js",
    "+if (x) {\n+  a(\n+    1,\n+  );\n+} else {\n+  b();\n+}",
    ["if (x) {\n} else {\n  b();\n}", "if (x) {\n  a(\n    1,\n  );\n} else {\n}"],
  ],
  ["an emptied body stays valid", "a.py", "+@cache\n+def f():\n+    g()", ["@cache\ndef f():\n    pass"]],
  ["Go loses the import that it no longer uses", "a.go", ` import "fmt"\n+fmt.Print()\n+f()`, [
    "f()",
    `import "fmt"\nfmt.Print()`,
  ]],
  [
    "what was deleted beside an edit comes back alone",
    "a.js",
    "-const fee = price * 5;\n-legacy();\n+const fee = price * 6;",
    ["const fee = price * 5;", "const fee = price * 6;\nlegacy();"],
  ],
  ["code that was only wrapped is not taken out", "a.js", "-a();\n+if (x) {\n+  a();\n+  b();\n+}", [
    "if (x) {\n  a();\n}",
  ]],
  [
    "a function that was dropped for another comes back alone",
    "a.js",
    "-exports.csv = () => 1;\n+exports.tip = () => 1;",
    ["exports.csv = () => 1;\nexports.tip = () => 1;", ""],
  ],
  [
    "also when the two share their last line",
    "a.js",
    "-function csv() {\n-  a();\n+function tip() {\n+  b();\n }",
    ["function csv() {\n  a();\n}\nfunction tip() {\n  b();\n}", ""],
  ],
  ["line ends stay", "a.js", "+a();\r\n+b();\r\n c();\r", ["b();\r\nc();\r", "a();\r\nc();\r"]],
]) {
  Deno.test(`pieces: ${name}`, () => assert.deepEqual(withoutEachPart(path, diff, { depth }), expected));
}

Deno.test("pieces: in a block that a test noticed, calls get a run of their own, and plain steps do not", () => {
  const body = [
    "function f(a) {",
    "  const b = a + 1;",
    "  log(a);",
    "  if (a) {",
    "    g();",
    "  }",
    "  return b;",
    "}",
  ];
  const versions = new EditedFile("a.js", "", body.join("\n"));
  const alone = (whole) => versions.doubtfulParts(whole);
  const parts = alone({ was: { start: 0, end: 0 }, now: { start: 0, end: body.length } });
  assert.deepEqual(parts.map((part) => versions.place(part).start), [3, 4]);
  assert.deepEqual(alone(parts[1]), [], "an empty `if` is as good as none");
  const stub = new EditedFile("a.js", "", "function f() {\n  return 1;\n}");
  assert.equal(stub.doubtfulParts({ was: { start: 0, end: 0 }, now: { start: 0, end: 3 } }).length, 1);
});

const piece = (start, size = 1, parts = [], names = []) => ({
  place: { path: "a", start, end: start + size - 1 },
  size,
  names: new Set(names),
  split: () => parts,
});
const starts = (places) => places.map(({ start }) => start);

Deno.test("search: finds just the untested pieces, although any one failure is chance", async () => {
  const property = fc.asyncProperty(
    fc.array(fc.boolean(), { maxLength: 12 }),
    fc.nat(20),
    async (tested, unlucky) => {
      const leaves = tested.map((_, index) => piece(index));
      const [inBlock, alone] = [leaves.slice(0, 4), leaves.slice(4)];
      const isTested = (it) => it.size > 1 ? it.split().some(isTested) : tested[it.place.start];
      let run = 0;
      const { untested, probe } = await search(
        [...inBlock.length > 1 ? [piece(0, inBlock.length, inBlock)] : inBlock, ...alone],
        (batch) => ({ kind: run++ === unlucky || batch.some(isTested) ? "noticed" : "green" }),
      );
      const named = tested.map((_, line) => untested.some(({ start, end }) => start <= line && line <= end));
      assert.deepEqual(named, tested.map((it) => !it));
      assert.equal(probe.noticedLines, tested.filter(Boolean).length);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

Deno.test("search: takes many back at once, but not those that share a name", async () => {
  const batches = [];
  const pieces = Array.from({ length: 40 }, (_, n) => piece(n, 1, [], n >= 38 ? ["shared"] : []));
  const { untested } = await search(
    pieces,
    (batch) => (batches.push(starts(batch.map((it) => it.place))), { kind: "green" }),
  );
  assert.equal(untested.length, 40);
  assert.ok(batches.length <= 8 && !batches.some((it) => it.includes(38) && it.includes(39)));
});

Deno.test("search: begins with the largest, and says what got no answer", async () => {
  const answers = [{ kind: "broken" }, { kind: "green" }, { kind: "broken" }];
  const found = await search([piece(1), piece(10, 9, [piece(11, 4), piece(15, 3)])], () => answers.shift());
  assert.deepEqual(starts(found.untested), [11]);
  assert.deepEqual(found.untried.map(({ start, reason }) => [start, reason]), [[1, "time"], [15, "build"]]);
  assert.deepEqual(found.probe, { changedLines: 10, noticedLines: 0, untestedLines: 4, runs: 3 });
});

const CHECK = "echo >> ../runs; sh tests/t.sh";

/** Real work, beside a stub, a scratch file, a deleted feature, a renamed file and prose. */
const WORK = `
  printf 'fee() {\\n  echo 6\\n}\\n\\n# Later. A \ufffd is text too.\\nrefund() {\\n  echo TODO\\n}\\n' > shop.sh
  echo 'echo debug' > scratch.sh; rm export.sh; mv old.sh new.sh; echo Fees >> README.md`;
const UNTESTED = [
  { path: "export.sh", start: 0, end: 0 },
  { path: "scratch.sh", start: 1, end: 1 },
  { path: "shop.sh", start: 6, end: 8 },
];

async function shop(box) {
  box.write("shop.sh", "fee() {\n  echo 5\n}\n");
  box.write("export.sh", "echo csv\n");
  box.write("old.sh", "echo one\necho two\n");
  box.write("tests/t.sh", ". ./shop.sh; test $(fee) = 6\n");
  await box.commit();
  await box.init("g", { checks: [CHECK] });
  await box.commit();
}

sandboxTest(
  "review --probe names what no check notices, and the result is kept for that work",
  async (box) => {
    await shop(box);
    await box.sh(WORK);
    const { untested, untried, probe } = await box.ok("review g --probe");
    assert.deepEqual([untested, untried], [UNTESTED, []]);
    assert.equal(box.read("../runs").length, probe.runs);
    assert.match(
      await box.ok("review g --probe --text"),
      /notice\s1\sof\s6\schanged\slines\.\sRead\sthese\s5\.[^]*\\ Untested: lines 6-8\n/,
    );
    assert.equal(box.read("../runs").length, probe.runs);
    await box.sh("echo 'echo more' >> scratch.sh");
    assert.equal((await box.ok("review g")).untested, undefined);

    await box.sh(
      "echo 'echo debug' > scratch.sh; rm -r .git/goal/probes; goal finish; git add -A; git commit -qm work",
    );
    await box.sh("echo later > shop.sh");
    assert.deepEqual((await box.ok("review g --probe")).untested, UNTESTED);
  },
);

sandboxTest("a run probes its work, and the result outlives the landing", async (box) => {
  await shop(box);
  box.write("../agent.sh", WORK);
  box.write("../runs", "");
  await box.ok(["run", "--all", "--jobs", "2", "--yes", "--agent", `sh ${box.base}/agent.sh`]);
  const { untested, work } = await box.ok("review g");
  assert.deepEqual([untested, work.place], [UNTESTED, "landed"]);
  box.remove(".git/goal/probes");
  assert.deepEqual((await box.ok("review g --probe")).untested, UNTESTED);
});

sandboxTest("audit --probe marks the lines of a pull request, and does not fail for them", async (box) => {
  await shop(box);
  await box.sh(`git checkout -qb work; ${WORK}; goal finish; git add -A; git commit -qm work`);
  const { code, stdout, stderr } = await box.run("audit main --probe", { env: { GITHUB_ACTIONS: "true" } });
  assert.equal(code, 0);
  assert.match(stdout, /Read these 5[^]*- shop.sh, lines 6-8/);
  assert.match(stderr, /^::warning file=shop.sh,line=6,endLine=8,title=Untested::/m);
});

sandboxTest("a probe says first that a fix has no code, and refuses checks that fail", async (box) => {
  box.write("a.js", "f();\n");
  await box.init("g", { checks: ["grep -q safe a.js"] });
  box.write("a.js", "g();\n");
  await box.refused("review g --probe", "checks-failed");
  box.write("a.js", "// This is safe.\nf();\n");
  assert.match(await box.ok("review g --probe --text"), /\nNo code has changed/);
});

/** A goal whose work is `files`, with one test of `f`. Each run of the check adds a line to `../runs`. */
async function provenWith(box, files, test = "assert.equal(f(), 1)") {
  box.write("f.cjs", "exports.f = () => 0;\n");
  await box.commit();
  await box.init("g", { checks: ["echo >> ../runs; node --test"] });
  for (const name in files) box.write(name, files[name]);
  box.write(
    "f.test.cjs",
    `const [assert, { f }] = [require("assert"), require("./f.cjs")];\nrequire("node:test")("f", () => { ${test} });\n`,
  );
  await box.ok("finish g");
  box.write("../runs", "");
}

sandboxTest("a failure that the gate has seen is not run again", async (box) => {
  await provenWith(box, { "f.cjs": "exports.f = () => 1;\n" });
  const { probe } = await box.ok("review g --probe");
  assert.deepEqual([probe.noticedLines, probe.runs, box.read("../runs")], [1, 1, "\n"]);
});

sandboxTest("another failure of the test that shows the work hides no piece", async (box) => {
  const once = `if (fs.existsSync("../flake")) fs.rmSync("../flake"), assert.fail("By chance");`;
  const files = { "f.cjs": "exports.f = () => 1;\n", "stub.cjs": "later();\n".repeat(2) };
  await provenWith(box, files, `const fs = require("fs"); ${once} assert.equal(f(), 1)`);
  box.write("../flake", "");
  assert.deepEqual((await box.ok("review g --probe")).untested, [{ path: "stub.cjs", start: 1, end: 2 }]);
  assert.ok(!box.exists("../flake"));
});
