import path from "path-browserify";
import type { MigrateInput } from "../../gen/types.ts";
import { GoalError, refuseAll } from "../system/errors.ts";
import { parseFrontMatter } from "../system/formats/read-yaml.ts";
import { LIMITS, requireAtMost } from "../system/limits.ts";
import { requireFolder } from "../system/locks.ts";
import { decode, listSome, oneLine, trim, withLf, withoutBom } from "../system/text.ts";
import { Workspace } from "../system/workspace.ts";
import { Folder } from "./codec/folder.ts";
import { type Context, destination, existingAt, refuseOverlap } from "./context.ts";
import { evidenceName } from "./format/evidence.ts";
import { README_FILE } from "./format/layout.ts";
import { splitFrontMatter } from "./format/markdown.ts";
import type { GoalRecord } from "./format/record.ts";
import { alreadyExists } from "./stores/store.ts";
import {
  isSameMigration,
  legacyDigest,
  type LegacyGoal,
  migrate,
  parseLegacyReadme,
} from "./transitions/migration.ts";

function frontMatterTitle(readme: string, name: string): string | undefined {
  const { matter } = splitFrontMatter(withLf(withoutBom(readme)));
  const title = matter && /^title:/m.test(matter) && parseFrontMatter(matter, name).title;
  return typeof title === "string" ? trim(oneLine(title)) : undefined;
}

/** The title and the criteria: from the flags where they are given, otherwise from the README. */
function describe(
  ws: Workspace,
  input: MigrateInput,
  readme: string,
  name: string,
): Pick<LegacyGoal, "title" | "statements" | "overridden"> {
  const { titles: headings, statements, skipped } = parseLegacyReadme(readme);
  const title = trim(input.title ?? "");
  const declared = !title && headings.length !== 1 && frontMatterTitle(readme, name);
  const titles = declared ? [declared] : headings;
  if (!title && titles.length !== 1) {
    const found = titles.length === 0
      ? "has no level-1 heading and no title in front matter"
      : `has ${titles.length} level-1 headings: ${listSome(titles)}`;
    throw new GoalError(
      "invalid-input",
      `${name}: ${found}, so the title is unclear`,
      "Give it with --title TEXT",
    );
  }
  const given = input.criterion.length > 0;
  if (!given && statements.length === 0) {
    ws.system.warn(
      `${name}: found no list under "Acceptance criteria" or "Definition of done", so the goal has no criteria`,
    );
  }
  if (!given && skipped.length > 0) {
    ws.system.warn(`${name}: left out of the criteria: ${listSome([...new Set(skipped)])}`);
  }
  return {
    title: title || titles[0],
    statements: given ? input.criterion : statements,
    overridden: !!title || given,
  };
}

export function migrateNotes(context: Context, input: MigrateInput): Promise<GoalRecord> {
  const { ws } = context;
  const source = ws.resolve(input.sourceGoalDir);
  requireFolder(ws, source);
  const id = path.basename(source);
  if (input.goalId && input.goalId !== id) {
    throw new GoalError(
      "usage",
      `--goal-id must be the source folder's name, "${id}"`,
      "Rename the folder to choose the ID",
    );
  }
  const to = destination(context, { ...input, goalsRoot: input.destinationGoalsRoot });
  const target = path.join(to.root, id);
  refuseOverlap(ws.relative(source), target);
  const files = readLegacyFiles(ws, source);
  const found = describe(ws, input, files.get(README_FILE)!, `${ws.relative(source)}/${README_FILE}`);
  const record = migrate(
    { id, path: ws.relative(source), files, ...found },
    { scope: input.scope, ownerRoot: to.ownerRoot },
    ws.system.now(),
  );
  const confirm = (): void => {
    if (legacyDigest(readLegacyFiles(ws, source)) === legacyDigest(files)) return;
    throw new GoalError("io-error", `${ws.relative(source)}: changed during the import`, "Try again");
  };
  return to.goals.exclusively(async (goals) => {
    const existing = await existingAt(to, id);
    if (existing && !isSameMigration(existing, record)) {
      throw alreadyExists(target, "exists, and is not this import with these options");
    }
    if (!existing) await goals.create([record], { scope: to.place, confirm });
    return existing ?? record;
  });
}

/** The Markdown files of an unversioned goal folder, by name. */
function readLegacyFiles(ws: Workspace, dir: string): Map<string, string> {
  const folder = new Folder(ws, dir);
  const entries = folder.list("");
  if (!entries.has(README_FILE)) {
    throw new GoalError(
      "not-found",
      `${folder.label(README_FILE)}: is missing`,
      "Give a folder that has a README.md",
    );
  }
  requireAtMost(entries.size - 1, LIMITS.evidenceFiles, "files beside the README", "Join some of them");
  refuseAll(
    "invalid-input",
    [...entries.values()].filter(({ name, isFile }) => !isFile || evidenceName(name) !== name).map((
      { name, isFile },
    ) =>
      `Cannot import ${folder.label(name)}: ${
        isFile
          ? "its name must be letters, digits, '.', '_' or '-', ending in .md"
          : "it is not a regular file"
      }`
    ),
    "Rename it or move it away, then try again",
  );
  return new Map([...entries].map(([name, entry]) => {
    const limit = name === README_FILE ? LIMITS.markdownBytes : LIMITS.evidenceBytes;
    return [name, decode(folder.bytes(name, entry, limit), folder.label(name))];
  }));
}
