// What the stop hook tells an agent that wants to stop too soon.
import type { LedgerView } from "../../gen/types.ts";
import { shortID } from "../model/ledger/terms.ts";
import { isProven } from "../model/ledger/view.ts";
import { code, inline } from "./markdown.ts";
import { itemWords } from "./wording.ts";

const ITEMS_SHOWN = 8;
const TEXT_LIMIT = 120;

/** `goal` is the words that name the goal on the command line. */
export function objectionText(ledger: LedgerView, goal: string): string {
  const wayOut =
    `If it cannot go on without someone else, run \`goal pause ${goal} --as blocked --reason TEXT\` and say so.`;
  if (isProven(ledger)) {
    return `Every item of goal \`${ledger.goalID}\` is proven, but it is still open. Run \`goal finish ${goal}\`.\n${wayOut}`;
  }
  const open = ledger.items.filter(({ state }) => state !== "proven");
  return [
    `Goal \`${ledger.goalID}\` is not done: ${ledger.proven} of ${ledger.total} proven on the present files.`,
    ...open.slice(0, ITEMS_SHOWN).map((it) =>
      `- ${shortID(it.id)} ${itemWords(it)}: ${inline(it.item, TEXT_LIMIT)} ${code(it.verify, TEXT_LIMIT)}`
    ),
    ...open.length > ITEMS_SHOWN ? [`- …and ${open.length - ITEMS_SHOWN} more`] : [],
    `Do the work, check it with \`goal verify ${goal}\`, and end with \`goal finish ${goal}\`.`,
    wayOut,
  ].join("\n");
}
