import type { Fingerprint, FingerprintInput } from "../../gen/types.ts";
import type { Context } from "../record/context.ts";
import { readTree } from "../record/tree/tree.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { listSome } from "../system/text.ts";
import { isWithin } from "../system/workspace.ts";

/** What a protection's check does when it is run by hand. The gate makes the same comparison itself. */
async function requireUnchanged(context: Context, paths: readonly string[]): Promise<void> {
  const [{ onGoal }, { OwnWork }] = await Promise.all([
    import("../backlog/select.ts"),
    import("./work/own-work.ts"),
  ]);
  await onGoal(context, {}, async (goal) => {
    const work = await OwnWork.read(goal, await goal.goals.read(goal.id), await readTree(goal.ws.root));
    const breaches = (await Promise.all(paths.map((path) => work.breachOf(path)))).join("").trim();
    if (breaches) throw new GoalError("fingerprint-mismatch", breaches, `Run \`goal restore ${THE_GOAL}\``);
  });
}

export async function takeFingerprint(
  context: Context,
  { path, expect, unchanged }: FingerprintInput,
): Promise<Fingerprint> {
  const { ws } = context;
  const paths = path.map((given) => ws.spelled(given));
  if (unchanged) await requireUnchanged(context, paths.length > 0 ? paths : ["."]);
  const { fingerprint, files } = paths.length > 0
    ? await (await import("../record/tree/disk-listing.ts")).readPaths(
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
