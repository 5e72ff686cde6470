import { contract } from "../../gen/commands/attach.ts";
import { contract as bindingContract } from "../../gen/records/goal-session-binding.ts";
import { encodeStored } from "../formats/write-yaml.ts";
import { bindSession } from "../model/record/session.ts";
import { readGoal } from "../stores/codec/load.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { withWriteLocks } from "../stores/folder/write-locks.ts";
import { bindingFile, sessionFolder } from "../stores/home/session-paths.ts";
import { readBinding } from "../stores/home/sessions.ts";
import { StopCounter } from "../stores/home/stop-counts.ts";
import { ensureFolder, replaceFile } from "../system/durable.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Point an agent session at a goal",
  details:
    "The goal itself is not changed. The session's hooks then bring back its brief, and hold it to the work.",
  input: contract,
  outputs: ["records/goal-session-binding"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser --session-id desk"],
  async run(input, ws) {
    const dir = await selectGoal(ws, input);
    const record = await readGoal(ws, dir);
    const folder = sessionFolder(ws, input);
    const file = bindingFile(ws, input);
    ensureFolder(ws, folder);
    return withWriteLocks(ws, { roots: [folder], entries: [file] }, () => {
      const session = { id: input.sessionId, previous: readBinding(ws, input) };
      const binding = bindSession(session, record, ws.relative(dir), ws.system.now());
      replaceFile(ws, file, encodeStored(bindingContract, binding, ws.relative(file)));
      new StopCounter(ws, input.sessionId).reset();
      return binding;
    });
  },
  text: ({ metadata, status }) => `Attached the session ${metadata.name} to ${status.goalID}`,
});
