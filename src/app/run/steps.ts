// The steps that involve no agent.
import type { LedgerItem } from "../../../gen/types.ts";
import { oneLine, plural } from "../../model/base/text.ts";
import { roundFailure } from "../../model/gate/obstacles.ts";
import { itemStatuses } from "../../model/ledger/observations.ts";
import { passCount } from "../../model/ledger/round-file.ts";
import { termsOf } from "../../model/ledger/terms.ts";
import type { Stall } from "../../model/loop/next-step.ts";
import { completeChecks } from "../../model/loop/transitions.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import { passGate } from "../finish.ts";
import { checkItems } from "../verify.ts";
import type { Runner } from "./runner.ts";

export async function approve(
  runner: Runner,
  record: GoalRecord,
  items: readonly LedgerItem[],
): Promise<Stall | undefined> {
  const { ws, options, confirmed } = runner;
  const approved = [...confirmed.value?.approved ?? []];
  runner.announce(`${plural(items.length, "new check")}, to run with your rights:`);
  let waiting = 0;
  for (const { id, item, verify } of items) {
    ws.system.say(`  • ${oneLine(item)}\n${verify.replace(/^/gm, "    $ ")}`);
    if (options.yes || (waiting === 0 && await ws.system.confirm("    Allow this check?"))) approved.push(id);
    else waiting++;
  }
  confirmed.update({ terms: termsOf(record), approved });
  return waiting > 0
    ? { reason: "ApprovalNeeded", message: `${plural(waiting, "check")} must be confirmed first` }
    : undefined;
}

export async function check(runner: Runner, began: GoalRecord): Promise<undefined> {
  const before = runner.statuses(began);
  const { round, rounds } = await checkItems(runner.goal, began, runner.options);
  runner.save(began, completeChecks(runner.state(began), round, itemStatuses(began, rounds)));
  runner.checked = true;

  const passed = passCount(round.checks);
  runner.announce(
    round.changedPaths.length > 0
      ? roundFailure(round)!.message
      : `${passed} of ${round.checks.length} proven`,
  );
  round.checks.forEach(({ item, result }, index) => {
    const { latest } = before[index];
    if (latest?.result !== result) {
      runner.ws.system.say(`  ${result === "pass" ? "✓" : "✗"} ${oneLine(item)}`);
    }
  });
}

export async function finish(runner: Runner, began: GoalRecord): Promise<undefined> {
  const { goal, options } = runner;
  runner.announce("Running every check once more, to finish");
  const checked = await checkItems(goal, began, options);
  const assertions = { pass: [], evidence: [], alreadyMet: false };
  const { record, result: refusal } = await passGate(goal, {
    began,
    checked,
    assertions,
    onlyIfActive: true,
  });
  runner.finished = record.goal.status.outcome === "achieved";
  if (runner.finished) runner.save(record, { phase: "Converged", steps: runner.state(record).steps });
  // The reconciler sees any other refusal in the record, and acts on it.
  if (refusal?.code === "prerequisites-unmet") throw refusal;
}
