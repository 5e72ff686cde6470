import path from "path-browserify";
import { contract as ledgerFile } from "../../../gen/files/ledger-file.ts";
import type { ItemDraft, LedgerAddInput, LedgerAddition, Settings } from "../../../gen/types.ts";
import type { GoalHandle } from "../../record/context.ts";
import { referenceTo } from "../../record/format/record.ts";
import { protectionItem } from "../../record/format/terms.ts";
import { readSettings } from "../../record/settings.ts";
import { type Additions, appendItems, newItems } from "../../record/transitions/items.ts";
import type { Tree } from "../../record/tree/listing.ts";
import { isIgnoredFolder, readTree } from "../../record/tree/tree.ts";
import { GoalError } from "../../system/errors.ts";
import { readTypedFile } from "../../system/formats/typed-file.ts";
import { validated } from "../../system/formats/validate.ts";
import { plural, trim } from "../../system/text.ts";
import { isWithin, type Workspace } from "../../system/workspace.ts";
import { foldersEntered, inFolder } from "../checks/check-text.ts";
import { requireSoundChecks } from "../checks/drafts.ts";
import { markStart } from "../work/start.ts";

export interface ItemFlags {
  item: string[];
  verify: string[];
  protect: string[];
}

function pairedItems({ item, verify }: ItemFlags): ItemDraft[] {
  const hint = "Give each item as --item TEXT --verify COMMAND";
  if (item.length !== verify.length) {
    throw new GoalError(
      "usage",
      `Got ${plural(item.length, "--item flag")} but ${plural(verify.length, "--verify flag")}`,
      hint,
    );
  }
  const drafts = item.map((text, index) => ({ item: trim(text), verify: trim(verify[index]) }));
  const locate = ([index, key]: readonly string[]) =>
    key ? `--${key} number ${Number(index) + 1}` : "The ledger";
  return validated(ledgerFile, drafts, { code: "invalid-input", hint, locate });
}

function protect(ws: Workspace, tree: Tree, given: string): ItemDraft {
  const [spelled, target] = [ws.spelled(given), ws.relative(ws.resolve(given))];
  if (
    [...tree.files.keys()].some((file) => target === "." || isWithin(spelled, file) || isWithin(target, file))
  ) {
    return protectionItem(spelled);
  }
  throw new GoalError(
    "not-found",
    `Cannot protect "${given}": it matches no file${
      ws.disk.stat(ws.resolve(given)) ? " that is not ignored" : ""
    }`,
    "Name a file or folder, not a pattern",
  );
}

/** Refuses a check that would run where the tree does not reach, as no proof could notice a change there. */
async function requireInTree(ws: Workspace, folder: string, drafts: readonly ItemDraft[]): Promise<void> {
  const entered = drafts.flatMap(({ verify }) => foldersEntered(verify)).map((it) => path.join(folder, it))
    .filter((it) => !/^\.\.?(\/|$)/.test(it) && ws.disk.stat(`${ws.root}/${it}/.git`));
  for (const place of new Set([...folder === "." || drafts.length === 0 ? [] : [folder], ...entered])) {
    if (!await isIgnoredFolder(ws.root, place)) continue;
    throw new GoalError(
      "invalid-input",
      `Cannot add a check that runs in "${place}": that folder is ignored, so no proof would cover its files`,
      "Add it from a folder that is not ignored, or make the goal in that folder's own repository",
    );
  }
}

/**
 * Checks new items, and observes what the ledger needs to know of the workspace as they are added. Items that were
 * `typed`, like those in `flags`, run in the present folder, and `others` at the workspace's root. `present` is the
 * tree, if it had to be read.
 */
export async function gatherAdditions(
  ws: Workspace,
  flags: ItemFlags,
  { typed = [], others = [], hasBaseline = false }: {
    typed?: readonly ItemDraft[];
    others?: readonly ItemDraft[];
    hasBaseline?: boolean;
  } = {},
): Promise<Additions & { present?: Tree }> {
  const [local, folder] = [[...pairedItems(flags), ...typed], ws.relative(ws.real(ws.base))];
  requireSoundChecks([...local, ...others]);
  await requireInTree(ws, folder, local);
  const checks = [
    ...local.map(({ item, verify }) => ({ item, verify: inFolder(folder, trim(verify)) })),
    ...others,
  ];
  const tree = flags.protect.length > 0 || (checks.length > 0 && !hasBaseline)
    ? await readTree(ws.root)
    : undefined;
  return {
    drafts: [...checks, ...flags.protect.map((given) => protect(ws, tree!, given))],
    tree: tree?.fingerprint,
    present: tree,
  };
}

/** The project's suite, which every planned goal has among its checks: that of the settings, or else the usual one. */
export async function suiteChecks(ws: Workspace): Promise<Pick<Settings, "checks">> {
  const { checks } = await readSettings(ws);
  const usual = checks.length === 0 && await usualSuite(ws);
  return { checks: usual ? [usual] : checks };
}

/** The test command that the project's files suggest. */
export async function usualSuite({ root }: Workspace): Promise<string | undefined> {
  const [{ suiteOf }, { projectAt }] = await Promise.all([
    import("../ecosystems/ecosystems.ts"),
    import("../ecosystems/names.ts"),
  ]);
  return suiteOf(projectAt(root));
}

const EXAMPLE = `[{"item": "Tests pass", "verify": "npm test"}]`;

export async function addItems(goal: GoalHandle, input: LedgerAddInput): Promise<LedgerAddition> {
  const { ws } = goal;
  const typed = input.file
    ? readTypedFile(ws, input.file, { contract: ledgerFile, example: EXAMPLE })
    : [];
  const hasBaseline = !!(await goal.goals.read(goal.id)).goal.status.baselineTree;
  const additions = await gatherAdditions(ws, input, { typed, hasBaseline });
  if (additions.drafts.length === 0) {
    throw new GoalError(
      "usage",
      "There are no items to add",
      "Give --item TEXT --verify COMMAND, --file or --protect",
    );
  }
  const { record, result: added } = await goal.goals.update(goal.id, (current, moment) => ({
    record: appendItems(current, additions, moment),
    result: newItems(current, additions.drafts),
  }), input);
  await markStart(goal, additions.present);
  return { ...referenceTo(record), added, total: record.goal.spec.ledger!.length };
}
