// What a pull request asks of its goal, and what a run remembers in the pull request's own text. All of it is pure.
import type { Parked } from "../../backlog/parked.ts";
import { instantKey } from "../../system/clock.ts";
import { sha256Hex } from "../../system/digest.ts";
import type { Comment, FailedJob, PullRequest } from "./forge.ts";

/** It lies in a hidden comment, at the start of our part of the text. */
export interface Memo {
  /** The commit that the text describes, and how its work stood. */
  commit?: string;
  reason?: Parked["reason"];
  /** The keys of the comments and approvals that have been dealt with. */
  heard: string[];
  /** How many times CI has sent the work back since a person last spoke. */
  mends: number;
}

const OUR_PART = /<!-- goal (\{.*\}) -->[^]*?(?:<!-- \/goal -->|$)/;

export function memoIn(body = ""): Memo {
  try {
    const { commit, reason, heard, mends } = JSON.parse(OUR_PART.exec(body)![1]);
    return { commit, reason, heard: [...heard], mends: Number(mends) };
  } catch {
    return { heard: [], mends: 0 };
  }
}

/** Replaces our part of a pull request's text, and keeps what people wrote around it. */
export function withOurPart(body = "", memo: Memo, text: string): string {
  const part = `<!-- goal ${JSON.stringify(memo)} -->\n${text}\n<!-- /goal -->`;
  return OUR_PART.test(body) ? body.replace(OUR_PART, () => part) : `${body}\n\n${part}`.trimStart();
}

const keyOf = (what: string): string => sha256Hex(what).slice(0, 8);

/** Stalls that wait for an answer. Any other is tried again, and what the agent was told then counts as unheard. */
const FOR_A_PERSON: readonly Parked["reason"][] = [
  "ReviewNeeded",
  "ReviewRejected",
  "NothingToProve",
  "NoProgress",
  "HoldoutFailed",
];

export const isSettled = (reason: Parked["reason"]): boolean =>
  reason === "Proven" || reason === "Paused" || FOR_A_PERSON.includes(reason);

/** Without a limit, a job that no change can mend would call the agent on every run. */
const MOST_MENDS = 3;

export interface PullFacts {
  /** The goal's branch, unless it has none or its work has landed. */
  work?: Pick<Parked, "commit" | "reason">;
  /** When the goal was made, or a person last told it to go on. What ended before then is history. */
  wantedSince: string;
  hasUnapprovedCaveats: boolean;
  /** A person has changed the goal since its work stalled. */
  isAnswered: boolean;
}

export type Action =
  /** Whether the goal runs is decided as in any run. */
  | { kind: "none" }
  | { kind: "wait"; why: string }
  | { kind: "merged" }
  | { kind: "closed" }
  | { kind: "reply"; comments: Comment[]; jobs: FailedJob[] }
  | { kind: "approve"; by: string; key: string };

export function nextAction(pull: PullRequest | undefined, facts: PullFacts): Action {
  const { work, wantedSince, hasUnapprovedCaveats, isAnswered } = facts;
  if (!pull) return { kind: "none" };
  if (pull.state !== "open") {
    // The forge gives times to the second.
    const isHistory = instantKey(pull.endedAt!).slice(0, 19) <= instantKey(wantedSince).slice(0, 19);
    // Work that was pushed after a merge needs a pull request of its own.
    const isOutrun = pull.state === "merged" && work && work.commit !== pull.head;
    return { kind: isHistory || isOutrun ? "none" : pull.state };
  }
  const { heard, mends } = memoIn(pull.body);
  const comments = pull.comments.filter(({ url }) => !heard.includes(keyOf(url)));
  // The forge's word on any other commit says nothing of this work.
  const reason = work?.commit === pull.head ? work.reason : "Interrupted";
  const jobs = reason === "Proven" ? pull.failedJobs : [];
  if (comments.length > 0) return { kind: "reply", comments, jobs };

  const { by } = pull.stances.find(({ approves, commit }) => approves && commit === pull.head) ?? {};
  const key = keyOf(`${by} ${pull.head}`);
  const isContested = pull.stances.some(({ approves }) => !approves);
  // Recording an approval takes a commit, which may dismiss it, so that is done only if something awaits it.
  const isAwaited = reason === "Proven" ? hasUnapprovedCaveats : isSettled(reason);
  if (by && isAwaited && !isContested && !heard.includes(key)) return { kind: "approve", by, key };

  if (jobs.length > 0) {
    return mends < MOST_MENDS
      ? { kind: "reply", comments, jobs }
      : { kind: "wait", why: `Its CI still fails after ${MOST_MENDS} tries` };
  }
  return FOR_A_PERSON.includes(reason) && !isAnswered
    ? { kind: "wait", why: `It stalled as ${reason}` }
    : { kind: "none" };
}

/** The memo once a turn has done what `action` asked. */
export function memoAfter(memo: Memo, action?: Action): Memo {
  if (action?.kind === "approve") return { ...memo, heard: [...memo.heard, action.key] };
  if (action?.kind !== "reply") return memo;
  const keys = action.comments.map(({ url }) => keyOf(url));
  return { ...memo, heard: [...memo.heard, ...keys], mends: keys.length > 0 ? 0 : memo.mends + 1 };
}
