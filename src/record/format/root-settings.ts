// The files in a project's goals root that keep git and formatters from rewriting digest-bound records.
// They name only the files of a record, since the root may hold the user's own source too.
import { withLf } from "../../system/text.ts";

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
