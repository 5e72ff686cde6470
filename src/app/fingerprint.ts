import type { Fingerprint, FingerprintInput } from "../../gen/types.ts";
import { GoalError } from "../model/base/errors.ts";
import { listSome } from "../model/base/text.ts";
import { isWithin, Workspace } from "../system/workspace.ts";
import { readTree } from "../worktree/tree.ts";

export async function takeFingerprint(
  ws: Workspace,
  { path, expect }: FingerprintInput,
): Promise<Fingerprint> {
  const paths = path.map((given) => ws.spelled(given));
  const { fingerprint, files } = paths.length > 0
    ? await (await import("../worktree/protected-paths.ts")).readPaths(
      ws.root,
      paths,
    )
    : await readTree(ws.root);
  if (expect && fingerprint !== expect) {
    throw new GoalError(
      "fingerprint-mismatch",
      `${listSome(paths) || "The tree"} changed: the fingerprint is ${fingerprint}, not the expected one`,
      "Undo the change, which `git status` may show. If it was meant, supersede the goal",
    );
  }
  const names = [...files.keys()];
  const empty = paths.filter((it) => !names.some((name) => it === "." || isWithin(it, name)));
  if (empty.length > 0) {
    throw new GoalError(
      "not-found",
      `No file matches ${listSome(empty)}`,
      "Name a file or folder, not a pattern",
    );
  }
  return { fingerprint, files: files.size };
}
