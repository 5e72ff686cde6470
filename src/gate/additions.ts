import { contract as ledgerFile } from "../../gen/files/ledger-file.ts";
import type { FrozenIgnoreRules, ItemDraft } from "../../gen/types.ts";
import { GoalError } from "../domain/base/errors.ts";
import { plural, shellWord, trim } from "../domain/base/text.ts";
import { validated } from "../domain/base/validate.ts";
import type { Additions } from "../domain/ledger/items.ts";
import { requireShellSyntax } from "../proof/checks.ts";
import { readTree } from "../proof/tree.ts";
import type { Workspace } from "../store/workspace.ts";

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

async function protection(
  ws: Workspace,
  given: string,
): Promise<{ draft: ItemDraft; rules: FrozenIgnoreRules }> {
  const { readPaths } = await import("../proof/protected-paths.ts");
  const path = ws.relative(ws.resolve(given));
  const { fingerprint, files, rules } = await readPaths(ws.root, [path]);
  if (files.size === 0) {
    throw new GoalError(
      "not-found",
      `Cannot protect "${given}": it matches no file`,
      "Name a file or folder, not a pattern",
    );
  }
  const verify = `goal fingerprint --expect ${fingerprint} ${
    shellWord(path.startsWith("-") ? `./${path}` : path)
  }`;
  return { draft: { item: `${path} is unchanged`, verify }, rules };
}

/** Checks new items, and observes what the ledger needs to know of the workspace as they are added. */
export async function gatherAdditions(
  ws: Workspace,
  flags: ItemFlags,
  { others = [], hasBaseline = false }: { others?: readonly ItemDraft[]; hasBaseline?: boolean } = {},
): Promise<Additions> {
  const typed = [...pairedItems(flags), ...others];
  requireShellSyntax(typed);
  const protections = await Promise.all(flags.protect.map((path) => protection(ws, path)));
  const drafts = [...typed, ...protections.map(({ draft }) => draft)];
  return {
    drafts,
    tree: drafts.length > 0 && !hasBaseline ? (await readTree(ws.root)).fingerprint : undefined,
    ignoreRules: protections.map(({ rules }) => rules),
  };
}
