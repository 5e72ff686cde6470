import { contract } from "../../../gen/commands/import.ts";
import { importBacklog } from "../../gate/terms/import.ts";
import { importText } from "../../review/views/list.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Create goals from a plan, or from another tracker's backlog",
  details:
    "It reads our own plan (`goal schema plan-file`), beads, Backlog.md, Task Master, OpenSpec, Spec Kit and the output of "
    + "`gh issue list --json`. Repeat it to follow the source: it adds what is new, and updates what no work has touched.",
  input: contract,
  outputs: ["outputs/import-report"],
  argument: "path",
  effect: "write",
  examples: ["plan.yaml --scope project", ".beads --dry-run"],
  run: (input, context) => importBacklog(context, input),
  text: importText,
});
