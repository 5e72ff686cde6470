import type { LearningProposal } from "../../../gen/types.ts";
import { digest, goJson } from "../base/digest.ts";
import { repeated } from "../base/text.ts";

/** `proposal` must be in canonical form, since the digest depends on key order. */
export function proposalDigest(proposal: LearningProposal): string {
  return digest(goJson({ ...proposal, digest: undefined }));
}

export function proposalProblems(proposal: LearningProposal): string[] {
  const frictions = proposal.frictionRefs.map((ref) => [ref.id, ref.digest].filter(Boolean).join(" "));
  return [
    ...repeated(frictions).map((ref) => `frictionRefs repeats ${ref}`),
    ...proposal.digest && proposal.digest !== proposalDigest(proposal)
      ? ["digest does not match the content"]
      : [],
  ];
}
