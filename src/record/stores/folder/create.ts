// Making goals appear. The caller holds the backlog's lock.
import {
  bestEffort,
  isOccupied,
  removeTree,
  temporaryName,
  writeLargeTree,
} from "../../../system/durable.ts";
import { GoalError } from "../../../system/errors.ts";
import { LIMITS, requireAtMost } from "../../../system/limits.ts";
import { Workspace } from "../../../system/workspace.ts";
import { evidenceFolders } from "../../codec/encode.ts";
import { renderReadme } from "../../codec/readme.ts";
import { ATTEMPTS, isLeftover, README_FILE } from "../../format/layout.ts";
import { goalID, type GoalRecord } from "../../format/record.ts";
import { ensureRootSettings } from "./settings.ts";

/** The Go implementation stages without our lock, so its temporary folders are removed only after this long. */
const ABANDONED_AFTER_MS = 60 * 60 * 1000;

function sweep(ws: Workspace, root: string, entries: readonly Deno.DirEntry[]): void {
  for (const { name } of entries.filter((entry) => isLeftover(entry.name))) {
    bestEffort(ws, () => {
      const age = Date.now() - (ws.disk.stat(`${root}/${name}`)?.mtime?.getTime() ?? 0);
      if (name.startsWith(".goal-create-") || age > ABANDONED_AFTER_MS) removeTree(ws, `${root}/${name}`);
    });
  }
}

export interface NewGoal {
  record: GoalRecord;
  files: ReadonlyMap<string, string>;
}

/** Stages every goal, and then makes each appear in one rename. */
export async function publishNew(
  ws: Workspace,
  root: string,
  goals: readonly NewGoal[],
  confirm?: () => void | Promise<void>,
): Promise<void> {
  const entries = ws.disk.list(root);
  const present = entries.filter(({ name, isDirectory }) => isDirectory && name[0] !== ".").length;
  requireAtMost(
    present + goals.length,
    LIMITS.goals,
    `goals in ${ws.relative(root)}`,
    "Use another goals root",
  );
  sweep(ws, root, entries);
  const settings = goals.some(({ record }) => record.goal.spec.scope === "project")
    ? ensureRootSettings(ws, root)
    : {};

  const stage = `${root}/${temporaryName(ws, "create")}`;
  const staged = new Map(
    goals.flatMap(({ record, files }) =>
      [...files, [README_FILE, renderReadme(record)], ...Object.entries(settings)]
        .map(([name, text]) => [`${goalID(record)}/${name}`, text] as const)
    ),
  );
  const ids = goals.map(({ record }) => goalID(record));
  let made = 0;
  try {
    await writeLargeTree(ws, stage, staged, [
      ...ids.map((id) => `${id}/${ATTEMPTS}`),
      ...evidenceFolders(staged.keys()),
    ]);
    await confirm?.();
    for (const id of ids) {
      if (!isOccupied(ws, `${root}/${id}`)) removeTree(ws, `${root}/${id}`);
      ws.disk.rename(`${stage}/${id}`, `${root}/${id}`);
      made++;
    }
    bestEffort(ws, () => ws.disk.remove(stage));
    ws.disk.sync(root);
  } catch (error) {
    bestEffort(ws, () => removeTree(ws, stage));
    if (made === 0) throw error;
    const { code, message } = ws.failure(error);
    throw new GoalError(
      code,
      `${ws.relative(`${root}/${ids[made - 1]}`)} was created, but may not survive a power cut: ${message}`,
      "Check the disk. The next write to the goal syncs it",
    );
  }
}
