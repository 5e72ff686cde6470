import { contract } from "../../gen/commands/learning-proposal.ts";
import { contract as proposalContract } from "../../gen/files/learning-proposal.ts";
import { decodeJson } from "../formats/json-file.ts";
import { goJson } from "../model/base/digest.ts";
import { LIMITS } from "../model/base/limits.ts";
import { proposalDigest, proposalProblems } from "../model/documents/proposal.ts";
import { writeOutput } from "../system/durable.ts";
import { inputName, readInput } from "../system/input.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Check a proposal for a lasting rule, or seal it",
  input: contract,
  outputs: ["files/learning-proposal"],
  effect: "write",
  examples: ["--input proposal.json --output sealed.json"],
  run({ input, output }, ws) {
    // Unlike all other paths, these two always start at the current folder.
    const proposal = decodeJson(readInput(ws, input, LIMITS.yamlBytes, ws.system.cwd), inputName(input), {
      contract: proposalContract,
      problems: proposalProblems,
      hint: "Correct it, and take out any old digest. `goal schema learning-proposal` describes the format",
    });
    if (!output) return proposal;
    writeOutput(
      ws,
      ws.resolveFile(output, ws.system.cwd),
      `${goJson({ ...proposal, digest: proposalDigest(proposal) })}\n`,
    );
    return undefined;
  },
  text: (proposal, screen) =>
    screen.fields([
      ["Proposal", `${proposal!.id} is valid`],
      ["Owner", proposal!.owner],
      ["Defect", proposal!.defectSignature],
      ["Fallback", proposal!.fallback],
      ["Retire", proposal!.retirementRule],
    ]),
});
