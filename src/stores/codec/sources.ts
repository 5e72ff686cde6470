// Reading whole folders that are about to be copied: a goal to promote, or notes to import.
import { GoalError, refuseAll } from "../../model/base/errors.ts";
import { LIMITS, requireAtMost } from "../../model/base/limits.ts";
import { decode } from "../../model/base/text.ts";
import { evidenceName } from "../../model/record/evidence.ts";
import * as layout from "../../model/record/layout.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import type { Workspace } from "../../system/workspace.ts";
import { readText } from "./documents.ts";
import { Folder } from "./folder.ts";
import { loadRecord } from "./load.ts";

const { ATTEMPTS, CRITERIA_FILE, GOAL_FILE, README_FILE, SNAPSHOTS, STAGE, WITNESS_FILE } = layout;

/** A record and the text of every canonical file. Anything else in its folder would be lost, so it is refused. */
export function loadWhole(folder: Folder): { record: GoalRecord; files: Map<string, string> } {
  const record = loadRecord(folder, { thorough: true, texts: "all" });
  const known = [GOAL_FILE, CRITERIA_FILE, WITNESS_FILE, README_FILE, SNAPSHOTS, ATTEMPTS, STAGE];
  refuseAll(
    "not-portable",
    [...folder.list("").keys()].filter((name) => !known.includes(name))
      .map((name) => `${folder.label(name)}: is not part of the record`),
    "Move it away, or import it with `goal checkpoint --evidence`",
  );
  const documents = [
    GOAL_FILE,
    CRITERIA_FILE,
    ...record.witness ? [WITNESS_FILE] : [],
    ...record.snapshots.map(({ spec }) => layout.snapshotPath(spec.revision)),
    ...record.attempts.map((attempt) => layout.attemptPath(attempt, "attempt.yaml")),
  ];
  const texts = documents.map((path) => [path, readText(folder, path, folder.probe(path))] as const);
  return { record, files: new Map([...texts, ...record.texts]) };
}

/** The Markdown files of an unversioned goal folder, by name. */
export function readLegacyFiles(ws: Workspace, dir: string): Map<string, string> {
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
