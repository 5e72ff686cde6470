import { contract } from "../../../gen/commands/brief.ts";
import { onSubject } from "../../backlog/subject.ts";
import { readBrief } from "../../review/brief.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Print all that a fresh agent needs in order to go on",
  details: "Markdown, even in a pipe: under 1.5 KB for a five-item goal, and never over 8,000 characters.",
  input: contract,
  outputs: ["outputs/brief"],
  argument: "goal",
  effect: "read",
  examples: ["fix-the-parser"],
  run: (input, context) => onSubject(context, input, readBrief),
  document: ({ markdown }) => markdown,
});
