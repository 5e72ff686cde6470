// Commands for whoever judges the work.
import * as inputs from "../../../gen/commands.ts";
import type { Audit, GoalReview, Inbox, ReviewInput } from "../../../gen/types.ts";
import { type Context, limitedToRoot, withGoalInHints } from "../../record/context.ts";
import { approveGoal, type Approver, readInbox, replyTo, showReview } from "../../review/answer.ts";
import { auditBranch } from "../../review/audit.ts";
import { writeReport } from "../../review/report.ts";
import { findSubject, type Subject } from "../../review/review.ts";
import { approvalText, asking, replyText, reviewOnTerminal } from "../../review/terminal.ts";
import { auditMarkdown } from "../../review/views/audit.ts";
import { reviewText } from "../../review/views/review.ts";
import { inboxText } from "../../review/views/status.ts";
import { GoalError } from "../../system/errors.ts";
import { listSome, plural, sortedSet } from "../../system/text.ts";
import { defineCommand } from "./command.ts";

async function onSubject<T>(
  context: Context,
  input: Omit<ReviewInput, "probe" | "timeout">,
  action: (subject: Subject) => Promise<T>,
) {
  const subject = await findSubject(context, input);
  return withGoalInHints(subject.goal, () => action(subject));
}

const land: Approver["land"] = async ({ goal, commits, remote }, approval) => {
  const { landParked } = await import("../../agents/fleet/run.ts");
  const { phase, commit, message, hint } = await landParked(goal, goal.id, {
    commit: commits!.tip,
    approval,
    remote: remote ?? commits!.parked!.targetRemote,
  });
  if (phase !== "Converged") throw new GoalError("run-stalled", message!, hint!);
  return commit;
};

export const reviewCommand = defineCommand({
  summary: "Show a goal's work for judging, or what has landed and what needs you",
  details:
    "The question and the doubtful tests come first, then the files and the diff, in git's pager. It runs no check but for --probe. "
    + "Without a goal, on a terminal, it walks through what needs you, with a key for each answer.",
  input: inputs.review,
  outputs: ["outputs/review", "outputs/inbox"],
  argument: "goal",
  effect: "exec",
  examples: ["", "ship-v2", "ship-v2 --probe"],
  run: (input, context): Promise<GoalReview | Inbox> =>
    input.goal || input.goalDir || input.probe
      ? onSubject(context, input, async (subject) => {
        if (input.probe) await (await import("../../review/probing.ts")).probeSubject(subject, input);
        return showReview(subject);
      })
      : readInbox(limitedToRoot(context, input.goalsRoot), input.remote),
  text: (output, screen) => "goalID" in output ? reviewText(output, screen) : inboxText(output, screen),
  onTerminal: (output, input, terminal, ws) => reviewOnTerminal(output, ws, { terminal, land, input }),
});

export const approveCommand = defineCommand({
  summary: "Accept a goal's work as it is shown, and finish and land it",
  details:
    "It needs a terminal, refuses in an agent's shell, and records your git identity. That stops a careless agent, not a forger.",
  input: inputs.approve,
  outputs: ["outputs/approved-goal"],
  argument: "goal",
  effect: "exec",
  examples: ["ship-v2"],
  run: (input, context) =>
    onSubject(
      context,
      input,
      (subject) => approveGoal(subject, { ask: asking(context), land }, input.timeout),
    ),
  text: approvalText,
});

export const replyCommand = defineCommand({
  summary: "Answer a goal's question, or send its work back",
  details:
    "The next run calls the agent with the text, even if the checks pass. An achieved goal is reopened.",
  input: inputs.reply,
  outputs: ["outputs/reply"],
  argument: "goal",
  effect: "write",
  examples: ["ship-v2 --message 'Keep the old flag as an alias'"],
  run: (input, context) => onSubject(context, input, (subject) => replyTo(subject, input.message)),
  text: replyText,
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
