import path from "path-browserify";
import { contract } from "../../gen/commands/promote.ts";
import { describeLeaks } from "../exec/leaks.ts";
import { refuseAll } from "../model/base/errors.ts";
import { requireVersion } from "../model/transitions/guards.ts";
import { isSamePromotion, promote, requirePromotable } from "../model/transitions/promotion.ts";
import { afterImages } from "../stores/codec/encode.ts";
import { Folder } from "../stores/codec/folder.ts";
import { loadRecord } from "../stores/codec/load.ts";
import { loadWhole } from "../stores/codec/sources.ts";
import {
  alreadyExists,
  isOccupied,
  publishNew,
  refuseOverlap,
  withNewGoalLocks,
} from "../stores/folder/create.ts";
import { refuseCycle } from "../stores/folder/links.ts";
import { destination } from "../stores/folder/roots.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { holding, lockFolder, requireFolder } from "../system/locks.ts";
import { Workspace } from "../system/workspace.ts";
import { ignoredLinks } from "../worktree/ignored-links.ts";
import { defineCommand } from "./command.ts";
import { confirmation, referenceTo } from "./shared/reference.ts";

async function requirePortable(
  ws: Workspace,
  folder: Folder,
  files: ReadonlyMap<string, string>,
): Promise<void> {
  const leaks: string[][] = [];
  for (const [file, text] of files) leaks.push(await describeLeaks(folder.label(file), text, ws.root));
  refuseAll(
    "not-portable",
    leaks.flat(),
    "Stored files are immutable. Start a project goal with `goal init --scope project`, and import cleaned evidence",
  );
  const markdown = [...files].filter(([file]) => file.endsWith(".md")).map(([file, text]) => ({
    name: folder.label(file),
    text,
  }));
  for (const warning of await ignoredLinks(ws.root, markdown)) ws.system.warn(warning);
}

export default defineCommand({
  summary: "Copy a paused workspace goal into the project, to commit",
  details:
    "It refuses credentials and local paths, naming file and line. The source is left as it is, hidden by its copy.",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser --expected-resource-version 7"],
  async run(input, ws) {
    const source = await selectGoal(ws, input, { preferSource: true });
    requireFolder(ws, source);
    const { root, ownerRoot } = destination(ws, {
      ...input,
      goalsRoot: input.destinationGoalsRoot,
      scope: "project",
    });
    const target = `${root}/${path.basename(source)}`;
    refuseOverlap(ws, source, target);
    // Screening is slow, so it holds up nobody. Every write advances the version, which is checked again below.
    const folder = new Folder(ws, source);
    const { record, files } = await holding([() => lockFolder(ws, source, false)], () => loadWhole(folder));
    requireVersion(record, input.expectedResourceVersion);
    requirePromotable(record);
    await requirePortable(ws, folder, files);
    return withNewGoalLocks(ws, target, source, async () => {
      requireVersion(loadRecord(new Folder(ws, source)), input.expectedResourceVersion);
      const copy = promote(record, files, ownerRoot, ws.system.now());
      if (isOccupied(ws, target)) {
        const existing = loadWhole(new Folder(ws, target)).record;
        if (!isSamePromotion(existing, copy)) {
          throw alreadyExists(ws, target, "exists, and is not a promotion of this goal as it is now");
        }
        ws.disk.sync(root);
        return referenceTo(existing);
      }
      await refuseCycle(ws, root, copy);
      publishNew(ws, root, {
        record: copy,
        files: new Map([...files, ...afterImages(record, copy)]),
        source,
      });
      if (!input.ownerRoot) {
        ws.system.warn(`Took "${ownerRoot}" as the owner root; --owner-root names another`);
      }
      return referenceTo(copy);
    });
  },
  text: confirmation("Promoted"),
});
