// Every block of commands in the skill is run, page by page and in order, as it is printed there.
import { load } from "js-yaml";
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { skill } from "../../../gen/skill.ts";
import { splitName } from "../../../src/cli/command-line.ts";
import { COMMANDS, GROUPS, loadCommand } from "../../../src/cli/commands/table.ts";
import { contextOf } from "../../../src/record/context.ts";
import { realSystem } from "../../../src/system/system.ts";
import { kebabCase } from "../../../src/system/text.ts";
import { Workspace } from "../../../src/system/workspace.ts";
import { sandboxTest } from "../../support/sandbox.ts";

const FENCE = /```sh\n([^]*?)```/g;
const state = async (box, id) => (await box.ok(`show ${id}`)).goal.status;
const keepTabs = (box, verify = "sh tests/lexer.sh") =>
  box.ok(["init", "--goal-id", "keep-tabs", "--title", "Tabs", "--item", "Tests pass", "--verify", verify]);

/** Writes a note on a disk that fails just as goal.yaml is to be replaced. */
async function interruptWrite(box) {
  const host = realSystem({});
  const rename = (from, to) =>
    to.endsWith("/keep-tabs/goal.yaml") ? assert.fail("cut short") : host.disk.rename(from, to);
  const ws = new Workspace({ ...host, env() {}, disk: { ...host.disk, rename } }, box.root);
  await assert.rejects((await loadCommand("note")).run({ message: "Cut short", as: "a" }, contextOf(ws)));
  await box.refused("brief", "publication-incomplete");
}

/** For each page: what the reader is taken to have done before a block, which blocks fail, and the end result. */
const STORIES = {
  "SKILL.md": {
    before: {
      0: (box) => box.write("tests/lexer.sh", "test -f fixed"),
      3: (box) => box.write("fixed", ""),
    },
    after: async (box) => assert.equal((await state(box, "keep-tabs")).outcome, "achieved"),
  },
  "references/evidence.md": {
    before: { 1: (box) => box.write("comparison.md", "Three queues") },
    after: async (box) => assert.equal((await box.ok("show pick-a-queue")).criteria[0].basis, "asserted"),
  },
  "references/attempts.md": {
    before: { 0: keepTabs },
    after: async (box) => assert.match(await box.ok("brief"), /Pinned.*not the cause[^]*Bisect/),
  },
  "references/states.md": {
    before: { 0: (box) => keepTabs(box, "sh tests/lexr.sh"), 2: (box) => box.init("old-parser") },
    async after(box) {
      assert.equal((await box.ok("ledger list")).items.map((it) => it.verify).join(), "sh tests/lexer.sh");
      assert.equal((await state(box, "old-parser")).outcome, "abandoned");
    },
  },
  "references/splitting.md": {
    before: { 0: keepTabs },
    after: async (box) =>
      assert.deepEqual((await box.ok("ready")).goals.map((it) => it.goalID), ["add-export", "keep-tabs"]),
  },
  "references/coordination.md": {
    before: {
      0: keepTabs,
      4: interruptWrite,
    },
    fails: { 2: "stale-resource-version" },
    after: async (box) => assert.match(await box.ok("brief"), /Retested[^]*Cut short/),
  },
  "references/keeping.md": {
    before: { 0: keepTabs },
    after: (box) => assert.equal(box.yaml("goals/keep-tabs/goal.yaml").status.execution, "active"),
  },
};

for (const [path, page] of Object.entries(skill)) {
  const name = path.replace("goal-ledger/", "");
  sandboxTest(`skill: the commands in ${name} work`, async (box) => {
    const { before, fails = {}, after } = STORIES[name];
    for (const [index, [, block]] of [...page.matchAll(FENCE)].entries()) {
      await before[index]?.(box);
      const item = block.includes("ITEM_ID") && (await box.ok("ledger list")).items[0].id;
      const script = block.replace("ITEM_ID", item);
      if (fails[index]) await assert.rejects(box.sh(script), new RegExp(`code: ${fails[index]}`));
      else await box.sh(script);
    }
    await after(box);
  });

  Deno.test(`skill: the prose of ${name} names real commands, flags and pages`, async () => {
    const prose = page.replace(FENCE, "");
    for (const command of Object.keys(GROUPS["For users of the Go format"])) {
      assert.doesNotMatch(page, new RegExp(`(goal |\`)${command}\\b`));
    }
    const flagsOf = async (command) =>
      Object.keys((await loadCommand(command)).input.shape.properties).map((key) => `--${kebabCase(key)}`);
    for (const [, span] of prose.matchAll(/`((?:goal |--).*?)`/g)) {
      const commands = span.startsWith("--")
        ? [...COMMANDS.keys()]
        : [splitName(span.split(" ").slice(1)).name];
      const known = (await Promise.all(commands.map(flagsOf))).flat();
      for (const flag of span.match(/--[\w-]+/g) ?? []) assert.ok(known.includes(flag), span);
    }
    for (const [, link] of prose.matchAll(/\]\((.*?)\)/g)) {
      assert.ok(join(dirname(path), link) in skill, link);
    }
  });
}

Deno.test("skill: its front matter is portable, and its first page short and complete", () => {
  const page = skill["goal-ledger/SKILL.md"];
  const { name, description, ...others } = load(/^---\n([^]*?)\n---\n/.exec(page)[1]);
  assert.deepEqual([name, others], ["goal-ledger", {}]);
  assert.ok(description.length <= 1024 && page.length < 4000);
  for (const reference of Object.keys(STORIES).slice(1)) {
    assert.ok(page.includes(`(${reference})`), reference);
  }
});
