import { contract } from "../../../gen/commands/fingerprint.ts";
import { takeFingerprint } from "../../gate/fingerprint.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Print or check the fingerprint of the tree or of some paths",
  details:
    "It covers the content and mode of tracked and unignored files, goal records aside. Committing does not change it.",
  input: contract,
  outputs: ["outputs/fingerprint"],
  argument: "path",
  effect: "read",
  examples: ["", "tests package.json"],
  run: (input, context) => takeFingerprint(context, input),
  text: ({ fingerprint }) => fingerprint,
});
