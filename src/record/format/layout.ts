// The names of a goal's files, and of those around it.
import type { GoalAttempt } from "../../../gen/types.ts";
import { LIMITS } from "../../system/limits.ts";
import { withLf } from "../../system/text.ts";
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

// The files in a project's goals root that keep git and formatters from rewriting digest-bound records.
// They name only the files of a record, since the root may hold the user's own source too.

const RECORD_FILES = [
  "criteria.yaml",
  "ledger.yaml",
  "criteria-revisions/*.yaml",
  "attempts/*/attempt.yaml",
  "attempts/*/plan.md",
  "attempts/*/result.md",
  "attempts/*/evidence/*.md",
];
/** The files that a pull request shows unfolded. The rest are marked as generated. */
const SHOWN_FILES = ["goal.yaml", "README.md"];

const PRETTIER_FILE = ".prettierrc";

/** `folder` is the pattern for goal folders, from where the settings lie. */
function settingsFor(folder: "*/" | "/"): Record<string, string> {
  const files = [
    PRETTIER_FILE,
    ...[...SHOWN_FILES, ...RECORD_FILES].map((file) => folder.replace(/^\//, "./") + file),
  ];
  const lines = (...texts: string[]) => `${texts.join("\n")}\n`;
  return {
    ".gitattributes": lines(
      "# Goal records are bound by digests, so git must not convert their line ends.",
      `${folder}goal.yaml -text`,
      ...RECORD_FILES.map((file) => `${folder}${file} -text linguist-generated`),
    ),
    ".gitignore": lines(
      "# Writes in progress.",
      ".goal-*",
      "# dprint expands these braces, and so leaves goals alone. Git does not, and tracks the files.",
      `${folder}{attempts,criteria-revisions}/`,
      `${folder}{goal.yaml,criteria.yaml,ledger.yaml,README.md}`,
    ),
    ".editorconfig": lines("# The project's layout rules do not apply to goal records.", "root = true"),
    [PRETTIER_FILE]: lines(JSON.stringify({ overrides: [{ files, options: { requirePragma: true } }] })),
  };
}

/** For a root that holds nothing but goals. */
export const ROOT_SETTINGS = settingsFor("*/");
/** Settings for one goal's folder, used when settings in the root would override the user's own. */
export const GOAL_SETTINGS = settingsFor("/");
/** What an earlier release wrote in a root. Its attributes cover source files too. */
export const FIRST_SETTINGS: Record<string, string> = {
  ".gitattributes":
    "# Goal records are bound by digests, so git must not convert their line ends.\n*/** -text\n",
  ".gitignore": "# Writes in progress.\n.goal-*\n",
};

export const SETTINGS_NAMES: readonly string[] = Object.keys(ROOT_SETTINGS);

/** Whether a file is one that goal wrote, and so no part of anybody's work. */
export function isOwnSettings(name: string, text: string): boolean {
  return [ROOT_SETTINGS, GOAL_SETTINGS, FIRST_SETTINGS].some((settings) => settings[name] === withLf(text));
}
