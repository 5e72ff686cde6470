// Real writers, ended by SIGKILL at random moments.
import assert from "node:assert/strict";
import { GOAL } from "../../../support/sandbox.ts";
import { must, settle } from "./in-process.ts";
import { oneOf, seeded } from "./random.ts";
import { filesOf, readTree } from "./tree.ts";

const KILLS_PER_GOAL = 25;
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

/** Each write leaves `mark` somewhere in the record. */
const WRITES = [
  (id, mark) => ["note", id, "--message", mark],
  (id, mark) => ["ledger", "add", id, "--item", mark, "--verify", "true"],
  (id, mark, version, box) => {
    box.write(`../${mark}.md`, `${mark}\n`.repeat(20_000));
    const flags = ["--result-file", `../${mark}.md`, "--evidence", `../${mark}.md`];
    return ["checkpoint", id, "--expected-resource-version", String(version), ...flags];
  },
];

class Killer {
  counts = { kills: 0, acknowledged: 0, recoveries: 0 };
  /** How long a whole command and its writing took when last left alone, in milliseconds. */
  spans = { command: 100, writing: 10 };

  constructor(box, seed) {
    Object.assign(this, { box, random: seeded(seed) });
  }

  /** Most of a command's life is start-up, so three kills in four are timed from its first change to `folder`. */
  async strike(args, folder) {
    const watcher = Deno.watchFs(this.box.path(folder), { recursive: false });
    const firstChange = (async () => {
      for await (const { kind } of watcher) if (kind !== "access") return performance.now();
    })();
    const started = performance.now();
    const { child, done } = this.box.start(GOAL, args);
    const [aimed, fraction] = [this.random() < 0.75, this.random()];
    const moment = aimed
      ? firstChange.then(() => sleep(fraction * this.spans.writing))
      : sleep(fraction * this.spans.command);
    await Promise.race([moment, done]);
    try {
      child.kill("SIGKILL");
    } catch { /* It had ended. */ }
    const { code, stderr } = await done;
    const ended = performance.now();
    try {
      watcher.close();
    } catch { /* Leaving its loop has closed it. */ }
    const changed = await firstChange;
    assert.ok(code === 0 || code === 128 + 9, stderr);
    if (code === 0) this.spans = { command: ended - started, writing: ended - (changed ?? started) };
    else if (aimed && fraction > 0.8) this.spans.writing *= 1.2;
    this.counts[code === 0 ? "acknowledged" : "kills"]++;
    return code === 0;
  }

  async create(id) {
    const args = [
      "init",
      "--scope",
      "project",
      "--goal-id",
      id,
      "--title",
      id,
      "--item",
      "First",
      "--verify",
      "true",
    ];
    const acknowledged = await this.strike(args, "goals");
    if (!acknowledged && !this.box.exists(`goals/${id}`)) await must(this.box, args);
    assert.equal(await settle(this.box, `goals/${id}`), "stable");
  }

  async write(id, mark) {
    const { box } = this;
    const dir = `goals/${id}`;
    const version = () => Number(box.yaml(`${dir}/goal.yaml`).metadata.resourceVersion);
    const files = () =>
      filesOf(new Map([...readTree(box.path(dir))].map(([path, bytes]) => [`/${path}`, bytes])));
    const [before, old] = [version(), files()];
    const acknowledged = await this.strike(oneOf(this.random, WRITES)(id, mark, before, box), dir);
    if (box.exists(`${dir}/.goal-publication.yaml`)) {
      assert.ok(!acknowledged);
      this.counts.recoveries++;
      if (this.random() < 0.3) await this.strike(["recover", id], dir);
    }
    await settle(box, dir);
    if (!acknowledged && version() === before) return assert.equal(files(), old);
    assert.equal(version(), before + 1);
    return mark;
  }
}

/** Goes on until `kills` processes have died of it. A write must be whole or absent, and kept if acknowledged. */
export async function killWriters(box, kills, seed) {
  const killer = new Killer(box, seed);
  await box.init("first");
  for (let goal = 0; killer.counts.kills < kills; goal++) {
    const id = `goal-${goal}`;
    await killer.create(id);
    const kept = [];
    for (let write = 0; write < KILLS_PER_GOAL && killer.counts.kills < kills; write++) {
      kept.push(await killer.write(id, `mark-${write}-end`) ?? []);
    }
    const text = Object.entries(box.snapshot(`goals/${id}`)).filter(([name]) => name[0] !== ".").join();
    assert.deepEqual(new Set(text.match(/mark-\d+-end/g)), new Set(kept.flat()));
  }
  await box.ok("validate");
  return killer.counts;
}
