import type { GoalSummary } from "../model/backlog/summary.ts";
import { fenced, oneLine } from "../model/base/text.ts";
import { objectiveOf } from "../model/record/objective.ts";
import type { GoalRecord } from "../model/record/record.ts";
import { section } from "./markdown.ts";
import { criteriaSection } from "./prompts.ts";

const EXAMPLE = {
  goals: [
    { id: "csv-writer", title: "...", objective: "...", items: [{ item: "...", verify: "..." }] },
    { id: "export-button", title: "...", objective: "...", dependsOn: ["csv-writer"] },
  ],
};

/** What `goal plan --split` asks a planner. */
export function splitPrompt(
  record: GoalRecord,
  parts: readonly GoalSummary[],
  rejection: string | undefined,
): string {
  return [
    `Divide this goal into parts. Read the project, but change nothing in it.\n\n# ${
      oneLine(record.goal.spec.title)
    }\n`,
    section("Objective", [objectiveOf(record)]),
    criteriaSection(record),
    section(
      "Parts that it has already, which stay",
      parts.map(({ id, title }) => `- ${id}: ${oneLine(title)}`),
    ),
    section("Your answer", [
      `Print one JSON object with the new parts, in this form:\n\n${fenced(JSON.stringify(EXAMPLE), "json")}`,
      "- Together the parts must cover the whole objective and every criterion.",
      "- Each part goes to an agent that sees only that part, so its `objective` must stand alone.",
      "- An `id` is lower-case letters, digits and hyphens, and must differ from that of every other goal in the project.",
      "- Parts run side by side. Give `dependsOn` only where one needs the result of another.",
      "- An `item` is one thing that must become true. Its `verify` is a POSIX shell command, run from the project's root,",
      "  that fails now and exits 0 only when the work is real. It must not change the project's files or need a person.",
      "- Leave out `items` where the checks cannot be known yet. That part is then planned when its turn comes.",
    ]),
    section("Your last answer was refused", [rejection && fenced(rejection)]),
  ].join("");
}
