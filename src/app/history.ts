// Holds today's records to what was committed at a git revision, which whoever edits the work tree cannot change.
import path from "path-browserify";
import { contract as attemptContract } from "../../gen/records/goal-attempt.ts";
import { contract as criteriaContract } from "../../gen/records/goal-criteria.ts";
import { contract as goalContract } from "../../gen/records/goal.ts";
import { decodeStored } from "../formats/read-yaml.ts";
import { refuseAll } from "../model/base/errors.ts";
import { type CommittedGoal, rewrittenHistory } from "../model/ledger/history.ts";
import { GOAL_FILE, snapshotPath, STAGE } from "../model/record/layout.ts";
import { readGoal } from "../stores/codec/load.ts";
import { isRecord } from "../stores/folder/roots.ts";
import type { Workspace } from "../system/workspace.ts";
import { committedFiles } from "../worktree/git.ts";

const DOCUMENT = /^(.*)\/(goal\.yaml|criteria-revisions\/\d+\.yaml|attempts\/[^/]+\/attempt\.yaml)$/s;

function committedGoal(files: ReadonlyMap<string, string>, label: string): CommittedGoal {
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
export interface Scope {
  dir?: string;
  root?: string;
}

/** Compares the goals committed in `scope`, and counts them. */
export async function compareWithRevision(
  ws: Workspace,
  revision: string,
  { dir, root }: Scope,
): Promise<number> {
  const folder = ws.relative(dir ?? root ?? ws.root);
  const inScope = (file: string): boolean => {
    const home = DOCUMENT.exec(file)?.[1];
    if (!home || path.basename(home).startsWith(".") || file.includes(STAGE)) return false;
    return dir ? home === folder : !root || path.dirname(home) === folder;
  };
  const homes = new Map<string, Map<string, string>>();
  for (const [file, text] of await committedFiles(ws.root, revision, [folder], inScope)) {
    const [, home, inner] = DOCUMENT.exec(file)!;
    homes.set(home, (homes.get(home) ?? new Map()).set(inner, text));
  }

  const goals = [...homes].filter(([, files]) => files.has(GOAL_FILE) && files.has(snapshotPath(1)));
  const problems: string[] = [];
  for (const [home, files] of goals) {
    const dir = `${ws.root}/${home}`;
    const found = isRecord(ws, dir)
      ? rewrittenHistory(
        committedGoal(files, `${revision}:${home}`),
        await readGoal(ws, dir, { thorough: true, texts: "none" }),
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
