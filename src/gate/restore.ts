import path from "path-browserify";
import type { Restoration, RestoreInput } from "../../gen/types.ts";
import type { GoalHandle } from "../record/context.ts";
import { isProtection, protectedPath } from "../record/format/terms.ts";
import { withProjectItems } from "../record/settings.ts";
import { requireOpen } from "../record/transitions/guards.ts";
import { readTree } from "../record/tree/tree.ts";
import { lstat, withTemporaryFolder } from "../system/files.ts";
import { isWithin } from "../system/workspace.ts";
import { steersRunner } from "./ecosystems/files.ts";
import { labOverlay } from "./lab/changes.ts";
import { restoredTests, type VersionOverlay } from "./verdict/versions.ts";
import { OwnWork } from "./work/own-work.ts";

function copy(from: string, to: string): void {
  Deno.mkdirSync(path.dirname(to), { recursive: true });
  if (lstat(from)?.isSymlink) Deno.symlinkSync(Deno.readLinkSync(from), to);
  else Deno.copyFileSync(from, to);
}

/** Puts the tests and the protected files back as they were at the start. What it replaces is kept in the home. */
export async function restoreTests(goal: GoalHandle, input: RestoreInput): Promise<Restoration> {
  const { ws, home } = goal;
  const record = await goal.goals.read(goal.id);
  requireOpen(record);
  const work = await OwnWork.read(goal, record, await readTree(ws.root));
  const overlay: VersionOverlay = new Map();
  for (
    const { verify } of withProjectItems(record.goal.spec.ledger, await work.settings()).filter((it) =>
      !isProtection(it)
    )
  ) {
    const changes = await work.classified(verify);
    // A runner may fail a test file whose snapshots it does not use.
    const isSnapshotOfOldTest = (file: string) =>
      changes.some((it) => it.before && `${it.path}.snap` === file.replace("__snapshots__/", ""));
    const restored = restoredTests(
      changes,
      (it) => !steersRunner(it.after!.text) && !isSnapshotOfOldTest(it.path),
    );
    for (const [file, version] of restored) overlay.set(file, version);
  }
  for (const place of record.goal.spec.ledger?.flatMap((item) => protectedPath(item) ?? []) ?? []) {
    for (const { path, before } of await work.violations(place)) overlay.set(path, before);
  }
  const only = input.path.map((given) => ws.spelled(given));
  const chosen = [...overlay].filter(([file]) =>
    only.length === 0 || only.some((it) => it === "." || isWithin(it, file))
  );

  let kept: string | undefined;
  await withTemporaryFolder(async (stage) => {
    await work.contents.checkOut(labOverlay(chosen), stage, work.today.files);
    for (const [file, version] of chosen) {
      const place = `${ws.resolve(path.dirname(file), ws.root)}/${path.basename(file)}`;
      if (lstat(place)) {
        kept ??= home.ensure(
          `replaced/${ws.system.now().slice(0, 19).replace(/\D/g, "")}-${ws.system.randomHex(4)}`,
        );
        // The copy gets the suffix `.kept`, so that a test runner does not pick it up.
        copy(place, `${kept}/${file}.kept`);
        Deno.removeSync(place);
      }
      if (version) copy(`${stage}/${file}`, place);
    }
  });
  const names = (isBack: boolean) =>
    chosen.filter(([, version]) => !!version === isBack).map(([file]) => file).sort();
  return { goalID: goal.id, restored: names(true), removed: names(false), keptIn: kept && ws.relative(kept) };
}
