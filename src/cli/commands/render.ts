import { contract } from "../../../gen/commands/render.ts";
import type { GoalProjection } from "../../../gen/types.ts";
import { onGoal } from "../../backlog/select.ts";
import { API_VERSION } from "../../record/format/record.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Write a goal's README again",
  details: "`doctor` compares the README with the one that the default limit gives.",
  input: contract,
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
