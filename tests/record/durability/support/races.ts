// Sixteen real writers at once, each reaching the goals in its own way, while readers look on.
import assert from "node:assert/strict";
import { must } from "./in-process.ts";

const WRITERS = Array.from({ length: 16 }, (_, index) => index);

class Race {
  counts = { writes: 0, acknowledged: 0, reads: 0 };
  /** The versions of the shared goal that writers were told they made, and the text that each added. */
  versions = [];
  marks = [];
  over = false;

  constructor(box) {
    this.box = box;
    for (const name of ["run-a", "run-b"]) Deno.mkdirSync(`${box.base}/${name}`, { mode: 0o700 });
    Deno.symlinkSync(box.root, `${box.base}/linked`);
    Deno.symlinkSync("goals", box.path("alias"));
  }

  /** Runs one command for each writer. Gives its JSON, or the code that refused it. */
  together(argsOf) {
    const { base } = this.box;
    const runtimes = [undefined, `${base}/run-a`, `${base}/run-b`, `${base}/missing`];
    return Promise.all(WRITERS.map(async (writer) => {
      const runtime = runtimes[writer % 4];
      const root = writer % 3 === 0 ? `--workspace-root ${base}/linked` : "";
      const shared = writer % 5 < 2 ? "--goal-dir alias/shared" : "shared";
      const { code, json, stderr } = await this.box.run(`${argsOf(writer, shared)} ${root} --json`, {
        env: runtime ? { XDG_RUNTIME_DIR: runtime } : {},
      });
      this.counts.writes++;
      if (code === 0) this.counts.acknowledged++;
      return code === 0 ? json : JSON.parse(stderr).code;
    }));
  }

  /** Exactly one of `results` must have won, and the others been refused as `code`. */
  winner(results, code) {
    assert.deepEqual(results.filter((result) => !result.goalID), Array(results.length - 1).fill(code));
    return results.findIndex((result) => result.goalID);
  }

  keep(result, mark) {
    assert.ok(result.goalID, result);
    this.versions.push(Number(result.resourceVersion));
    this.marks.push(mark);
  }

  async append(round) {
    const mark = (writer) => `mark-${round}-${writer}-end`;
    const results = await this.together((writer, goal) =>
      writer < 8
        ? `note ${goal} --message ${mark(writer)}`
        : `ledger add ${goal} --item ${mark(writer)} --verify true`
    );
    results.forEach((result, writer) => this.keep(result, mark(writer)));
  }

  async compareAndSwap(round) {
    const mark = (writer) => `mark-plan-${round}-${writer}-end`;
    const version = this.versions.length + 1;
    const results = await this.together((writer, goal) =>
      `checkpoint ${goal} --expected-resource-version ${version} --plan-only --plan-id p${round}-${writer} --plan-strategy ${
        mark(writer)
      }`
    );
    const winner = this.winner(results, "stale-resource-version");
    this.keep(results[winner], mark(winner));
  }

  /** Eight pairs of goals each try to depend on the other. Half of the pairs lie across the two default roots. */
  async link(round) {
    const id = (writer) => `link-${round}-${writer}`;
    for (const writer of WRITERS) {
      await must(
        this.box,
        `init --title L --goal-id ${id(writer)} --scope ${writer % 4 ? "project" : "workspace"}`,
      );
    }
    const results = await this.together((writer) =>
      `set-relationships ${id(writer)} --expected-resource-version 1 --depends-on ${id(writer ^ 1)}`
    );
    for (let pair = 0; pair < 16; pair += 2) this.winner(results.slice(pair, pair + 2), "cycle");
  }

  async create(round) {
    const scope = (writer) => writer % 2 ? "project" : "workspace";
    this.winner(
      await this.together((writer) => `init --title N --goal-id new-${round} --scope ${scope(writer)}`),
      "already-exists",
    );
  }

  /** A torn read would fail validation, or show a version go back. */
  async read(goal) {
    for (let last = 0; !this.over; this.counts.reads += 4) {
      const version = Number((await goal("show shared")).goal.metadata.resourceVersion);
      assert.ok(version >= last);
      last = version;
      assert.equal((await goal("doctor shared")).publicationState, "stable");
      assert.equal((await goal("list")).problems, undefined);
      assert.notEqual((await goal("graph")).state, "Invalid");
      await new Promise((done) => setTimeout(done, 20));
    }
  }

  async write(rounds) {
    try {
      for (let round = 0; round < rounds; round++) {
        for (const contest of [this.append, this.compareAndSwap, this.link, this.create]) {
          await contest.call(this, round);
        }
      }
    } finally {
      this.over = true;
    }
  }
}

export async function raceWriters(box, rounds) {
  await box.init("shared", { checks: ["true"] });
  const race = new Race(box);
  const readers = [(args) => box.ok(args), (args) => box.ok(args), (args) => must(box, args)];
  const results = await Promise.allSettled([race.write(rounds), ...readers.map((goal) => race.read(goal))]);
  for (const { reason } of results) if (reason) throw reason;

  assert.deepEqual(race.versions.toSorted((a, b) => a - b), race.versions.map((_, index) => index + 2));
  const text = Object.values(box.snapshot("goals/shared")).join();
  assert.deepEqual(new Set(text.match(/mark-[\w-]+?-end/g)), new Set(race.marks));
  await box.ok("validate");
  return race.counts;
}
