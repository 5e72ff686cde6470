import { contract } from "../../../gen/commands/learning-proposal.ts";
import { checkProposal } from "../../record/proposal.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Check a proposal for a lasting rule, or seal it",
  input: contract,
  outputs: ["files/learning-proposal"],
  effect: "write",
  examples: ["--input proposal.json --output sealed.json"],
  run: (input, { ws }) => checkProposal(ws, input),
  text: (proposal, screen) =>
    screen.fields([
      ["Proposal", `${proposal!.id} is valid`],
      ["Owner", proposal!.owner],
      ["Defect", proposal!.defectSignature],
      ["Fallback", proposal!.fallback],
      ["Retire", proposal!.retirementRule],
    ]),
});
