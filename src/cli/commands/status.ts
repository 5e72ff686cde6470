import { contract } from "../../../gen/commands/status.ts";
import { readStatus } from "../../review/status.ts";
import { statusText } from "../../review/views/status.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Show what needs you, who works on what, and what is next",
  details:
    "Each matter comes with the command that settles it. Plain `goal` prints this where there are goals.",
  input: contract,
  outputs: ["outputs/status"],

  effect: "read",
  examples: ["", "--watch"],
  run: (input, context) => readStatus(context, input),
  text: statusText,
  // A remote is asked less often, as each look fetches from it.
  repeatSeconds: ({ watch, remote }) => watch ? remote ? 30 : 2 : undefined,
});
