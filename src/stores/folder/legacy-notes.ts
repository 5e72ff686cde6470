import { GoalError, refuseAll } from "../../model/base/errors.ts";
import { LIMITS, requireAtMost } from "../../model/base/limits.ts";
import { decode } from "../../model/base/text.ts";
import { evidenceName } from "../../model/record/evidence.ts";
import { README_FILE } from "../../model/record/layout.ts";
import type { Workspace } from "../../system/workspace.ts";
import { Folder } from "../codec/folder.ts";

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
