import { contract } from "../../gen/commands/brief.ts";
import type { Brief } from "../../gen/types.ts";
import { judgeLedger } from "../app/judge.ts";
import { goalID } from "../model/record/record.ts";
import { renderBrief } from "../views/brief.ts";
import { defineCommand } from "./command.ts";
import { readSubject } from "./shared/subject.ts";

export default defineCommand({
  summary: "Print all that a fresh agent needs in order to go on",
  details: "Markdown, even in a pipe: under 1.5 KB for a five-item goal, and never over 8,000 characters.",
  input: contract,
  outputs: ["outputs/brief"],
  argument: "goal",
  effect: "read",
  examples: ["fix-the-parser"],
  async run(input, ws): Promise<Brief> {
    const { record } = await readSubject(ws, input);
    const markdown = renderBrief(record, await judgeLedger(ws, record), ws.goalWords());
    return { goalID: goalID(record), resourceVersion: record.goal.metadata.resourceVersion, markdown };
  },
  document: ({ markdown }) => markdown,
});
