import type { GoalAttempt } from "../../../gen/types.ts";
import { LIMITS } from "../../system/limits.ts";
import { STATE_FOLDER } from "../../system/workspace.ts";
import type { GoalRecord } from "./record.ts";

/** The API that a catalog file names at its start. */
export const CATALOG_VERSION = "agents.alwaldend.com/catalog/v1alpha1";

// Paths inside a goal's folder.
export const GOAL_FILE = "goal.yaml";
export const CRITERIA_FILE = "criteria.yaml";
export const WITNESS_FILE = "ledger.yaml";
export const README_FILE = "README.md";
export const SNAPSHOTS = "criteria-revisions";
export const ATTEMPTS = "attempts";
export const INTENT_FILE = ".goal-publication.yaml";
export const STAGE = ".goal-publication-stage";

export const RECORD_PARTS: readonly string[] = [GOAL_FILE, CRITERIA_FILE, SNAPSHOTS, ATTEMPTS, INTENT_FILE];

/** Any path that a record's files can have, the README aside. */
export const RECORD_FILE =
  /^((goal|criteria|ledger)\.yaml|criteria-revisions\/\d+\.yaml|attempts\/[^/]+\/(attempt\.yaml|plan\.md|result\.md|evidence\/[^/]*\.md))$/;

export function snapshotPath(revision: number): string {
  return `${SNAPSHOTS}/${revision}.yaml`;
}

export function attemptPath(attempt: GoalAttempt, file: string): string {
  return `${ATTEMPTS}/${attempt.metadata.name}/${file}`;
}

/** An attempt's Markdown files and their digests, by path inside the attempt. */
export function manifest({ status: { artifacts } }: GoalAttempt): Map<string, string> {
  return new Map([
    ["plan.md", artifacts.planDigest],
    ["result.md", artifacts.resultDigest],
    ...artifacts.evidence.map(({ path, digest }) => [path, digest] as const),
  ]);
}

/** The paths of a record's YAML files. */
export function documentPaths(record: GoalRecord): string[] {
  return [
    GOAL_FILE,
    CRITERIA_FILE,
    ...record.witness ? [WITNESS_FILE] : [],
    ...record.snapshots.map(({ spec }) => snapshotPath(spec.revision)),
    ...record.attempts.map((attempt) => attemptPath(attempt, "attempt.yaml")),
  ];
}

export function sizeLimit(path: string): number {
  if (path.endsWith(".yaml")) return LIMITS.yamlBytes;
  return /^attempts\/[^/]+\/evidence\//.test(path) ? LIMITS.evidenceBytes : LIMITS.markdownBytes;
}

/** A temporary file or folder from a write that was cut short. */
export function isLeftover(name: string): boolean {
  return /^\.goal-(write|immutable|attempt|create|init|promote|migrate)-[A-Za-z0-9.-]+$/.test(name);
}

/** A file that an editor, a file manager or a merge tool drops beside the user's own. */
export function isLitter(name: string): boolean {
  return /^(\.DS_Store|\.(git)?keep|Thumbs\.db|desktop\.ini|\._.*|\.#.*|#.*#|.*~|.*\.(sw[a-p]|bak|orig|rej|tmp))$/s
    .test(name);
}
/** Where project goals lie, and the path by which workspace goals are known wherever they lie. */
export const PROJECT_ROOT = "goals";
export const WORKSPACE_ROOT = `${STATE_FOLDER}/goals`;
