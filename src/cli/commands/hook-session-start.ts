import { contract } from "../../../gen/commands/hook-session-start.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Give a session its goal's brief, or the open goals",
  details:
    "For an agent's host, which sends its event on stdin when a session starts, resumes or is compacted. On any error it answers {} and exits 0.",
  input: contract,
  outputs: ["outputs/hook-reply"],
  effect: "read",
  examples: [""],
});
