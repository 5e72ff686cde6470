import { contract } from "../../../gen/commands/recover.ts";
import { recoverGoals } from "../../backlog/recover.ts";
import { listSome } from "../../system/text.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Make a damaged goal usable again",
  details:
    "It settles a write that was cut short, and restores what a formatter, a rename or git has changed, from the home's copies and from git. "
    + "What it cannot place is set aside, and nothing is deleted. With no goal named, it recovers every damaged one.",
  input: contract,
  outputs: ["outputs/recovery"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser"],
  run: (input, context) => recoverGoals(context, input),
  text: (
    { goalID, operationID, discarded, resourceVersion, restored, setAside, asideFolder, gone, others },
    screen,
  ) =>
    [
      `Recovered ${goalID} (resource version ${resourceVersion})`,
      operationID && `${discarded ? "Discarded" : "Finished"} the pending write`,
      restored?.length && `Restored ${listSome(restored)}`,
      setAside?.length && `Set aside in ${asideFolder}: ${listSome(setAside)}`,
      gone?.length && `Gone for good: ${listSome(gone)}`,
      others && `Also recovered ${listSome(others)}`,
    ].flatMap((line) => line ? [screen.wrap(line)] : []).join("\n"),
});
