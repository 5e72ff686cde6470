// The project's settings. Most commands only need to learn that there are none, so the parser is loaded on demand.
import type { ItemDraft, LedgerItem, Settings } from "../../gen/types.ts";
import { readInput } from "../system/input.ts";
import { LIMITS } from "../system/limits.ts";
import type { Workspace } from "../system/workspace.ts";
import { toItem } from "./transitions/items.ts";

export const SETTINGS_FILE = "goal.config.yaml";

export const NO_SETTINGS: Settings = { checks: [], tests: [], code: [], replay: true };

/** `name` is what errors call the file. One that holds only comments sets nothing. */
export async function parseSettings(text: string, name = SETTINGS_FILE): Promise<Settings> {
  if (!/^\s*[^\s#]/m.test(text)) return NO_SETTINGS;
  const [{ contract }, { parseTypedFile }] = await Promise.all([
    import("../../gen/files/settings-file.ts"),
    import("../system/formats/typed-file.ts"),
  ]);
  return parseTypedFile(text, name, { contract, example: `checks: [npm test]` });
}

/** Today's settings. */
export async function readSettings(ws: Workspace): Promise<Settings> {
  if (!ws.disk.stat(`${ws.root}/${SETTINGS_FILE}`)) return NO_SETTINGS;
  return await parseSettings(readInput(ws, SETTINGS_FILE, LIMITS.yamlBytes, ws.root));
}

export const hasProjectChecks = async (ws: Workspace): Promise<boolean> =>
  (await readSettings(ws)).checks.length > 0;

const PROJECT_ITEM = "The project's check passes";

export const isProjectItem = ({ item }: ItemDraft): boolean => item === PROJECT_ITEM;

/** The project's checks, as the items that a run confirms and that an achieved goal adopts. */
export function projectItems({ checks }: Pick<Settings, "checks">): LedgerItem[] {
  return [...new Set(checks)].map((verify) => toItem({ item: PROJECT_ITEM, verify }));
}

/** `items`, followed by those of the project's checks that none of them runs. */
export function withProjectItems<T extends ItemDraft>(
  items: readonly T[] = [],
  settings: Pick<Settings, "checks">,
): (T | LedgerItem)[] {
  return [
    ...items,
    ...projectItems(settings).filter((it) => !items.some(({ verify }) => verify === it.verify)),
  ];
}
