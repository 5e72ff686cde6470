// Commands that run the checks, and look after the tree that they judge.
import * as inputs from "../../../gen/commands.ts";
import type { Recheck, Verification } from "../../../gen/types.ts";
import { onGoal } from "../../backlog/select.ts";
import { takeFingerprint } from "../../gate/fingerprint.ts";
import { finishGoal } from "../../gate/finish.ts";
import { restoreTests } from "../../gate/restore.ts";
import { roundFailure } from "../../gate/verdict/obstacles.ts";
import { recheck, recheckFailure, verifyGoal } from "../../gate/verify.ts";
import { achievementText, checksText, shortened } from "../../review/views/ledger.ts";
import { plural } from "../../system/text.ts";
import { defineCommand } from "./command.ts";

export const verifyCommand = defineCommand({
  summary: "Run the checks and record what they show",
  details: "Exits 0 only if every check passes. A proof lasts until a file in the tree changes.",
  input: inputs.verify,
  outputs: ["outputs/verification", "outputs/recheck"],
  argument: "goal",
  csv: ["item"],
  effect: "exec",
  examples: ["", "--item 08c5c01b --timeout 60", "fix-the-parser --no-record", "--all"],
  run: (input, context): Promise<Verification | Recheck> =>
    input.all ? recheck(context, input) : onGoal(context, input, (goal) => verifyGoal(goal, input)),
  text: (output, screen) =>
    "regressed" in output
      ? [
        ...output.regressed.map(({ goalID, items }) => screen.block(goalID, [checksText(screen, items)])),
        `${output.checked - output.regressed.length} of ${plural(output.checked, "achieved goal")} passed`,
      ].join("\n")
      : checksText(screen, output.items),
  shorten: (output) => "regressed" in output ? output : shortened(output),
  // The output has been printed already, so the failure only names the checks.
  failure: (output) =>
    "regressed" in output
      ? recheckFailure(output)
      : roundFailure({
        checks: output.items.map((check) => ({ ...check, output: "" })),
        changedPaths: output.changedPaths ?? [],
      }),
});

export const finishCommand = defineCommand({
  summary: "Achieve the goal, if its checks pass and the work is what made them",
  details:
    "It refuses if no test shows the work, or if a test was silenced, changed or removed, as far as the goal's type does not allow that. "
    + "Required criteria in prose need --pass and --evidence, and are recorded as asserted.",
  input: inputs.finish,
  outputs: ["outputs/achievement"],
  argument: "goal",
  csv: ["pass", "evidence"],
  effect: "exec",
  examples: ["", "--pass criterion-001 --evidence review.md", `--despite "The old test expected the bug"`],
  run: (input, context) => onGoal(context, input, (goal) => finishGoal(goal, input)),
  text: (achievement, screen) => achievementText(screen, achievement),
  shorten: shortened,
});

export const restoreCommand = defineCommand({
  summary: "Put the tests and protected files back as they were at the start",
  details:
    "New test files and all code stay, and new runner settings go. Each file that it replaces is kept.",
  input: inputs.restore,
  outputs: ["outputs/restoration"],
  argument: "goal",
  effect: "write",
  examples: ["", "--path tests/sum.test.js"],
  run: (input, context) => onGoal(context, input, (goal) => restoreTests(goal, input)),
  text: ({ restored, removed, keptIn }, screen) =>
    [
      ...restored.map((file) => `Restored ${file}`),
      ...removed.map((file) => `Removed ${file}`),
      ...keptIn ? [`What was there is kept in ${keptIn}`] : [],
    ].map((line) => screen.wrap(line, "")).join("\n") || "The tests are as they were at the start",
});

export const fingerprintCommand = defineCommand({
  summary: "Print or check the fingerprint of the tree or of some paths",
  details:
    "It covers the content and mode of tracked and unignored files, goal records aside. Committing does not change it.",
  input: inputs.fingerprint,
  outputs: ["outputs/fingerprint"],
  argument: "path",
  effect: "read",
  examples: ["", "tests package.json"],
  run: (input, context) => takeFingerprint(context, input),
  text: ({ fingerprint }) => fingerprint,
});
