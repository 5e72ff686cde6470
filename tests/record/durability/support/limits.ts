// Each limit from both sides, and input that is far past all of them. `large` cases run only at full size.
import assert from "node:assert/strict";

const MIB = 1024 * 1024;
const OVER = "limit-exceeded";
export const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const text = (bytes) => "a line of words\n".repeat(Math.ceil(bytes / 16)).slice(0, bytes);
const at = (version, flags) => `checkpoint g --expected-resource-version ${version} ${flags}`;
const criterion = (index) => ({ criterionID: `c${index}`, statement: "Works", evidenceMethod: "Look" });

export function writeItems(box, count, item = "Item") {
  box.write(
    "../items.json",
    JSON.stringify(range(count, (index) => ({ item: `${item} ${index}`, verify: "true" })), null, 2),
  );
}

/** Copies a folder `count` times, under other names, as running the command so often would take hours. */
function multiply(box, parent, name, count) {
  const files = Object.entries(box.snapshot(`${parent}/${name}`)).filter(([file]) => file !== "README.md");
  for (let index = 0; index < count; index++) {
    const copy = `copy-${index}`;
    for (const [file, content] of files) {
      box.write(`${parent}/${copy}/${file}`, content.replaceAll(name, copy));
    }
  }
}

export async function makeGoals(box, count) {
  await box.init("original");
  multiply(box, "goals", "original", count - 1);
}

/** Leaves `g` at resource version 2. */
export async function makeAttempts(box, count) {
  await box.init("g");
  box.write("../refine.yaml", "decision: refine");
  await box.ok(at(1, "--attempt-id original --close-attempt --review-file ../refine.yaml"));
  multiply(box, "goals/g/attempts", "original", count - 1);
}

function padTo(box, file, bytes) {
  const content = box.read(file);
  box.write(file, `${content}#${"-".repeat(bytes - content.length - 2)}\n`);
}

function sparseGigabyte(box, name) {
  box.write(name, "");
  Deno.truncateSync(box.path(name), 1024 * MIB);
}

const filled = (start, unit, end = "") => start + unit.repeat((2 * MIB - 4096) / unit.length) + end;
const doubling = (levels, width) =>
  `a0: &a0 [x]\n${
    range(levels, (level) => `a${level + 1}: &a${level + 1} [${range(width, () => `*a${level}`)}]\n`).join("")
  }items: *a${levels}\nkind: *a${levels}\n`;

/** Each fits in 2 MiB. */
const HOSTILE_YAML = {
  "an alias bomb": () => doubling(12, 9),
  "an alias bomb within the alias limit": () => doubling(30, 2),
  "a merge bomb": () =>
    `a0: &a0 {k: v}\n${
      range(30, (level) => `a${level + 1}: &a${level + 1} {<<: [*a${level}, *a${level}], k${level}: v}\n`)
        .join("")
    }`,
  "an alias to itself": () => "items: &a [*a]\nkind: &b {kind: *b}\n",
  "deep flow nesting": () => filled("items: ", "["),
  "deep block nesting": () => filled("items:\n", "- "),
  "deep nesting after a syntax error": () => filled("a: b: c\nitems: ", "["),
  "shorter deep nesting after a syntax error": () => `a: b: c\nitems: ${"[".repeat(40_000)}`,
  "a million list entries": () => filled("items: [", "a,", "]"),
  "half a million empty mappings": () => filled("spec: {ledger: [", "{},", "]}"),
  "a quarter of a million keys": () => range(250_000, (index) => `k${index.toString(36)}:`).join("\n"),
  "thirty thousand keys": () => `{${range(30_000, (index) => `k${index}`)}}`,
  "as many wrong values as the bounds allow": () => `spec: {ledger: [${"{},".repeat(74_000)}]}`,
  "as many wrong values as a typed file may hold": () => `items: [${"{},".repeat(33_000)}]`,
  "aliases to a long list": () =>
    `a: &a [${"[],".repeat(30_000)}]\nspec: {lineage: [${range(64, () => "{dropped: *a}")}]}`,
  "half a million documents": () => filled("", "---\n"),
};

async function refusedSomehow(box, args, file, options) {
  const { code, stderr } = await box.run(`${args} --json`, options);
  assert.equal(code, 1, stderr.slice(0, 500));
  const failure = JSON.parse(stderr);
  assert.match(failure.code, /^(limit-exceeded|invalid-input|invalid-record)$/, failure.message);
  assert.ok(failure.message.includes(file) && stderr.length < 10_000, stderr.slice(0, 500));
}

const RECORD_FILES = [
  "goal.yaml",
  "criteria.yaml",
  "ledger.yaml",
  "criteria-revisions/1.yaml",
  "attempts/a/attempt.yaml",
  "attempts/a/result.md",
  ".goal-publication.yaml",
];

/** Puts something else in the place of each file of a record in turn. */
async function replaceEachFile(box, put, pattern) {
  await box.init("g", { checks: ["true"] });
  await box.ok(at(1, "--attempt-id a"));
  for (const name of RECORD_FILES) {
    const file = `goals/g/${name}`;
    const content = box.exists(file) && box.read(file);
    if (content) box.remove(file);
    await put(file);
    await box.refused("doctor g", pattern.code, new RegExp(`${name}: .*${pattern.cause}`));
    box.remove(file);
    if (content) box.write(file, content);
  }
  await box.ok("validate");
}

const INPUT_FLAGS = [
  "note g --message-file",
  "ledger add g --file",
  "init --title T --objective-file",
  ...["plan-file", "result-file", "evidence", "criteria-file", "close-attempt --review-file"].map((flag) =>
    at(1, `--${flag}`)
  ),
  "resume --catalog",
  "learning-proposal --input",
];

export const LIMIT_CASES = {
  "100,000 goals": {
    large: true,
    async check(box) {
      await makeGoals(box, 99_999);
      await box.init("last");
      assert.equal((await box.ok("list")).total, 100_000);
      await box.ok("note last --message fine");
      await box.refused("init --scope project --title More", OVER, /100001 goals.*limit of 100000/);
      box.write("goals/more/goal.yaml", "");
      await box.refused("list", OVER, /limit of 100000/);
    },
  },
  "10,000 attempts": {
    large: true,
    async check(box) {
      await makeAttempts(box, 9_999);
      await box.ok("pause g --reason full");
      assert.equal((await box.ok("show g")).total, 10_000);
      await box.ok("unpause g");
      await box.refused("note g --message more", OVER, /10001 attempts.*limit of 10000/);
      await box.ok(at(4, "--outcome abandoned"));
      box.write("goals/g/attempts/more/attempt.yaml", "");
      await box.refused("show g", OVER, /limit of 10000/);
    },
  },
  "4,096 criteria revisions": {
    large: true,
    async check(box) {
      await box.init("g");
      await box.ok(at(1, "--execution paused"));
      const revision = (number) =>
        box.read("goals/g/criteria-revisions/1.yaml").replace("  revision: 1", `  revision: ${number}`);
      for (let number = 2; number < 4096; number++) {
        box.write(`goals/g/criteria-revisions/${number}.yaml`, revision(number));
      }
      box.write("goals/g/criteria.yaml", revision(4095));
      box.edit("goals/g/goal.yaml", "criteriaRevision: 1", "criteriaRevision: 4095");
      box.write("../none.yaml", "items: []");
      await box.ok(at(2, "--criteria-file ../none.yaml"));
      await box.refused(at(3, "--criteria-file ../none.yaml"), OVER, /limit of 4096/);
    },
  },
  "1,024 plans": {
    async check(box) {
      await box.init("g");
      const plans = range(1023, (index) => ({ planID: `p${index}`, state: "superseded", strategy: "Try" }));
      box.edit("goals/g/goal.yaml", "plans: []", `plans: ${JSON.stringify(plans)}`);
      await box.ok(at(1, "--plan-only --plan-id last --plan-strategy Try"));
      await box.refused(at(2, "--plan-only --plan-id more --plan-strategy Try"), OVER, /plans.*1024/);
    },
  },
  "1,000 ledger items": {
    async check(box) {
      await box.init("g");
      writeItems(box, 1000);
      assert.equal((await box.ok("ledger add g --file ../items.json")).total, 1000);
      await box.refused("ledger add g --item More --verify true", OVER, /1000/);
      writeItems(box, 1001);
      await box.refused("ledger add g --file ../items.json", OVER, /1000/);
    },
  },
  "a ledger that fills goal.yaml can still be finished": {
    large: true,
    async check(box) {
      await box.init("g");
      writeItems(box, 1000, "x".repeat(2100));
      await box.refused("ledger add g --file ../items.json", OVER, /2 MiB/);
      writeItems(box, 1000, "x".repeat(2000));
      await box.ok("ledger add g --file ../items.json");
      await box.ok("finish g --already-met");
      await box.ok("validate");
    },
  },
  "256 criteria and 256 links": {
    async check(box) {
      await box.init("g");
      await box.ok(at(1, "--execution paused"));
      box.write("../c.json", JSON.stringify({ items: range(256, criterion) }));
      await box.ok(at(2, "--criteria-file ../c.json"));
      box.write("../c.json", JSON.stringify({ items: range(257, criterion) }));
      await box.refused(at(3, "--criteria-file ../c.json"), OVER, /256/);
      const links = `--depends-on ${range(256, (index) => `d${index}`)}`;
      await box.ok(`set-relationships g --expected-resource-version 3 ${links}`);
      await refusedSomehow(
        box,
        `set-relationships g --expected-resource-version 4 ${links} --parent-goal p`,
        "limit of 256",
      );
    },
  },
  "256 evidence files, then a new attempt": {
    async check(box) {
      await box.init("g", { checks: ["true"] });
      const names = range(256, (index) => `../e${index}.md`);
      for (const name of names) box.write(name, "seen\n");
      await box.refused(at(1, `--evidence ${names.slice(0, 65)}`), OVER, /64/);
      for (const batch of [0, 1, 2, 3]) {
        await box.ok(at(batch + 1, `--evidence ${names.slice(64 * batch, 64 * batch + 64)}`));
      }
      await box.sh("cp -R goals/g ../full");
      for (const more of [
        "note g --message more",
        at(5, "--evidence ../e0.md"),
        "pause g --reason full",
        "finish g --already-met",
      ]) {
        await box.ok(more);
        const counts = Object.keys(box.snapshot("goals/g/attempts")).filter((name) =>
          name.endsWith("attempt.yaml")
        )
          .map((name) => box.yaml(`goals/g/attempts/${name}`).status.artifacts.evidence.length);
        assert.deepEqual(counts.sort(), [1, 256], more);
        await box.sh("goal validate && rm -r goals/g && cp -R ../full goals/g");
      }
    },
  },
  "2 MiB of YAML": {
    async check(box) {
      await box.init("g");
      padTo(box, "goals/g/goal.yaml", 2 * MIB);
      await box.ok("show g");
      padTo(box, "goals/g/goal.yaml", 2 * MIB + 2);
      await box.refused("show g", OVER, /goal\.yaml.*2 MiB/);

      await box.init("h");
      writeItems(box, 1);
      padTo(box, "../items.json", 2 * MIB - 1);
      box.edit("../items.json", "]#", "]\n#");
      await box.ok("ledger add h --file ../items.json");
      box.edit("../items.json", "#", "##");
      await box.refused("ledger add h --file ../items.json", OVER, /items\.json.*2 MiB/);
    },
  },
  "a write that would pass 2 MiB of YAML": {
    async check(box) {
      await box.init("g");
      const strategy = "x".repeat(4096);
      const plans = range(
        504,
        (index) => `\n  - planID: p${index}\n    state: superseded\n    strategy: ${strategy}`,
      );
      box.edit("goals/g/goal.yaml", "plans: []", `plans:${plans.join("")}`);
      const before = box.snapshot();
      await box.refused(
        at(1, `--plan-only --plan-id more --plan-strategy ${"\\".repeat(4096)}`),
        OVER,
        /goal\.yaml.*2 MiB/,
      );
      assert.deepEqual(box.snapshot(), before);
      await box.ok("abandon g --reason full");
    },
  },
  "2 MiB of Markdown and 16 MiB of evidence": {
    async check(box) {
      await box.init("g");
      for (
        const [version, flag, size] of [[1, "--plan-file", 2], [2, "--result-file", 2], [3, "--evidence", 16]]
      ) {
        box.write("../big.md", text(size * MIB + 1));
        await box.refused(at(version, `${flag} ../big.md`), OVER, new RegExp(`big.md.*${size} MiB`));
        box.write("../big.md", text(size * MIB));
        await box.ok(at(version, `${flag} ../big.md`));
      }
      await box.ok("validate");
    },
  },
  "64 aliases": {
    async check(box) {
      await box.init("g");
      const items = (aliases) =>
        `- {item: First, verify: &v "true"}\n${
          range(aliases, (index) => `- {item: I${index}, verify: *v}\n`).join("")
        }`;
      box.write("../items.yaml", items(65));
      await box.refused("ledger add g --file ../items.yaml", OVER, /64/);
      box.write("../items.yaml", items(64));
      await box.ok("ledger add g --file ../items.yaml");
    },
  },
  "an input file of 1 GB": {
    async check(box) {
      await box.init("g");
      sparseGigabyte(box, "../huge");
      for (const flag of INPUT_FLAGS) await box.refused(`${flag} ${box.base}/huge`, OVER, /huge.*limit/);
      sparseGigabyte(box, "notes/old/README.md");
      await box.refused("migrate --source-goal-dir notes/old", OVER, /README.md.*limit/);
    },
  },
  "an endless stdin": {
    async check(box) {
      await box.init("g");
      const start = box.start;
      box.start = (program, args, options) =>
        start.call(box, "sh", ["-c", "yes | \"$@\"", "sh", program, ...args], options);
      for (const flag of INPUT_FLAGS) await box.refused(`${flag} -`, OVER, /stdin.*limit/);
    },
  },
  "a record file of 1 GB": {
    check: (box) => replaceEachFile(box, (file) => sparseGigabyte(box, file), { code: OVER, cause: "limit" }),
  },
  "a FIFO in place of a record file": {
    check: (box) =>
      replaceEachFile(box, (file) => box.sh(`mkfifo ${file}`), {
        code: "invalid-record",
        cause: "regular file",
      }),
  },
  "a symlink in place of a record file": {
    check(box) {
      box.write("../target", "");
      const link = (file) => Deno.symlinkSync(`${box.base}/target`, box.path(file));
      return replaceEachFile(box, link, { code: "invalid-record", cause: "symlink" });
    },
  },
  ...Object.fromEntries(
    Object.entries(HOSTILE_YAML).map(([name, make]) => [name, {
      async check(box) {
        await box.init("g");
        box.write("../bad.yaml", make());
        await refusedSomehow(box, at(1, "--criteria-file ../bad.yaml"), "bad.yaml");
        box.write("goals/g/goal.yaml", make());
        await refusedSomehow(box, "show g", "goal.yaml");
      },
    }]),
  ),
};
