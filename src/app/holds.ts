// What keeps a goal from being finished, whatever its checks say.
import { byID } from "../model/backlog/graph.ts";
import { summarize } from "../model/backlog/summary.ts";
import { GoalError } from "../model/base/errors.ts";
import type { GoalRecord } from "../model/record/record.ts";
import type { OpenGoal } from "./context.ts";

/** The refusals for unmet prerequisites. Those are validated in full, and no index is trusted. */
export async function holdsOn({ goals }: OpenGoal, record: GoalRecord): Promise<GoalError[]> {
  const needs = summarize(record.goal).needs ?? [];
  const found = byID(
    needs.length > 0 ? (await goals.list({ only: needs, checked: true, thorough: true })).goals : [],
  );
  const unmet = needs.filter((name) => found.get(name)?.outcome !== "achieved");
  if (unmet.length === 0) return [];
  return [new GoalError(
    "prerequisites-unmet",
    unmet.map((name) => `The prerequisite "${name}" is ${found.get(name)?.outcome ?? "missing or broken"}`)
      .join("\n"),
    "Achieve it first. `goal graph` shows what waits on what",
  )];
}
