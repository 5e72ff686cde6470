// Input files as people type and save them.
import assert from "node:assert/strict";
import { parse } from "yaml";
import { sandboxTest } from "../support/sandbox.ts";

function savedForms(text) {
  return [
    text,
    `\ufeff${text.replaceAll("\n", "\r\n")}`,
    `# A comment\n---\n${text.trimEnd()}  # and another`,
    `\ufeff${JSON.stringify(parse(text, { schema: "failsafe" }), null, "\t")}`,
  ];
}

sandboxTest("review files give one result however they are written", async (box) => {
  await box.init("g", { flags: ["--criterion", "A", "--criterion", "B"] });
  const clean = `decision: refine
criteria:
- {criterionID: criterion-001, criterionRevision: 1, verdict: pass, evidenceRefs: [plan.md, result.md]}
- {criterionID: criterion-002, criterionRevision: 1, verdict: unverified, evidenceRefs: []}
`;
  const casual = `Decision: REFINE
criteria:
  - criterionId: criterion-002
    criterionRevision: "1"
    verdict: Unverified
    evidenceRefs:
  - {criterionID: criterion-001, criterionRevision: 1, verdict: PASS, evidenceRefs: [result.md, plan.md, result.md]}
`;
  for (const [n, text] of [...savedForms(clean), casual].entries()) {
    await box.versioned("checkpoint", "g", `--attempt-id a${n} --close-attempt --review-file -`, {
      stdin: text,
    });
    assert.deepEqual(box.yaml(`goals/g/attempts/a${n}/attempt.yaml`).status.review, parse(clean));
  }
});

sandboxTest("criteria files keep text as typed, and a copy of criteria.yaml will do", async (box) => {
  await box.init("g");
  await box.ok("pause --reason criteria");
  const clean =
    "items:\n- criterionID: 7\n  statement: 1.10\n  evidenceMethod: |\n    no\n    more\n  required: No\n";
  const expected = [{
    criterionID: "7",
    revision: 1,
    required: false,
    statement: "1.10",
    evidenceMethod: "no\nmore",
  }];
  const replace = async (text) => {
    box.write("c.yaml", text);
    await box.versioned("checkpoint", "g", "--criteria-file c.yaml");
    return box.yaml("goals/g/criteria.yaml").spec.items;
  };
  for (const text of savedForms(clean)) assert.deepEqual(await replace(text), expected);
  assert.deepEqual(await replace(box.read("goals/g/criteria.yaml")), expected);
  for (const text of ["", "# nothing yet\n", "items:\n"]) {
    await box.refused(
      "checkpoint --expected-resource-version 7 --criteria-file -",
      "invalid-input",
      /is empty|items is required/,
      { stdin: text },
    );
  }
  assert.deepEqual(await replace("items: []"), []);
});

sandboxTest("ledger files give the same items however they are saved", async (box) => {
  await box.init("g");
  for (
    const text of savedForms("- item: 1.10\n  verify: |\n    true\n    true\n- verify: false\n  item: no\n")
  ) {
    assert.equal((await box.ok("ledger add --file -", { stdin: text })).total, 2);
  }
  assert.deepEqual((await box.ok("ledger list")).items.map(({ item, verify }) => [item, verify]), [
    ["1.10", "true\ntrue"],
    ["no", "false"],
  ]);
});

sandboxTest("an ambiguous or broken file is refused by line and cause", async (box) => {
  await box.init("g");
  for (
    const [text, cause] of [
      ["- item: a\n  verify: b\n  verify: c\n", /items.yaml:3: .*"verify" is given twice/],
      [
        "- item: a\n  verify: b\n- item: c\n  verfy: d\n",
        /items.yaml:3: \[1\].verify is required\nitems.yaml:4: \[1\].verfy is not a known key/,
      ],
      ["- item: a\n  verify: [ -f a ]\n", /items.yaml:2: \[0\].verify must be text \(got a list\)/],
      ["- item: a\n  verify: ! grep -q TODO src\n", /items.yaml:2: .*tag.*quote/],
      ["- item: a\n  verify: b\n---\n- item: c\n  verify: d\n", /items.yaml:3: a second document/],
      [Buffer.from("- item: a\n", "utf16le"), /items.yaml: not UTF-8/],
    ]
  ) {
    box.write("items.yaml", text);
    await box.refused("ledger add --file items.yaml", "invalid-input", cause);
  }
  assert.equal((await box.ok("ledger list")).total, 0);
});

sandboxTest("any text file or stdin can be evidence, from anywhere; binary cannot", async (box) => {
  await box.init("g");
  box.write("../test run (2).log", "```\nok\n");
  box.write("shot.png", Buffer.from([0x89, 0x50, 0, 1]));
  await box.versioned("checkpoint", "g", [
    "--attempt-id",
    "a",
    "--evidence",
    box.path("../test run (2).log"),
    "--evidence",
    "-",
  ], { stdin: "piped" });
  const stored = Object.entries(box.snapshot("goals/g/attempts/a/evidence"));
  assert.deepEqual(stored.map(([, text]) => text), ["```\npiped\n```\n", "````\n```\nok\n````\n"]);
  assert.equal(stored[1][0], "test-run-2-.log.md");
  assert.match(
    (await box.refused(
      "checkpoint --expected-resource-version 2 --evidence shot.png",
      "invalid-input",
      /shot.png.*binary/,
    )).hint,
    /checksum/,
  );
});

sandboxTest("a 3 KB note is the same by flag, file and stdin, and each is kept", async (box) => {
  await box.init("g");
  const text = `He said "run \`it\`"\n\n\tand 'it' cost $5 \\ 100%`.repeat(70);
  box.write("note.txt", `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`);
  await box.ok(["note", "--message", text]);
  await box.ok("note --message-file note.txt");
  await box.ok("note --message-file -", { stdin: text });
  assert.deepEqual((await box.ok("show")).continuation.notes.map((note) => note.text), [text, text, text]);
});
