// A protection is an ordinary item, whose check goal itself carries out.
import type { ItemDraft, LedgerItem, Protection } from "../../../gen/types.ts";
import { shellWord } from "../../system/text.ts";
import type { GoalRecord } from "./record.ts";

const word = (path: string): string => shellWord(path.startsWith("-") ? `./${path}` : path);
const PROTECTION =
  /^goal fingerprint --(?:unchanged|expect sha256:\w+) (?:[\w./:@%+=,-]+|'(?:[^']|'\\'')*')$/;

/** The work may not change or remove the files that were under `path` at the start. */
export function protectionItem(path: string): ItemDraft {
  return { item: `${path} is unchanged`, verify: `goal fingerprint --unchanged ${word(path)}` };
}

export const isProtection = ({ verify }: Pick<ItemDraft, "verify">): boolean => PROTECTION.test(verify);

/** The path that an item protects, if it was made by `protectionItem`. */
export function protectedPath(item: Pick<ItemDraft, "verify">): string | undefined {
  const quoted = isProtection(item)
    ? /^goal fingerprint --unchanged (.*)/s.exec(item.verify)?.[1]
    : undefined;
  return quoted?.replace(/^'|'$/g, "").replaceAll(`'\\''`, "'").replace(/^\.\/-/, "-");
}

/** The protections that an earlier release stored, by their checks. Each holds one path to a fingerprint. */
export function protections(record: GoalRecord): Map<string, Protection> {
  return new Map(
    record.witness?.protections?.map((
      it,
    ) => [`goal fingerprint --expect ${it.fingerprint} ${word(it.path)}`, it]),
  );
}

/** The items that ask for work. Protections alone are no plan. */
export function workItems(record: GoalRecord): LedgerItem[] {
  return (record.goal.spec.ledger ?? []).filter((item) => !isProtection(item));
}
