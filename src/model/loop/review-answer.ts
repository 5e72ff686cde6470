import { GoalError } from "../base/errors.ts";
import { clip, trim } from "../base/text.ts";
import { lastJson } from "./answers.ts";

export interface ReviewAnswer {
  verdict: "accept" | "reject";
  findings: string[];
}

const MOST_FINDINGS = 20;
const FINDING_LENGTH = 1000;

/** Finds the verdict in what a reviewer printed. Findings may be one text, or a list of texts or objects. */
export function parseReview(output: string): ReviewAnswer {
  const answer = lastJson(output, /\bverdict\b/) as { verdict?: unknown; findings?: unknown };
  const verdict = typeof answer.verdict === "string" && answer.verdict.toLowerCase();
  if (verdict !== "accept" && verdict !== "reject") {
    throw new GoalError("invalid-input", `The verdict must be "accept" or "reject"`, "Print one JSON object");
  }
  const findings = [answer.findings ?? []].flat().slice(0, MOST_FINDINGS)
    .map((it) => clip(trim(typeof it === "string" ? it.toWellFormed() : JSON.stringify(it)), FINDING_LENGTH));
  return { verdict, findings: findings.filter(Boolean) };
}
