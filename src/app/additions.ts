import { contract as ledgerFile } from "../../gen/files/ledger-file.ts";
import type { ItemDraft, Protection } from "../../gen/types.ts";
import { requireShellSyntax } from "../exec/checks.ts";
import { GoalError } from "../model/base/errors.ts";
import { plural, trim } from "../model/base/text.ts";
import { validated } from "../model/base/validate.ts";
import type { Additions } from "../model/gate/items.ts";
import { protectionItem } from "../model/ledger/protection.ts";
import type { Workspace } from "../system/workspace.ts";
import { readTree } from "../worktree/tree.ts";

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

async function protect(ws: Workspace, given: string): Promise<Protection> {
  const { readPaths } = await import("../worktree/protected-paths.ts");
  const path = ws.spelled(given);
  const { fingerprint, files, rules } = await readPaths(ws.root, [path]);
  if (files.size > 0) return { path, fingerprint, ignoreFiles: rules };
  throw new GoalError(
    "not-found",
    `Cannot protect "${given}": it matches no file`,
    "Name a file or folder, not a pattern",
  );
}

/** Checks new items, and observes what the ledger needs to know of the workspace as they are added. */
export async function gatherAdditions(
  ws: Workspace,
  flags: ItemFlags,
  { others = [], hasBaseline = false }: { others?: readonly ItemDraft[]; hasBaseline?: boolean } = {},
): Promise<Additions> {
  const typed = [...pairedItems(flags), ...others];
  requireShellSyntax(typed);
  const protections = await Promise.all(flags.protect.map((path) => protect(ws, path)));
  const drafts = [...typed, ...protections.map(protectionItem)];
  return {
    drafts,
    tree: drafts.length > 0 && !hasBaseline ? (await readTree(ws.root)).fingerprint : undefined,
    protections,
  };
}
