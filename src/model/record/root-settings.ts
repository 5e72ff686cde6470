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
/** What a reviewer reads. */
const SHOWN_FILES = ["goal.yaml", "README.md"];

const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** `folder` is the pattern for goal folders, from where the settings lie. */
function formatterSettings(folder: string): Record<string, string> {
  const patterns = [...SHOWN_FILES, ...RECORD_FILES].map((file) => folder + file);
  const own = [".prettierrc", "dprint.json"];
  return {
    ".prettierrc": json({ overrides: [{ files: [...own, ...patterns], options: { requirePragma: true } }] }),
    "dprint.json": json({ inherit: true, excludes: [...own, ...patterns] }),
  };
}

function gitSettings(folder: string): Record<string, string> {
  return {
    ".gitattributes": [
      "# Goal records are bound by digests, so git must not convert their line ends.",
      `${folder}goal.yaml -text`,
      ...RECORD_FILES.map((file) => `${folder}${file} -text linguist-generated`),
      "",
    ].join("\n"),
    ".gitignore": "# Writes in progress.\n.goal-*\n",
  };
}

/** For a root that holds nothing but goals. */
export const ROOT_SETTINGS = { ...gitSettings("*/"), ...formatterSettings("*/") };
/** For a goal's own folder, where settings in its root would hide the user's from their source. */
export const GOAL_SETTINGS = { ...gitSettings("/"), ...formatterSettings("./") };

/** An earlier release wrote this, and it covers source files too. */
export const BROAD_ATTRIBUTES =
  "# Goal records are bound by digests, so git must not convert their line ends.\n*/** -text\n";

export const SETTINGS_NAMES: readonly string[] = Object.keys(ROOT_SETTINGS);

/** Whether a file is one that goal wrote, and so no part of anybody's work. */
export function isOwnSettings(name: string, text: string): boolean {
  const stock: Record<string, string>[] = [ROOT_SETTINGS, GOAL_SETTINGS, {
    ".gitattributes": BROAD_ATTRIBUTES,
  }];
  return stock.some((settings) => settings[name] === text.replaceAll("\r\n", "\n"));
}
