import path from "path-browserify";
import { GoalError } from "../system/errors.ts";
import { inputName, isStdin, readInput } from "../system/input.ts";
import { LIMITS } from "../system/limits.ts";
import { describeLeaks } from "../system/secrets/leaks.ts";
import { withLf, withoutBom } from "../system/text.ts";
import type { Workspace } from "../system/workspace.ts";
import { type EvidenceFile, importedEvidence } from "./format/evidence.ts";

/** Text from `--NAME` or `--NAME-file`. A file gives the same text however it was saved. */
export function textOrFile(
  ws: Workspace,
  name: string,
  given: { text?: string; file?: string },
  limit: number,
): string | undefined {
  if (given.text && given.file) {
    throw new GoalError("usage", `--${name} cannot go with --${name}-file`, "Give only one");
  }
  return given.file ? withLf(withoutBom(readInput(ws, given.file, limit))) : given.text;
}

/** Warns at once of anything that `promote` would refuse, since stored text cannot be edited. */
export async function warnOfLeaks(
  ws: Workspace,
  name: string,
  text: string | undefined,
): Promise<void> {
  const [first, ...others] = text ? await describeLeaks(name, text, ws.root) : [];
  const more = others.length > 0 ? `, as do ${others.length} more lines` : "";
  if (first) {
    ws.system.warn(`${first}${more}. A goal that holds it should not be committed, and cannot be promoted`);
  }
}

export async function importEvidence(ws: Workspace, paths: readonly string[]): Promise<EvidenceFile[]> {
  const files = paths.map((path) => readEvidence(ws, path));
  for (const [index, { text, fenced }] of files.entries()) {
    await warnOfLeaks(ws, inputName(paths[index]), fenced ? text.slice(text.indexOf("\n") + 1) : text);
  }
  return files;
}

function readEvidence(ws: Workspace, given: string): EvidenceFile {
  const name = isStdin(given) ? `stdin-${ws.system.randomHex(6)}.txt` : path.basename(given);
  return importedEvidence(name, readInput(ws, given, LIMITS.evidenceBytes));
}
