import { contract } from "../../../gen/commands/resume.ts";
import { resumePacket } from "../../record/catalog.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "List open attempts, with what to do next in each",
  input: contract,
  outputs: ["outputs/goal-resume-packet"],
  effect: "read",
  examples: ["", "--goals-root goals --catalog catalog.json"],
  run: (input, context) => resumePacket(context, input),
  text({ goals, returned, total }, screen) {
    if (total === 0) return "No goal has an open attempt. `goal ready` lists what can be started.";
    const rows = goals.map((
      { identity, continuation },
    ) => [identity?.name ?? "", continuation?.nextAction ?? "-"]);
    const rest = returned < total ? `\nShowing ${returned} of ${total}; raise --limit for more.` : "";
    return screen.table(["GOAL", "NEXT ACTION"], rows) + screen.paint("dim", rest);
  },
});
