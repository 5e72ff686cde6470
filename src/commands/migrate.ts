import path from "path-browserify";
import { contract } from "../../gen/commands/migrate.ts";
import type { MigrateInput } from "../../gen/types.ts";
import { GoalError } from "../model/base/errors.ts";
import { listSome, trim } from "../model/base/text.ts";
import { parseLegacyReadme } from "../model/documents/legacy-readme.ts";
import { README_FILE } from "../model/record/layout.ts";
import { isSameMigration, legacyDigest, type LegacyGoal, migrate } from "../model/transitions/migration.ts";
import { Folder } from "../stores/codec/folder.ts";
import { loadRecord } from "../stores/codec/load.ts";
import { readLegacyFiles } from "../stores/codec/sources.ts";
import {
  alreadyExists,
  creationOf,
  isOccupied,
  publishNew,
  refuseOverlap,
  withNewGoalLocks,
} from "../stores/folder/create.ts";
import { destination } from "../stores/folder/roots.ts";
import { requireFolder } from "../system/locks.ts";
import { Workspace } from "../system/workspace.ts";
import { defineCommand } from "./command.ts";
import { confirmation, referenceTo } from "./shared/reference.ts";

/** The title and the criteria: from the flags where they are given, otherwise from the README. */
function describe(
  ws: Workspace,
  input: MigrateInput,
  readme: string,
  name: string,
): Pick<LegacyGoal, "title" | "statements" | "overridden"> {
  const { titles, statements, skipped } = parseLegacyReadme(readme);
  const title = trim(input.title ?? "");
  if (!title && titles.length !== 1) {
    const found = titles.length === 0
      ? "has no level-1 heading"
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

export default defineCommand({
  summary: "Import a folder of Markdown notes as a goal",
  details:
    "The README gives the title and the criteria. Every file is kept in a first, closed attempt, and the source is not changed.",
  input: contract,
  outputs: ["outputs/goal-reference"],
  effect: "write",
  examples: ["--source-goal-dir notes/fix-the-parser"],
  run(input, ws) {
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
    const { root, ownerRoot } = destination(ws, { ...input, goalsRoot: input.destinationGoalsRoot });
    const target = `${root}/${id}`;
    refuseOverlap(ws, source, target);
    const files = readLegacyFiles(ws, source);
    const found = describe(ws, input, files.get(README_FILE)!, `${ws.relative(source)}/${README_FILE}`);
    const record = migrate(
      { id, path: ws.relative(source), files, ...found },
      { scope: input.scope, ownerRoot },
      ws.system.now(),
    );
    const creation = creationOf(record);
    const confirm = (): void => {
      if (legacyDigest(readLegacyFiles(ws, source)) === legacyDigest(files)) return;
      throw new GoalError("io-error", `${ws.relative(source)}: changed during the import`, "Try again");
    };
    return withNewGoalLocks(ws, target, source, () => {
      if (!isOccupied(ws, target)) {
        publishNew(ws, root, { ...creation, confirm });
        return referenceTo(record);
      }
      const existing = loadRecord(new Folder(ws, target), { thorough: true });
      if (!isSameMigration(existing, record)) {
        throw alreadyExists(ws, target, "exists, and is not this import with these options");
      }
      ws.disk.sync(root);
      return referenceTo(existing);
    });
  },
  text: confirmation("Imported"),
});
