import path from "path-browserify";
import { contract } from "../../gen/commands/promote.ts";
import { refuseAll } from "../domain/base/errors.ts";
import { requireVersion } from "../domain/transitions/guards.ts";
import { isSamePromotion, promote, requirePromotable } from "../domain/transitions/promotion.ts";
import { ignoredLinks } from "../proof/ignored-links.ts";
import { describeLeaks } from "../proof/leaks.ts";
import { destination } from "../store/catalog/roots.ts";
import { selectGoal } from "../store/catalog/select.ts";
import { Folder } from "../store/files/folder.ts";
import { holding, lockFolder, requireFolder } from "../store/files/locks.ts";
import { loadRecord } from "../store/read/load.ts";
import { loadWhole } from "../store/read/sources.ts";
import { Workspace } from "../store/workspace.ts";
import {
  alreadyExists,
  isOccupied,
  publishNew,
  refuseOverlap,
  withNewGoalLocks,
} from "../store/write/create.ts";
import { afterImages } from "../store/write/images.ts";
import { refuseCycle } from "../store/write/links.ts";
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
  for (const warning of await ignoredLinks(ws.root, markdown)) ws.host.warn(warning);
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
      const copy = promote(record, files, ownerRoot, ws.host.now());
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
      if (!input.ownerRoot) ws.host.warn(`Took "${ownerRoot}" as the owner root; --owner-root names another`);
      return referenceTo(copy);
    });
  },
  text: confirmation("Promoted"),
});
