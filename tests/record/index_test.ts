// The index may change how long an answer takes, and nothing else.
import fc from "fast-check";
import assert from "node:assert/strict";
import fs from "node:fs";
import { realDisk } from "../../src/system/disk.ts";
import { callCommand } from "../support/in-process.ts";
import { sandboxTest, until } from "../support/sandbox.ts";

const GOALS = 20;
const id = (n) => `g${String(n).padStart(2, "0")}`;
const READS = [
  ["list", { limit: 100 }],
  ["ready", { limit: 100 }],
  ["graph", {}],
  ["resume", {}],
  ["show", { goal: "g00" }],
  ["brief", { goal: "g01" }],
];

/** Change times count whole seconds, so each edit in place is made to seem a second later than the last. */
const swaps = new Map();

/** Files seem to have changed long enough ago for the index to trust them, which spares the test from waiting. */
const agedDisk = {
  ...realDisk,
  stat(path) {
    const info = realDisk.stat(path);
    return info
      && { ...info, ctime: new Date(info.ctime.getTime() - 600_000 + 1000 * (swaps.get(path) ?? 0)) };
  },
};
const withoutIndex = {
  ...realDisk,
  stat: (path) => realDisk.stat(path) && { ...realDisk.stat(path), ctime: null },
};

const unwritable = () => ({
  ...agedDisk,
  create() {
    throw new Deno.errors.PermissionDenied("Permission denied (os error 13)");
  },
});

async function answers(box, disk) {
  const found = [];
  for (const [name, input] of READS) {
    found.push(await callCommand(box, name, input, { disk }).catch((error) => error.message));
  }
  return JSON.parse(JSON.stringify(found));
}

async function fill(box) {
  box.write("review.yaml", "decision: refine");
  for (let n = 0; n < GOALS; n++) {
    await callCommand(box, "init", { title: "Title A", goalId: id(n), scope: "project" });
  }
  for (let n = 1; n <= 20; n++) {
    const closing = { closeAttempt: true, reviewFile: "review.yaml", expectedResourceVersion: String(n) };
    await callCommand(box, "checkpoint", { goal: "g00", attemptId: `a${n}`, ...closing });
  }
  await box.commit();
}

/** Rewrites a file in place, keeping its size and modification time. */
function swap(box, file, from, to) {
  if (!box.exists(file)) return;
  const { atime, mtime } = fs.statSync(box.path(file));
  box.write(file, box.read(file).replace(from, to));
  swaps.set(box.path(file), (swaps.get(box.path(file)) ?? 0) + 1);
  fs.utimesSync(box.path(file), atime, mtime);
}

const CHANGES = {
  retitle: (box, n) =>
    swap(box, `goals/${id(n)}/goal.yaml`, /Title (.)/, (_, letter) => `Title ${letter === "A" ? "B" : "A"}`),
  breakGoal: (box, n) => swap(box, `goals/${id(n)}/goal.yaml`, "kind: Goal", "kind: Gaol"),
  tamper: (box, n) => swap(box, `goals/g00/attempts/a${n + 1}/plan.md`, "Plan", "Plot"),
  stray: (box, n) => box.write(`goals/g00/attempts/a${n + 1}/evidence/stray.md`, ""),
  pend: (box, n) => box.write(`goals/${id(n)}/.goal-publication.yaml`, ""),
  remove: (box, n) => fs.rmSync(box.path(`goals/${id(n)}`), { recursive: true, force: true }),
  note: (box, n) => callCommand(box, "note", { goal: id(n), message: "x" }).catch(() => {}),
  abandon: (box, n) => callCommand(box, "abandon", { goal: id(n), reason: "x" }).catch(() => {}),
  add: (box, n) =>
    callCommand(box, "init", { title: "New", goalId: `new${n}`, scope: "project" }).catch(() => {}),
  checkout: (box) => box.sh("git checkout -q . && git clean -qfdx goals"),
  adopt: (box, n) => callCommand(box, "edit", { goal: id(n), parent: "g01" }).catch(() => {}),
  require: (box, n) => callCommand(box, "edit", { goal: "g01", dependsOn: [id(n)] }).catch(() => {}),
  dropIndex: (box) => fs.rmSync(box.path(".git/goal/index"), { recursive: true, force: true }),
  corruptIndex(box) {
    if (!box.exists(".git/goal/index")) return;
    for (const name of fs.readdirSync(box.path(".git/goal/index"))) {
      swap(box, `.git/goal/index/${name}`, /.{9}$/s, () => "\0".repeat(9));
    }
  },
};

sandboxTest(
  "answers are equal with and without the index, across edits, checkouts and deletions",
  async (box) => {
    await fill(box);
    const changes = fc.sample(
      fc.tuple(fc.constantFrom(...Object.keys(CHANGES), "checkout"), fc.nat(GOALS - 1)),
      { seed: 7, numRuns: 24, unbiased: true },
    );
    for (const [name, n] of changes) {
      await answers(box, agedDisk);
      // Aged times would hide a change made in the very tick in which the index was written.
      await new Promise((done) => setTimeout(done, 12));
      await CHANGES[name](box, n);
      const expected = await answers(box, withoutIndex);
      for (const disk of [unwritable(), agedDisk]) {
        assert.deepEqual(await answers(box, disk), expected, `after ${name} ${n}`);
      }
    }
  },
);

sandboxTest(
  "a warm index spares reading, fresh files are not trusted, and validate never uses it",
  async (box) => {
    await fill(box);
    const readsOf = async (name, disk, input = {}) => {
      let count = 0;
      await callCommand(
        box,
        name,
        input,
        {
          disk: {
            ...disk,
            read: (path, limit) => (count += path.endsWith("/goal.yaml"), disk.read(path, limit)),
          },
        },
      );
      return count;
    };
    const justChanged = {
      ...realDisk,
      stat: (path) => realDisk.stat(path) && { ...realDisk.stat(path), ctime: new Date() },
    };
    assert.deepEqual(
      [await readsOf("list", justChanged), await readsOf("list", justChanged)],
      // The page that is shown is read in full too.
      [2 * GOALS, 2 * GOALS],
    );
    assert.deepEqual([await readsOf("graph", agedDisk), await readsOf("graph", agedDisk)], [GOALS, 0]);
    const goal = { goal: "g00" };
    await readsOf("show", agedDisk, goal);
    assert.equal(await readsOf("show", agedDisk, goal), 0);
    assert.deepEqual(
      [await readsOf("validate", agedDisk), await readsOf("validate", agedDisk, goal)],
      [GOALS, 1],
    );
    assert.equal(await box.sh("git status --porcelain"), "");
  },
);

sandboxTest("a record from the index is given up as soon as any one of its files changes", async (box) => {
  await fill(box);
  await callCommand(box, "note", { goal: "g00", message: "x" });
  const show = (disk) => callCommand(box, "show", { goal: "g00" }, { disk }).catch((error) => error.message);
  const files = Object.keys(box.snapshot("goals/g00")).filter((file) =>
    !/^README|^attempts\/a([3-9]|\d\d)\//.test(file)
  );
  assert.ok(files.length >= 12);
  for (const file of files) {
    const [path, sound] = [`goals/g00/${file}`, await show(agedDisk)];
    const text = box.read(path);
    assert.equal(sound.kind, "GoalView");
    swap(box, path, /^./s, "[");
    const expected = await show(withoutIndex);
    assert.notDeepEqual(expected, sound, file);
    assert.deepEqual(await show(agedDisk), expected, file);
    swap(box, path, /^.*$/s, () => text);
  }
});

sandboxTest(
  "a large backlog gives a bounded list and names each broken record",
  async (box) => {
    await box.init("seed");
    const files = box.snapshot("goals/seed");
    box.remove("goals/seed");
    for (let n = 1000; n < 2000; n++) {
      for (const [name, text] of Object.entries(files)) {
        box.write(`goals/g${n}/${name}`, text.replaceAll("seed", `g${n}`));
      }
    }
    const { goals, total, truncated } = await box.ok("list --offset 10");
    assert.deepEqual([goals.length, goals[0].goalID, total, truncated], [20, "g1010", 1000, true]);
    assert.match(await box.ok("list --text"), /Showing 20 of 1000 goals. For the next, add --offset 20/);
    assert.deepEqual(
      (await box.ok("graph")).nodes.map((node) => node.title),
      Array.from({ length: 1000 }, (_, n) => `Goal g${1000 + n}`),
    );
    for (let n = 1000; n < 2000; n += 10) box.remove(`goals/g${n}/criteria.yaml`);
    assert.equal((await box.refused("validate", "invalid-record")).message.split("\n").length, 100);
  },
);

sandboxTest(
  "after a warm index, a pull and an edit that keeps size and time are seen, and survive a write",
  async (box) => {
    await fill(box);
    await box.sh(
      "git clone -q . ../other; cd ../other; goal init --scope project --title T --goal-id pulled; git add -A; git commit -qm goal",
    );
    await until(async () => (await box.ok("list"), box.exists(".git/goal/index")));
    await box.sh("git pull -q ../other main");
    swap(box, "goals/g01/goal.yaml", "Title A", "Title B");
    await box.ok("note g02 --message x");
    const { goals } = await box.ok("list --limit 100");
    assert.deepEqual(
      [goals[1].title, goals[2].resourceVersion, goals.at(-1).goalID],
      ["Title B", "2", "pulled"],
    );
  },
);

sandboxTest(
  "in a very large root, show looks only at linked goals, and still sees each new part",
  async (box) => {
    for (const goalId of ["parent", "a", "b", "c"]) {
      await callCommand(box, "init", { title: "T", goalId, scope: "project" });
    }
    await box.commit();
    await box.sh(
      "git checkout -qb other; goal edit b --parent parent; git commit -qam link; git checkout -q main",
    );
    // Goals that exist only as this disk shows them, and that are all read as a copy of `c`.
    const many = Array.from({ length: 4100 }, (_, n) => ({ name: `many-${n}`, isDirectory: true }));
    const real = (path) => path.replace(/many-\d+/, "c");
    let looks = 0;
    const disk = {
      ...realDisk,
      list: (path) => [...realDisk.list(real(path)), ...path === box.path("goals") ? many : []],
      read: (path, limit) => {
        const [bytes, name] = [realDisk.read(real(path), limit), /many-\d+/.exec(path)];
        return name ? Buffer.from(String(Buffer.from(bytes)).replace("name: c\n", `name: ${name}\n`)) : bytes;
      },
      stat(path) {
        looks += path.includes("many-");
        const info = realDisk.stat(real(path));
        // The root's times are as exact as they are after waiting, and the others' stand still.
        return path.includes("many-")
          ? { ...info, ...frozen }
          : info && { ...info, ctime: new Date(info.mtime - 600_000) };
      },
    };
    const frozen = { ino: 1, size: 1, ctime: new Date(1000), mtime: new Date(1000) };
    const parts = async () =>
      (await callCommand(box, "show", { goal: "parent" }, { disk })).parts?.map((it) => it.goalID);
    assert.equal(await parts(), undefined);
    looks = 0;
    assert.deepEqual([await parts(), looks], [undefined, 0]);
    await box.sh("git merge -q other");
    assert.deepEqual(await parts(), ["b"]);
    await callCommand(box, "edit", { goal: "a", parent: "parent" }, { disk });
    assert.deepEqual(await parts(), ["a", "b"]);
    await callCommand(box, "abandon", { goal: "a", reason: "x" }, { disk });
    await callCommand(box, "init", { title: "T", goalId: "private", parent: "parent", dependsOn: ["c"] });
    await parts();
    looks = 0;
    const shown = await callCommand(box, "show", { goal: "parent" }, { disk });
    assert.deepEqual(shown.parts.map((it) => it.state), ["abandoned", "ready", "waiting"]);
    assert.equal(looks, 0);
  },
);
