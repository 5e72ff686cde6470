import { contract } from "../../../gen/commands/hook-stop.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Keep an attached session from stopping with its goal unproven",
  details:
    "For an agent's host, which sends its event on stdin. It runs no check, gives up after three blocks without progress, and on any error answers {} and exits 0.",
  input: contract,
  outputs: ["outputs/hook-reply"],
  effect: "write",
  examples: [""],
});
