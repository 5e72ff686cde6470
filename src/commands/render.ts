import { contract } from "../../gen/commands/render.ts";
import type { GoalProjection } from "../../gen/types.ts";
import { API_VERSION } from "../model/record/record.ts";
import { writeReadme } from "../stores/folder/publication.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { withGoal } from "../stores/folder/update.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Write a goal's README again",
  details: "`doctor` compares the README with the one that the default limit gives.",
  input: contract,
  outputs: ["outputs/goal-projection"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser --limit 100"],
  run: async (input, ws) =>
    withGoal(ws, await selectGoal(ws, input), input, (record, folder): GoalProjection => {
      writeReadme(folder, record, input.limit || undefined);
      return {
        apiVersion: API_VERSION,
        kind: "GoalProjection",
        resourceVersion: record.goal.metadata.resourceVersion,
      };
    }),
  text: ({ resourceVersion }) => `Wrote the README for resource version ${resourceVersion}`,
});
