import { contract } from "../../../gen/commands/audit.ts";
import type { Audit } from "../../../gen/types.ts";
import { auditBranch } from "../../review/audit.ts";
import { auditMarkdown } from "../../review/views/audit.ts";
import { GoalError } from "../../system/errors.ts";
import { listSome, sortedSet } from "../../system/text.ts";
import { defineCommand } from "./command.ts";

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

export default defineCommand({
  summary: "Judge a branch for CI, trusting nothing that its records say",
  details:
    "It checks each goal's history against the merge base, and takes each goal that the branch achieves through the whole gate again. "
    + "It prints Markdown for the pull request, and adds it to GITHUB_STEP_SUMMARY. It exits 1 for a broken record, a failed gate or a caveat that nobody approved.",
  input: contract,
  outputs: ["outputs/audit"],
  argument: "base",
  csv: ["allow"],
  effect: "exec",
  examples: ["origin/main", "origin/main --allow asserted", "origin/main --no-run --json"],
  run: (input, context) => auditBranch(context, input),
  document: auditMarkdown,
  failure: auditFailure,
});
