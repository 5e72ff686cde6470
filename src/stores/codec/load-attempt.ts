import { contract as attemptContract } from "../../../gen/records/goal-attempt.ts";
import type { GoalAttempt } from "../../../gen/types.ts";
import { refuseConflictMarkers } from "../../formats/read-yaml.ts";
import { digest } from "../../model/base/digest.ts";
import { GoalError, RECOVER_HINT } from "../../model/base/errors.ts";
import { withLf } from "../../model/base/text.ts";
import { ATTEMPTS, manifest } from "../../model/record/layout.ts";
import { decodeRecordFile, readDocument, refuseInvalid } from "./documents.ts";
import type { Folder } from "./folder.ts";

/** Reads an artifact as it was stored, undoing git's conversion of line ends if there was one. */
export function readArtifact(
  folder: Folder,
  path: string,
  entry: { isFile: boolean } | undefined,
  expected: string,
): string {
  const bytes = folder.bytes(path, entry);
  const text = decodeRecordFile(folder, path, bytes);
  if (digest(bytes) === expected) return text;
  if (digest(withLf(text)) === expected) return withLf(text);
  refuseConflictMarkers(text, folder.label(path));
  throw new GoalError(
    "invalid-record",
    `${folder.label(path)}: does not match its digest in attempt.yaml, so it was changed after it was stored`,
    RECOVER_HINT,
  );
}

/** Loads one attempt, and checks that its folder holds exactly the files that it lists. A folder with no files is not an attempt. */
export function loadAttempt(
  folder: Folder,
  entry: Deno.DirEntry,
  keep: (path: string, text: string) => void,
): GoalAttempt | undefined {
  const attemptDir = `${ATTEMPTS}/${entry.name}`;
  const files = folder.listIfPresent(attemptDir, entry);
  if (!files.has("attempt.yaml") && folder.hasNoFiles(attemptDir)) return undefined;
  const attempt = readDocument(
    folder,
    attemptContract,
    `${attemptDir}/attempt.yaml`,
    files.get("attempt.yaml"),
  );
  const artifacts = manifest(attempt);
  const evidence = folder.listIfPresent(
    `${attemptDir}/evidence`,
    files.get("evidence"),
    (name) => artifacts.has(`evidence/${name}`),
  );
  for (const [name, file] of evidence) files.set(`evidence/${name}`, file);

  const problems = [];
  if (attempt.metadata.name !== entry.name) {
    problems.push(`${attemptDir}/attempt.yaml: metadata.name must be "${entry.name}"`);
  }
  for (const name of files.keys()) {
    if (name !== "attempt.yaml" && name !== "evidence" && !artifacts.has(name)) {
      problems.push(
        `${attemptDir}/${name}: is not listed in attempt.yaml`,
      );
    }
  }
  refuseInvalid(folder, problems);
  for (const [name, expected] of artifacts) {
    keep(`${attemptDir}/${name}`, readArtifact(folder, `${attemptDir}/${name}`, files.get(name), expected));
  }
  return attempt;
}
