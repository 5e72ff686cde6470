// The gate, in the steps that a run takes it in.
import type { LedgerItem } from "../../../gen/types.ts";
import { GoalError } from "../../model/base/errors.ts";
import { finish } from "../../model/gate/finish.ts";
import { proseCriteria, provesNothing, roundFailure } from "../../model/gate/obstacles.ts";
import type { RoundResult } from "../../model/ledger/round-file.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import type { Transition } from "../../stores/store.ts";
import { momentOf } from "../../system/system.ts";
import { git } from "../../worktree/git.ts";
import type { OpenGoal } from "../context.ts";
import { holdsOn } from "../holds.ts";
import { roundsOf } from "../judge.ts";
import { checkItems, type CheckOptions } from "../verify.ts";

export function judgeGoal(
  goal: OpenGoal,
  record: GoalRecord,
  { round }: CheckOptions & { round?: RoundResult },
): Promise<{ refusal?: GoalError }> {
  const idle = provesNothing(record, roundsOf(goal, record), round!.tree);
  return Promise.resolve({
    refusal: idle ? new GoalError("nothing-proved", "Nothing changed", "Do the work") : undefined,
  });
}

export async function prepareFinish(
  goal: OpenGoal,
  request: CheckOptions & { guards?: LedgerItem[]; judgement: unknown; review?: { text: string } },
): Promise<{ refusal: GoalError } | { achieve: Transition<unknown> }> {
  const { guards = [], review } = request;
  const began = await goal.goals.read(goal.id);
  const broken = guards.length > 0
    && roundFailure((await checkItems(goal, began, { ...request, noRecord: true }, guards)).round);
  if (broken) return { refusal: broken };
  const assertions = {
    pass: review ? proseCriteria(began) : [],
    evidence: review ? [{ name: "review.md", text: `${review.text}\n` }] : [],
    alreadyMet: false,
  };
  const finishing = {
    began,
    ...await checkItems(goal, began, request),
    assertions,
    held: await holdsOn(goal, began),
  };
  const refusal = finish(began, finishing, momentOf(goal.ws.system)).result;
  return refusal ? { refusal } : { achieve: (record, moment) => finish(record, finishing, moment) };
}

export function diffSinceStart({ ws }: OpenGoal): Promise<string> {
  return git(ws.root, ["diff", "--no-ext-diff", "HEAD"], { allow: [128, 129] });
}
