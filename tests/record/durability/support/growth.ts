// Workloads whose cost is compared at a usual size and at ten times that. Each gives the command to measure.
import { makeAttempts, makeGoals, text, writeItems } from "./limits.ts";

const goals = (args) => ({
  usual: 1000,
  unit: "goals",
  prepare: (box, size) => makeGoals(box, size).then(() => args),
});
const attempts = (args) => ({
  usual: 100,
  unit: "attempts",
  prepare: (box, size) => makeAttempts(box, size).then(() => args),
});

const items = (args, ...before) => ({
  usual: 100,
  unit: "items",
  async prepare(box, size) {
    writeItems(box, size);
    await box.init("g");
    for (const line of before) await box.ok(line);
    return args;
  },
});

const ADD = "ledger add g --file ../items.json";

export const WORKLOADS = [
  goals("list"),
  goals("validate"),
  goals("set-relationships original --expected-resource-version 1 --depends-on copy-0"),
  attempts("note g --message more"),
  attempts("validate"),
  items(ADD),
  items("verify g", ADD),
  {
    usual: 1,
    unit: "MiB of evidence",
    async prepare(box, size) {
      await box.init("g");
      box.write("../log.md", text(size * 1024 * 1024));
      return "checkpoint g --expected-resource-version 1 --evidence ../log.md";
    },
  },
];
