import { contract as proposalContract } from "../../gen/files/learning-proposal.ts";
import type { LearningProposal, LearningProposalInput } from "../../gen/types.ts";
import { digest, goJson } from "../system/digest.ts";
import { decodeJson } from "../system/formats/validate.ts";
import { inputName, readInput } from "../system/input.ts";
import { LIMITS } from "../system/limits.ts";
import { repeated } from "../system/text.ts";
import { Workspace } from "../system/workspace.ts";
import { writeOutput } from "./home/user-files.ts";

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

/** `proposal` must be in canonical form, since the digest depends on key order. */
function proposalDigest(proposal: LearningProposal): string {
  return digest(goJson({ ...proposal, digest: undefined }));
}

function proposalProblems(proposal: LearningProposal): string[] {
  const frictions = proposal.frictionRefs.map((ref) => [ref.id, ref.digest].filter(Boolean).join(" "));
  return [
    ...repeated(frictions).map((ref) => `frictionRefs repeats ${ref}`),
    ...proposal.digest && proposal.digest !== proposalDigest(proposal)
      ? ["digest does not match the content"]
      : [],
  ];
}
