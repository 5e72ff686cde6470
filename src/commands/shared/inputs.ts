import { GoalError } from "../../domain/base/errors.ts";
import { withLf, withoutBom } from "../../domain/base/text.ts";
import type { EvidenceFile } from "../../domain/record/evidence.ts";
import { inputName, readEvidence, readInput } from "../../store/files/input.ts";
import type { Workspace } from "../../store/workspace.ts";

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

/** Reads evidence files, and warns at once of anything in them that `promote` would refuse. */
export async function importEvidence(ws: Workspace, paths: readonly string[]): Promise<EvidenceFile[]> {
  const files = paths.map((path) => readEvidence(ws, path));
  for (const [index, { text, fenced }] of files.entries()) {
    const { describeLeaks } = await import("../../proof/leaks.ts");
    const source = fenced ? text.slice(text.indexOf("\n") + 1) : text;
    const [first, ...others] = await describeLeaks(inputName(paths[index]), source, ws.root);
    const more = others.length > 0 ? `, as do ${others.length} more lines` : "";
    if (first) ws.host.warn(`${first}${more}. Evidence is immutable, so this goal cannot be promoted`);
  }
  return files;
}
