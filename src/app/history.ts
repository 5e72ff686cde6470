// Holds today's records to what was committed at a git revision, which whoever edits the work tree cannot change.
import path from "path-browserify";
import { contract as attemptContract } from "../../gen/records/goal-attempt.ts";
import { contract as criteriaContract } from "../../gen/records/goal-criteria.ts";
import { contract as goalContract } from "../../gen/records/goal.ts";
import { decodeStored } from "../formats/read-yaml.ts";
import { refuseAll } from "../model/base/errors.ts";
import { rewrittenHistory } from "../model/merge/history.ts";
import { GOAL_FILE, snapshotPath, STAGE } from "../model/record/layout.ts";
import type { GoalRecord } from "../model/record/record.ts";
import { committedFiles } from "../worktree/git.ts";
import type { Context } from "./context.ts";
import { goalAt, isPresent } from "./places.ts";

const DOCUMENT = /^(.*)\/(goal\.yaml|criteria-revisions\/\d+\.yaml|attempts\/[^/]+\/attempt\.yaml)$/s;

function committedGoal(
  files: ReadonlyMap<string, string>,
  label: string,
): Pick<GoalRecord, "goal" | "snapshots" | "attempts"> {
  const goal = decodeStored(goalContract, files.get(GOAL_FILE)!, `${label}/${GOAL_FILE}`);
  const snapshots = [];
  for (let revision = 1; revision <= goal.status.criteriaRevision; revision++) {
    const file = snapshotPath(revision);
    snapshots.push(decodeStored(criteriaContract, files.get(file) ?? "", `${label}/${file}`));
  }
  const attempts = [...files].filter(([file]) => file.startsWith("attempts/"))
    .map(([file, text]) => decodeStored(attemptContract, text, `${label}/${file}`));
  return { goal, snapshots, attempts };
}

/** One goal's folder, one goals root, or with neither the whole workspace. */
export interface HistoryScope {
  address?: string;
  root?: string;
}

/** Compares the goals committed in `scope`, and counts them. */
export async function compareWithRevision(
  context: Context,
  revision: string,
  { address, root }: HistoryScope,
): Promise<number> {
  const { ws } = context;
  const folder = address ?? root ?? ".";
  const inScope = (file: string): boolean => {
    const home = DOCUMENT.exec(file)?.[1];
    if (!home || path.basename(home).startsWith(".") || file.includes(STAGE)) return false;
    return address ? home === folder : !root || path.dirname(home) === folder;
  };
  const homes = new Map<string, Map<string, string>>();
  for (const [file, text] of await committedFiles(ws.root, revision, [folder], inScope)) {
    const [, home, inner] = DOCUMENT.exec(file)!;
    homes.set(home, (homes.get(home) ?? new Map()).set(inner, text));
  }

  const goals = [...homes].filter(([, files]) => files.has(GOAL_FILE) && files.has(snapshotPath(1)));
  const problems: string[] = [];
  for (const [home, files] of goals) {
    const today = goalAt(context, home, ws.root);
    const found = isPresent(today)
      ? rewrittenHistory(
        committedGoal(files, `${revision}:${home}`),
        await today.goals.read(today.id, { thorough: true, texts: "none" }),
      )
      : ["the goal was removed"];
    problems.push(...found.map((problem) => `${home}: since ${revision}, ${problem}`));
  }
  refuseAll(
    "ledger-regressed",
    problems,
    `See the change with \`git diff ${revision} -- ${folder}\`. To drop an item openly, use \`goal supersede\``,
  );
  return goals.length;
}
