import { Ajv } from "ajv";
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { schemas } from "../../gen/schemas.ts";
import { criteriaDigest, goalStateDigest } from "../../src/record/format/record.ts";
import { itemID } from "../../src/record/format/terms.ts";
import { digest, framedDigest } from "../../src/system/digest.ts";
import { realDisk } from "../../src/system/disk.ts";
import { AWKWARD_TITLES } from "../review/backlogs.ts";
import { callCommand } from "../support/in-process.ts";
import { PROJECT, sandboxTest } from "../support/sandbox.ts";

const ajv = new Ajv({ strictTypes: false });

// Debian installs its Python packages only for its own interpreter, which need not be first on the PATH.
const PYTHON = ["python3", "/usr/bin/python3"].find((python) =>
  new Deno.Command("sh", { args: ["-c", `${python} -c 'import jsonschema, yaml'`] }).outputSync().success
);
const REAL = join(PROJECT, "../shared/real");
const EXAMPLES = join(PROJECT, "docs/examples");
const needsPython = { ignore: !PYTHON };

const python = (box, args, input) =>
  box.sh(`${PYTHON} -B ${args}`, { env: { PYTHONPATH: EXAMPLES }, stdin: JSON.stringify(input ?? null) });
/** Gives the names of the schemas that were used. */
const validate = async (box, entries) =>
  JSON.parse(await python(box, `"${import.meta.dirname}/validate.py"`, entries));

const page = fs.readFileSync(join(PROJECT, "docs/records.md"), "utf8");
const itemVectors = JSON.parse(/### Digests[^]*?```json\n([^]*?)```/.exec(page)[1]);
/** Each JSON vector, with a document from which its bytes would come. */
const jsonVectors = [...page.matchAll(/```text\n(\{.*)\n(sha256:\w+)\n```/g)].map(([, bytes, expected]) => {
  const { kind, name, generation, spec, ...flat } = JSON.parse(bytes);
  const ledger = flat.ledger?.map((id) => ({ id }));
  const document = { kind, metadata: { name, generation }, spec: spec ?? { ...flat, ledger }, status: flat };
  return { bytes, expected, document };
});

sandboxTest("every schema has a name of its own, and stands alone in plain draft-07", async (box) => {
  const { schemas: listed } = await box.ok("schema");
  const printed = await Promise.all(listed.map(({ name }) => callCommand(box, "schema", { kind: name })));
  assert.deepEqual(printed, Object.values(schemas));
  for (const schema of printed) {
    assert.equal(schema.$schema, "http://json-schema.org/draft-07/schema#");
    assert.doesNotMatch(JSON.stringify(schema), /"\$ref"|\(\?<?[=!]/, schema.title);
    new Ajv({ strictTypes: false, strictSchema: true }).compile(schema);
  }
  assert.deepEqual(await box.ok("schema GoalCriteria"), schemas["records/goal-criteria"]);
  await box.refused("schema nope", "not-found", /"nope"/);
});

Deno.test("the documented vectors are what goal computes", () => {
  assert.deepEqual([itemVectors.length, jsonVectors.length], [3, 3]);
  for (const { id, ...item } of itemVectors) assert.equal(itemID(item), id);
  for (const { bytes, expected, document } of jsonVectors) {
    assert.equal(digest(bytes), expected);
    assert.equal((document.kind === "Goal" ? goalStateDigest : criteriaDigest)(document), expected);
  }
  assert.ok(page.includes(digest("# Plan\n")));
  assert.ok(page.includes(framedDigest("goal-legacy-record-v1", new Map([["README.md", "# Café\n"]]))));
});

sandboxTest("lengths are bytes to goal, and characters to the schema", async (box) => {
  const title = "é".repeat(150);
  assert.ok(ajv.validate(schemas["records/goal"].properties.spec.properties.title, title));
  await box.refused(["init", "--title", title], "invalid-input", /200 bytes/);
});

sandboxTest("Python can load every schema, and gets the documented vectors", async (box) => {
  box.write(
    "check.py",
    `import json, re, sys, jsonschema, check_record as example
schemas, items, documents = json.load(sys.stdin)
def compile_patterns(node):
    if isinstance(node.get("pattern"), str): re.compile(node["pattern"])
    return node
for schema in schemas: jsonschema.Draft7Validator.check_schema(json.loads(schema, object_hook=compile_patterns))
for it in items: print(example.item_id(it["item"], it["verify"]))
for it in documents: print((example.state_digest if it["kind"] == "Goal" else example.criteria_digest)(it))
`,
  );
  const texts = Object.values(schemas).map((schema) => JSON.stringify(schema));
  const printed = await python(box, "check.py", [texts, itemVectors, jsonVectors.map((it) => it.document)]);
  assert.deepEqual(printed.trim().split("\n"), [
    ...itemVectors.map((it) => it.id),
    ...jsonVectors.map((it) => it.expected),
  ]);
}, needsPython);

/** Takes goals through every kind of write, with text that YAML 1.1 is apt to misread. */
async function writeEverything(box) {
  const text = [
    "no",
    "1e3",
    "0o17",
    "2030-01-01",
    "=",
    "a\tb\u2028c\x85d\x7f<&>",
    "1:30",
    ...AWKWARD_TITLES.slice(0, 4),
  ];
  await box.init("odd", {
    checks: ["false"],
    flags: ["--objective", text.join("\n"), ...text.flatMap((it) => ["--criterion", it])],
  });
  await box.ok(["note", "odd", "--message", text.join("\n"), "--next-action", "yes"]);
  await box.run("verify odd");
  await box.ok(["ledger", "add", "odd", ...text.flatMap((it) => ["--item", it, "--verify", "true"])]);
  const { goalID } = await box.ok(
    `supersede odd --reason null --drop ${(await box.ok("ledger list odd")).items[0].id}`,
  );
  await box.ok(`pause ${goalID} --reason off --until 2030-01-01T00:00:00Z`);

  await box.ok("init --goal-id scratch --title 010 --criterion on");
  await box.versioned("set-relationships", "scratch", "--depends-on built --parent-goal odd");
  await box.versioned("checkpoint", "scratch", "--plan-id first --plan-strategy ~ --plan-only");
  await box.ok("pause scratch --reason later");
  await box.versioned("promote", "scratch");
  box.write("notes/old/README.md", "# Old\n\n## Acceptance criteria\n\n- It works\n");
  await box.ok("migrate --source-goal-dir notes/old");

  box.write("test.txt", "kept");
  await box.init("built", { checks: ["test -f made"], flags: ["--protect", "test.txt"] });
  await box.ok(["run", "built", "--yes", "--agent", "touch made"]);
  await box.init("held", { checks: ["false"], flags: ["--type", "fix"] });
  await box.ok(["attach", "held", "--session-id", "desk"]);
  await box.ok("hook stop", { stdin: JSON.stringify({ session_id: "desk", cwd: box.root }) });
  await box.ok("catalog");
  await box.ok("setup claude");
  return (await box.ok("show --session-id desk")).session.status.attachedGoalStateDigest;
}

sandboxTest(
  "Python accepts every kind of record that goal writes, and recomputes its digests",
  async (box) => {
    const stateDigest = await writeEverything(box);
    const example = `"${EXAMPLES}/check_record.py"`;
    assert.ok(
      (await python(box, `${example} goals/*/ .git/goal/goals/*/`)).includes(`held ${stateDigest}\n`),
    );

    const failing = (from, to) => {
      if (to === box.path("goals/held/goal.yaml")) throw new Error("No space left on device (os error 28)");
      realDisk.rename(from, to);
    };
    await assert.rejects(
      callCommand(box, "note", { goal: "held", message: "cut" }, { disk: { ...realDisk, rename: failing } }),
    );
    const home = Object.entries(box.snapshot(".git/goal")).map((
      [name, text],
    ) => [`work/.git/goal/${name}`, text]);
    const files = [...Object.entries(box.snapshot("..")), ...home];
    const entries = files.flatMap(([name, text]) => {
      const round = /^<!-- goal-round (.*) -->/.exec(text);
      if (round) return { schema: "round", value: JSON.parse(round[1]) };
      if (name.endsWith(".yaml")) return { path: join(box.base, name) };
      if (!/(\/goal\/.*|catalog|receipt)\.json$/.test(name)) return [];
      const value = JSON.parse(text);
      const schema = Object.keys(schemas).find((it) =>
        /^records\/|^files\/catalog/.test(it) && ajv.validate(schemas[it], value)
      );
      assert.ok(schema, `no schema describes ${name}`);
      return { schema: schema.split("/")[1], value };
    });
    const used = await validate(box, entries);
    const kinds = "Goal GoalAttempt GoalCriteria GoalLedgerWitness GoalPublication GoalSessionBinding "
      + "catalog confirmed-ledger round run-state setup-receipt stop-count";
    assert.deepEqual(kinds.split(" ").filter((kind) => !used.includes(kind)), []);

    const [result] = files.find(([name]) => /goals\/built\/.*result\.md$/.test(name));
    box.write(`../${result}`, "Forged");
    await assert.rejects(python(box, `${example} goals/built`), /result\.md: the record says/);
    box.edit("goals/odd/goal.yaml", "outcome: superseded", "outcome: won");
    await assert.rejects(python(box, `${example} goals/odd`), /'won' is not one of/);
  },
  needsPython,
);

sandboxTest("Python accepts the Go implementation's own documents", async (box) => {
  const names = fs.readdirSync(REAL, { recursive: true });
  const entries = [
    ...names.filter((name) => name.endsWith(".yaml")).map((name) => ({ path: join(REAL, name) })),
    ...names.filter((name) => name.endsWith(".json")).map((name) => (
      { schema: name.replace(".json", ""), value: JSON.parse(fs.readFileSync(join(REAL, name), "utf8")) }
    )),
  ];
  assert.deepEqual(await validate(box, entries), [
    "Goal",
    "GoalAttempt",
    "GoalCriteria",
    "catalog",
    "learning-proposal",
  ]);
  assert.match(await python(box, `"${EXAMPLES}/check_record.py" "${REAL}"/goals/*/`), / sha256:/);
}, { ignore: !PYTHON || !fs.existsSync(REAL) });
