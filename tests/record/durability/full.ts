// Everything at full size: `deno task durability [PART]...`.
import assert from "node:assert/strict";
import { Sandbox } from "../../support/sandbox.ts";
import { GO_WRITES, goRecoveries } from "./support/go-writer.ts";
import { WORKLOADS } from "./support/growth.ts";
import { checkHabits } from "./support/habits.ts";
import { killWriters } from "./support/kills.ts";
import { LIMIT_CASES } from "./support/limits.ts";
import { measure } from "./support/measure.ts";
import { checkModel } from "./support/model.ts";
import { raceWriters } from "./support/races.ts";
import { runRounds, serverMemory } from "./support/rounds.ts";
import { SCENARIOS, withTrial } from "./support/scenarios.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
/** Picks scenarios by name. */
const ONLY = new RegExp(Deno.env.get("ONLY") ?? "");
const MOST_SECONDS = 2;
const MOST_MEGABYTES = 300;
/** Ten times, and a fifth more for the noise of single runs. */
const MOST_GROWTH = 12;

/** Prints what `body` gives for a fresh workspace. A failure does not stop the other rows. */
async function row(name, body, { git = false } = {}) {
  const box = new Sandbox();
  try {
    if (git) await box.sh("git init -q -b main");
    const figures = await body(box);
    print(name, figures);
    return figures;
  } catch (error) {
    console.log(`FAILED ${name}: ${error.message}\n${(error.cause ?? error).stack}`);
    Deno.exitCode = 1;
    return {};
  } finally {
    Deno.removeSync(box.base, { recursive: true });
  }
}

function print(name, figures) {
  console.log(`${name}: ${Object.entries(figures).map(([key, value]) => `${key} ${value}`).join(", ")}`);
}

function add(total, counts) {
  for (const [key, count] of Object.entries(counts)) total[key] = (total[key] ?? 0) + count;
  return total;
}

async function exploreAll(trials) {
  const total = {};
  for await (const trial of trials) add(total, { starts: 1, ...await trial.explore() });
  return total;
}

async function table(title, scenarios, use) {
  const total = {};
  for (const [name, scenario] of scenarios.filter(([name]) => ONLY.test(name))) {
    add(total, await row(`  ${name}`, (box) => withTrial(box, scenario, use)));
  }
  print(title, total);
}

const highest = (runs, key) => Math.max(0, ...runs.map((run) => run[key]));
const cost = ({ cpu, megabytes }) => `${cpu.toFixed(2)} s ${Math.round(megabytes)} MB`;

const PARTS = {
  async crashes() {
    const scenarios = Object.entries(SCENARIOS);
    await table("commands", scenarios, (trial) => trial.explore());
    await table(
      "recover",
      scenarios.filter(([, { recover }]) => recover),
      (trial) => exploreAll(trial.recoveries()),
    );
    await table("recover, Go layout", Object.entries(GO_WRITES), (trial) => exploreAll(goRecoveries(trial)));
  },
  syncs: () =>
    table("syncs left out", Object.entries(SCENARIOS).filter(([, { heavy }]) => !heavy), async (trial) => {
      const verdicts = await trial.withoutEachSync();
      const noticed = verdicts.filter((verdict) => verdict.noticed).length;
      assert.ok(noticed > 0, "the checks pass without any one sync");
      return { syncs: verdicts.length, noticed };
    }),
  kills: () => row("kills", (box) => killWriters(box, 1000, SEED), { git: true }),
  races: () => row("races", (box) => raceWriters(box, 25), { git: true }),
  model: () => row("model", (box) => checkModel(box, 500, SEED)),
  habits: () => row("habits", () => checkHabits(300, SEED)),
  rounds: () => row("rounds", (box) => runRounds(box, 1000), { git: true }),
  memory: () => row("memory", (box) => serverMemory(box, 6000), { git: true }),
  async limits() {
    for (const [name, { check }] of Object.entries(LIMIT_CASES)) {
      await row(name, async (box) => {
        const runs = measure(box);
        await check(box);
        const refusals = runs.filter(({ refused }) => refused);
        for (const run of refusals) {
          assert.ok(
            run.seconds <= MOST_SECONDS && run.megabytes <= MOST_MEGABYTES,
            JSON.stringify(run).slice(0, 500),
          );
        }
        return {
          refusals: refusals.length,
          seconds: highest(refusals, "seconds"),
          MB: Math.round(highest(refusals, "megabytes")),
          "slowest command": highest(runs, "seconds"),
        };
      }, { git: true });
    }
  },
  async growth() {
    for (const { usual, unit, prepare } of WORKLOADS) {
      const costs = [];
      for (const size of [usual, 10 * usual]) {
        await row(`${size} ${unit}`, async (box) => {
          const args = await prepare(box, size);
          const runs = measure(box);
          await box.ok(args);
          costs.push(runs[0]);
          for (const key of ["cpu", "megabytes"]) {
            assert.ok(runs[0][key] <= MOST_GROWTH * costs[0][key], costs.map(cost).join(" to "));
          }
          return { [args.split(" --")[0]]: cost(runs[0]) };
        }, { git: true });
      }
    }
  },
  patience: () =>
    row("a lock that is never released", async (box) => {
      await box.init("g");
      using holder = Deno.openSync(box.path("goals/g"));
      holder.lockSync(true);
      const started = performance.now();
      await box.refused("note g --message late", "lock-timeout", /goals\/g.*30 seconds/);
      return { "given up after seconds": Math.round((performance.now() - started) / 1000) };
    }),
};

for (const part of Deno.args.length > 0 ? Deno.args : Object.keys(PARTS)) {
  assert.ok(part in PARTS, `The parts are: ${Object.keys(PARTS).join(", ")}`);
  console.log(`\n# ${part}`);
  await PARTS[part]();
}
