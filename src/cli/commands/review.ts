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
  const kinds = sortedSet(blocking.map(({ kind }) => kind));
  return new GoalError(
    "audit-failed",
    `The audit failed: ${
      listSome(sortedSet(blocking.map(({ goalID, kind }) => `${kind} in ${JSON.stringify(goalID)}`)))
    }`,
    blocking.every(({ caveat }) => caveat)
      ? `Remove the cause, have a person approve the recorded caveats with \`goal approve\`, or add --allow ${
        kinds.join(",")
      }`
      : "Correct what the summary lists as failing, and commit that",
  );
}

export const auditCommand = defineCommand({
  summary: "Judge a branch for CI, trusting nothing that its records say",
  details:
    "It checks each goal's history against the merge base, and takes each goal that the branch achieves through the whole gate again. "
    + "It prints Markdown for the pull request, and adds it to GITHUB_STEP_SUMMARY. It exits 1 for a broken record, a failed gate or a caveat that nobody approved.",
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
