import { contract as proposalContract } from "../../../gen/files/learning-proposal.ts";
import type { LearningProposal, LearningProposalInput } from "../../../gen/types.ts";
import { decodeJson } from "../../formats/json-file.ts";
import { goJson } from "../../model/base/digest.ts";
import { LIMITS } from "../../model/base/limits.ts";
import { proposalDigest, proposalProblems } from "../../model/documents/proposal.ts";
import { writeOutput } from "../../system/durable.ts";
import { inputName, readInput } from "../../system/input.ts";
import { Workspace } from "../../system/workspace.ts";

/** Validates a proposal. With `output`, writes it there with its digest, and otherwise returns it. */
export function checkProposal(
  ws: Workspace,
  { input, output }: LearningProposalInput,
): LearningProposal | undefined {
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
}
