// Commands that only the Go format needs.
import * as inputs from "../../../gen/commands.ts";
import type { GoalProjection } from "../../../gen/types.ts";
import { replaceLinks } from "../../backlog/links.ts";
import { onGoal } from "../../backlog/select.ts";
import { writeCheckpoint } from "../../record/checkpoint.ts";
import { API_VERSION, referenceTo } from "../../record/format/record.ts";
import { checkFlags } from "../../record/transitions/checkpoint.ts";
import { plural } from "../../system/text.ts";
import { confirmation, defineCommand } from "./command.ts";

export const checkpointCommand = defineCommand({
  summary: "Write attempts, plans, reviews, criteria or state in detail",
  details:
    "The low-level write, for when note, pause and finish are not enough. It cannot achieve a goal that has a ledger.",
  input: inputs.checkpoint,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  csv: ["evidence", "affectedCriteria", "regressionRefs"],
  effect: "write",
  examples: [
    `--expected-resource-version 3 --subject "commit 4f2a" --summary "Lexer fixed" --next-action "Run the suite"`,
    "--expected-resource-version 4 --close-attempt --review-file review.yaml",
  ],
  run: async (input, context) => {
    checkFlags(input);
    return referenceTo(await onGoal(context, input, (goal) => writeCheckpoint(goal, input)), ".");
  },
  text: confirmation("Updated"),
});

export const setRelationshipsCommand = defineCommand({
  summary: "Replace a goal's prerequisites, parent and predecessors",
  details:
    "Both lists are replaced, so leaving a flag out empties its list. The parent stays unless it is set or cleared.",
  input: inputs.setRelationships,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  csv: ["dependsOn", "supersedes"],
  effect: "write",
  examples: ["ship-v2 --expected-resource-version 1 --depends-on fix-the-parser,add-export"],
  run: async (input, context) =>
    referenceTo(await onGoal(context, input, (goal) => replaceLinks(goal, input)), "."),
  text: confirmation("Linked"),
});

export const catalogCommand = defineCommand({
  summary: "Write the catalog file that `resume --catalog` reads",
  input: inputs.catalog,
  outputs: ["outputs/written-file"],
  effect: "write",
  examples: ["--goals-root goals"],
  run: async (input, context) => (await import("../../record/catalog.ts")).writeCatalog(context, input),
  text: ({ path, goals }) => `Wrote ${plural(goals, "goal")} to ${path}`,
});

export const resumeCommand = defineCommand({
  summary: "List open attempts, with what to do next in each",
  input: inputs.resume,
  outputs: ["outputs/goal-resume-packet"],
  effect: "read",
  examples: ["", "--goals-root goals --catalog catalog.json"],
  run: async (input, context) => (await import("../../record/catalog.ts")).resumePacket(context, input),
  text({ goals, returned, total }, screen) {
    if (total === 0) return "No goal has an open attempt. `goal ready` lists what can be started.";
    const rows = goals.map((
      { identity, continuation },
    ) => [identity?.name ?? "", continuation?.nextAction ?? "-"]);
    const rest = returned < total ? `\nShowing ${returned} of ${total}; raise --limit for more.` : "";
    return screen.table(["GOAL", "NEXT ACTION"], rows) + screen.paint("dim", rest);
  },
});

export const renderCommand = defineCommand({
  summary: "Write a goal's README again",
  details: "`doctor` compares the README with the one that the default limit gives.",
  input: inputs.render,
  outputs: ["outputs/goal-projection"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser --limit 100"],
  run: async (input, context): Promise<GoalProjection> => {
    const { goal } = await onGoal(context, input, ({ goals, id }) => goals.render(id, input));
    return {
      apiVersion: API_VERSION,
      kind: "GoalProjection",
      resourceVersion: goal.metadata.resourceVersion,
    };
  },
  text: ({ resourceVersion }) => `Wrote the README for resource version ${resourceVersion}`,
});

export const migrateCommand = defineCommand({
  summary: "Import a folder of Markdown notes as a goal",
  details:
    "The README gives the title and the criteria. Every file is kept in a first, closed attempt, and the source is not changed.",
  input: inputs.migrate,
  outputs: ["outputs/goal-reference"],
  effect: "write",
  examples: ["--source-goal-dir notes/fix-the-parser"],
  run: async (input, context) =>
    referenceTo(await (await import("../../record/migrate.ts")).migrateNotes(context, input)),
  text: confirmation("Imported"),
});

export const learningProposalCommand = defineCommand({
  summary: "Check a proposal for a lasting rule, or seal it",
  input: inputs.learningProposal,
  outputs: ["files/learning-proposal"],
  effect: "write",
  examples: ["--input proposal.json --output sealed.json"],
  run: async (input, { ws }) => (await import("../../record/proposal.ts")).checkProposal(ws, input),
  text: (proposal, screen) =>
    screen.fields([
      ["Proposal", `${proposal!.id} is valid`],
      ["Owner", proposal!.owner],
      ["Defect", proposal!.defectSignature],
      ["Fallback", proposal!.fallback],
      ["Retire", proposal!.retirementRule],
    ]),
});
