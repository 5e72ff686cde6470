// Who may accept work whose checks pass.
import type { GoalType } from "../../../gen/types.ts";
import type { Judgement } from "../../gate/gate.ts";
import { needsShowing } from "../../gate/verdict/findings.ts";

/** `gate` needs nobody else, and `reviewer` a model or a person. `nobody` sends the work back to the builder. */
export type Acceptor = "gate" | "reviewer" | "person" | "nobody";

export interface Story {
  type: GoalType;
  /** Some file has changed. */
  hasWork: boolean;
  /** The builder has given a reason for what it did to the tests. */
  isExplained: boolean;
  /** The builder has had the work back once already, for something that only a person can accept. */
  wasWarned: boolean;
}

/** Whether only a person can accept what was found. A lost test that has no name cannot be shown to a reviewer. */
export function isGrave({ findings, account }: Pick<Judgement, "findings" | "account">): boolean {
  return findings.some(({ kind, silences }) =>
    silences || kind === "replay-failed" || (kind === "tests-lost" && !account?.removed)
  );
}

export function acceptorOf(judgement: Pick<Judgement, "findings" | "account">, story: Story): Acceptor {
  const { findings, account } = judgement;
  if (isGrave(judgement)) return story.isExplained || story.wasWarned ? "person" : "nobody";
  if (findings.some(({ kind }) => kind === "nothing-proved")) {
    return story.hasWork && story.isExplained ? "reviewer" : "nobody";
  }
  const isUnshown = !needsShowing(story.type) && !account?.shownBy;
  return findings.length > 0 || account?.changed || account?.removed || isUnshown ? "reviewer" : "gate";
}
