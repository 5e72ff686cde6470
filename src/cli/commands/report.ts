import { contract } from "../../../gen/commands/report.ts";
import { writeReport } from "../../review/report.ts";
import { plural } from "../../system/text.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Write one self-contained HTML page that shows the status, the goals and their proof",
  details: "The page needs no network and no server. It runs no check. A broken record is named on the page.",
  input: contract,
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
