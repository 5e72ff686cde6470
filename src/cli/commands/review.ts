// Commands for whoever judges the work.
import * as inputs from "../../../gen/commands.ts";
import type { Audit } from "../../../gen/types.ts";
import { onGoal } from "../../backlog/select.ts";
import { approveGoal } from "../../review/approve.ts";
import { auditBranch } from "../../review/audit.ts";
import { writeReport } from "../../review/report.ts";
import { auditMarkdown } from "../../review/views/audit.ts";
import { GoalError } from "../../system/errors.ts";
import { listSome, plural, sortedSet } from "../../system/text.ts";
import { defineCommand } from "./command.ts";

export const approveCommand = defineCommand({
  summary: "Give a person's word on a goal's approvals and caveats",
  details:
    "It shows what is being approved, needs a terminal, refuses in an agent's shell, and records your git identity. That stops a careless agent, not a forger.",
  input: inputs.approve,
  outputs: ["outputs/approved-goal"],
  argument: "goal",
  effect: "write",
  examples: ["ship-v2"],
  run: (input, context) => onGoal(context, input, approveGoal),
  text: ({ goalID, approval }) => `Approved ${goalID} as ${approval.by}`,
});

function auditFailure({ passed, findings }: Audit): GoalError | undefined {
  if (passed) return undefined;
  const blocking = findings.filter((finding) => finding.blocking);
  const remedies = sortedSet(blocking.flatMap(({ remedy }) => remedy ?? [])).map((it) => `\`${it}\``);
  const where = blocking.map(({ goalID, kind }) => goalID ? `${kind} in ${JSON.stringify(goalID)}` : kind);
  return new GoalError(
    "audit-failed",
    `The audit failed: ${listSome(sortedSet(where))}`,
    blocking.every(({ remedy }) => remedy)
      ? `Remove the cause, or have a person accept it with ${listSome(remedies)}`
      : "Correct what the summary lists as failing, and commit that",
  );
}

export const auditCommand = defineCommand({
  summary: "Judge a branch for CI, trusting nothing that its records say",
  details:
    "It runs and replays each distinct check once from the merge base, and holds each goal's history and named tests against that. A branch with no goal is judged by the project's checks. "
    + "It prints Markdown for the pull request, and adds it to GITHUB_STEP_SUMMARY. It exits 1 for a failing check, a silenced test, a broken record or a caveat that nobody approved.",
  input: inputs.audit,
  outputs: ["outputs/audit"],
  argument: "base",
  csv: ["allow"],
  effect: "exec",
  examples: ["origin/main", "origin/main --allow asserted", "origin/main --no-run --json"],
  run: (input, context) => auditBranch(context, input),
  document: auditMarkdown,
  failure: auditFailure,
});

export const reportCommand = defineCommand({
  summary: "Write one self-contained HTML page that shows the status, the goals and their proof",
  details: "The page needs no network and no server. It runs no check. A broken record is named on the page.",
  input: inputs.report,
  outputs: ["outputs/written-file"],
  argument: "goal",
  effect: "write",
  examples: ["", "--watch", "fix-the-parser --output ../report.html"],
  run: (input, context) => writeReport(context, input),
  text: ({ path, goals }, _screen, { watch }) =>
    `Wrote a report on ${plural(goals, "goal")} to ${path}${
      watch ? ", and keeping it current until Ctrl-C" : ""
    }`,
  repeatSeconds: ({ watch }) => watch ? 2 : undefined,
});
