// Stops one command at every file operation, in every way, and checks what is left.
import assert from "node:assert/strict";
import { until } from "../../../support/sandbox.ts";
import { FAULTS, FaultyDisk } from "./faulty-disk.ts";
import { call, must, settle } from "./in-process.ts";
import { afterDeath, afterPowerCut } from "./power-cut.ts";
import { filesOf, goalsOf, isKept, isObservation, layTree, listing, readTree, recordsOf } from "./tree.ts";

/** Later than any set-up. */
const TICK = 50_000_000;
const INTENT = "/.goal-publication.yaml";

export const isPending = (tree) => [...tree.keys()].some((path) => path.endsWith(INTENT));
const prefixes = (list) => Array.from({ length: list.length + 1 }, (_, length) => list.slice(0, length));
const textOf = (bytes) => new TextDecoder().decode(bytes);
const describe = (step) => step ? `${step.kind} ${step.path}` : "the start";

/** Rounds record how long each check took, so the stopwatch stands still while a command is traced. */
async function withoutStopwatch(action) {
  performance.now = () => 0;
  try {
    return await action();
  } finally {
    delete performance.now;
  }
}

async function labelled(label, check) {
  try {
    await check();
  } catch (error) {
    throw new Error(`${label}: ${error.message}`, { cause: error });
  }
}

/** The message shows how `records` differ from the last that is allowed, which is the new. */
function assertOneOf(allowed, records) {
  if (!allowed.includes(records)) assert.deepEqual(records.split("\n"), allowed.at(-1).split("\n"));
}

export class Trial {
  /** The records that each tree settles to, once it has been checked. */
  outcomes = new Map();
  repeated = new Set();

  /**
   * `base` is durable, and `history` is what a dead process did to it since. `allowed` lists records that may be
   * found besides this command's own. `severalCommits` allows the record after each commit. A command that `mends`
   * is not atomic, and is completed by running it again. `precious` texts must always be left somewhere.
   */
  static async of(box, { args, base = readTree(box.base), history = [], allowed = [], ...options }) {
    const trial = Object.assign(new Trial(), { box, args, base, history, ...options });
    [trial.start] = afterDeath(base, history);
    const between = [];
    const onChange = ({ kind, path }) => {
      const commits = kind === "remove"
        ? path.endsWith(INTENT)
        : kind === "rename" && path.includes("/.goal-create-");
      if (options.severalCommits && commits) {
        between.push(recordsOf(readTree(box.base)));
      }
    };
    const { failure, disk } = await trial.run(trial.start, { onChange });
    assert.ok(!failure, failure?.message);
    Object.assign(trial, { operations: disk.operations, changes: disk.changes, end: readTree(box.base) });
    assert.notEqual(listing(trial.end), listing(trial.start), "the command changed nothing");
    trial.old = isPending(trial.start) ? undefined : trial.recordsOf(await trial.settle(trial.start));
    trial.new = trial.recordsOf(await trial.settle(trial.end));
    if (allowed.length > 0) {
      assertOneOf(allowed, trial.new);
    }
    trial.allowed = [trial.old, ...allowed, ...between, trial.new];
    return trial;
  }

  /** Mending twice may count one more version than mending once. */
  recordsOf(tree) {
    return this.mends ? recordsOf(tree).replace(/(\/goal\.yaml|\/README\.md) .*/g, "$1") : recordsOf(tree);
  }

  async run(tree, faults, tick = TICK) {
    if (tree) layTree(this.box.base, tree);
    const disk = new FaultyDisk(this.box.base, faults);
    const { failure } = await withoutStopwatch(() =>
      call(this.box, this.args, { disk, tick, sandboxed: this.sandboxed })
    );
    // A wait that was given up lets go of its lock a moment later.
    await until(() => disk.openFiles.size === 0, "the locks to be released");
    return { failure, disk };
  }

  /** Does what a user would do next, outside any sandbox, and gives the tree that results. */
  async settle(tree) {
    const { box } = this;
    if (tree) layTree(box.base, tree);
    if (this.mends) {
      const { failure } = await call(box, this.args, { tick: TICK });
      assert.ok(!failure || failure.code === "nothing-to-recover", failure?.message);
    }
    // Any command folds `.goal/` into the home.
    await must(box, "list", { tick: TICK });
    assert.ok(!box.exists(".git") || !box.exists(".goal"), ".goal/ was not folded");
    for (const dir of goalsOf(readTree(box.base))) await settle(box, dir);
    return readTree(box.base);
  }

  /** Once settled, the records must be exactly the old or the new, and each observation whole. Gives the records. */
  async settled(tree) {
    const key = listing(tree);
    if (this.outcomes.has(key)) return this.outcomes.get(key);
    const after = await this.settle(tree);
    const records = this.recordsOf(after);
    assertOneOf(this.allowed, records);
    const kept = [...after].filter(([path, bytes]) => isKept(path, bytes));
    for (const [path, bytes] of kept) {
      if (isObservation(path) && path.endsWith(".json")) JSON.parse(textOf(bytes));
    }
    for (const text of this.precious ?? []) {
      assert.ok(kept.some(([, bytes]) => textOf(bytes).includes(text)), `"${text}" was lost`);
    }
    if (this.old !== undefined && (records !== this.new || this.observes)) await this.repeat(after);
    this.outcomes.set(key, records);
    return records;
  }

  /** Whatever was left lying about, trying again must work, and must sweep the goals that it writes. */
  async repeat(tree) {
    const key = listing(tree, (path) => !/\/\.goal-[^/]*\//.test(path)).replace(
      /\.goal-\w+-\w+ .*/g,
      "leftover",
    );
    if (this.repeated.has(key)) return;
    const { failure } = await this.run(undefined, {}, this.resumes ? TICK + 1 : TICK);
    assert.ok(!failure, `trying again failed: ${failure?.message}`);
    const after = this.sandboxed ? await this.settle() : readTree(this.box.base);
    if (this.resumes) await this.resumes(this.box);
    else assert.equal(recordsOf(after), this.new);
    assert.equal(
      listing(after, (path) => /goals\/[^./][^/]*\/\.goal-|\.goal-create/.test(path) && !this.severalCommits),
      "",
    );
    this.repeated.add(key);
  }

  /** The distinct trees that `crash` can leave at any point, each with the first point that does. */
  states(crash, changes = this.changes) {
    const found = new Map();
    for (const done of prefixes(changes)) {
      for (const tree of crash(this.base, [...this.history, ...done])) {
        const key = listing(tree);
        if (!found.has(key)) found.set(key, { tree, label: `${crash.name} at ${describe(done.at(-1))}` });
      }
    }
    return [...found.values()];
  }

  async crashes(crash, choose, changes) {
    const states = choose(this.states(crash, changes));
    for (const { tree, label } of states) await labelled(label, () => this.settled(tree));
    return states.length;
  }

  /** Once the command has answered, a power cut takes nothing, and leaves nothing to recover. */
  async acknowledged(changes = this.changes, choose = (cases) => cases) {
    const cuts = afterPowerCut(this.base, [...this.history, ...changes]);
    for (const tree of cuts) {
      const survivors = new Set(filesOf(tree).split("\n"));
      const lost = filesOf(this.end).split("\n").filter((file) => !survivors.has(file));
      assert.deepEqual(lost, [], "an acknowledged write was lost");
      assert.ok(!isPending(tree), "an acknowledged write still needs recovery");
    }
    // What was only tidied away may be back, and must do no harm.
    for (const tree of choose(cuts.filter((tree) => filesOf(tree) !== filesOf(this.end)))) {
      assert.equal(await this.settled(tree), this.new);
    }
  }

  async fail(fault, at) {
    const { failure, disk } = await this.run(this.start, { fault, at });
    const records = await this.settled(readTree(this.box.base));
    if (!failure) {
      const [worst] = afterPowerCut(this.base, [...this.history, ...disk.changes]);
      assert.equal(records, this.new, "it succeeded without writing");
      return assert.equal(await this.settled(worst), this.new, "an acknowledged write was lost");
    }
    assert.match(failure.message, /Input\/output error|No space left/);
    assert.ok(!failure.message.includes(this.box.base), failure.message);
    // Someone who is not told that the write may stand would make it twice.
    const mayStand = /publication is incomplete|was created|is superseded/.test(failure.message);
    if (!mayStand && !this.harmlessTwice && this.old !== undefined) {
      assert.equal(records, this.old, failure.message);
    }
  }

  async failures(choose) {
    const cases = choose(
      this.operations.flatMap(({ kind }, at) =>
        Object.entries(FAULTS).filter(([, fault]) => fault.hits(kind)).map(([name, fault]) => ({
          name,
          fault,
          at,
        }))
      ),
    );
    for (const { name, fault, at } of cases) {
      await labelled(`${name} at ${describe(this.operations[at])}`, () => this.fail(fault, at));
    }
    return cases.length;
  }

  /** The process dies with things unsynced, the next write is acknowledged, and only then does the power fail. */
  async deathsThenPowerCuts(choose) {
    const points = choose(prefixes(this.changes));
    for (const done of points) {
      await labelled(`a power cut after a death at ${describe(done.at(-1))}`, async () => {
        const history = [...this.history, ...done];
        const [tree] = afterDeath(this.base, history);
        layTree(this.box.base, tree);
        const disk = new FaultyDisk(this.box.base);
        const written = [];
        if (this.mends) await call(this.box, this.args, { disk });
        await must(this.box, "list", { disk });
        for (const dir of goalsOf(readTree(this.box.base))) {
          const recovered = (await settle(this.box, dir, { disk })).endsWith("-intent");
          const { failure } = await call(this.box, `pause --goal-dir ${dir} --reason later`, { disk });
          if (failure) assert.equal(failure.code, "goal-closed", failure.message);
          if (recovered || !failure) written.push(`work/${dir}/`);
        }
        const [cut] = afterPowerCut(this.base, [...history, ...disk.changes]);
        const seen = readTree(this.box.base);
        for (const dir of written) assert.equal(filesOf(cut, dir), filesOf(seen, dir));
      });
    }
    return points.length;
  }

  /** Runs every kind of check on the cases that `choose` keeps, and counts them. */
  async explore(choose = (cases) => cases) {
    await this.acknowledged(this.changes, choose);
    return {
      operations: this.operations.length,
      deaths: await this.crashes(afterDeath, choose),
      failures: await this.failures(choose),
      powerCuts: await this.crashes(afterPowerCut, choose) + await this.deathsThenPowerCuts(choose),
    };
  }

  /** A trial of `recover` for each distinct way in which this command can die with an intent in place. */
  async *recoveries(choose = (cases) => cases) {
    const pending = prefixes(this.changes).filter((done) =>
      done.at(-1)?.kind !== "sync" && isPending(afterDeath(this.base, done)[0])
    );
    for (const history of choose(pending)) {
      const { box, base, allowed } = this;
      yield await Trial.of(box, { args: "recover", base, history, allowed });
    }
  }

  /** Leaves out each sync in turn, and says for each whether the checks notice. */
  async withoutEachSync() {
    const verdicts = [];
    for (const sync of this.changes.filter(({ kind }) => kind === "sync")) {
      const changes = this.changes.filter((change) => change !== sync);
      const check = async () => {
        await this.acknowledged(changes);
        await this.crashes(afterPowerCut, (cases) => cases, changes);
      };
      verdicts.push({ path: sync.path, noticed: await check().then(() => false, () => true) });
    }
    return verdicts;
  }
}
