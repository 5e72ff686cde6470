// A protection is an ordinary item whose check compares the fingerprint of one path.
import type { ItemDraft, LedgerItem, Protection } from "../../../gen/types.ts";
import { shellWord } from "../base/text.ts";
import type { GoalRecord } from "../record/record.ts";

export function protectionItem({ path, fingerprint }: Protection): ItemDraft {
  const word = shellWord(path.startsWith("-") ? `./${path}` : path);
  return { item: `${path} is unchanged`, verify: `goal fingerprint --expect ${fingerprint} ${word}` };
}

/** The goal's protections, by the check that each one stands behind. */
export function protections(record: GoalRecord): Map<string, Protection> {
  return new Map(record.witness?.protections?.map((frozen) => [protectionItem(frozen).verify, frozen]));
}

/** The items that ask for work. Protections alone are no plan. */
export function workItems(record: GoalRecord): LedgerItem[] {
  const guarded = protections(record);
  return (record.goal.spec.ledger ?? []).filter(({ verify }) => !guarded.has(verify));
}
