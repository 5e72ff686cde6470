// What a session with no goal is told as it starts. Only here does an agent learn its session's ID.
import type { BrokenRecord } from "../../gen/types.ts";
import type { GoalSummary } from "../model/backlog/summary.ts";
import { plural } from "../model/base/text.ts";
import { inline } from "./markdown.ts";

const GOALS_SHOWN = 10;
const TITLE_LIMIT = 80;

export function invitation(
  { goals, broken }: { goals: readonly GoalSummary[]; broken: readonly BrokenRecord[] },
  sessionId: string,
): string {
  const attach = `\`goal attach GOAL --session-id ${sessionId}\``;
  const open = goals.filter(({ outcome }) => outcome === "open");
  const activeFirst = [
    ...open.filter(({ execution }) => execution === "active"),
    ...open.filter(({ execution }) => execution !== "active"),
  ];
  return [
    open.length > 0
      ? `Open goals in this workspace. Only if you are asked to work on one, or create one, run ${attach} and \`goal brief GOAL\`.`
      : `No goal is open in this workspace. If you create one with \`goal init\`, run ${attach}.`,
    ...activeFirst.slice(0, GOALS_SHOWN).map(({ id, execution, title }) =>
      `- \`${id}\` (${execution}): ${inline(title, TITLE_LIMIT)}`
    ),
    open.length > GOALS_SHOWN && `- …and ${open.length - GOALS_SHOWN} more: \`goal list --outcome open\``,
    broken.length > 0 && `${plural(broken.length, "record")} could not be read: \`goal validate\` says why.`,
  ].filter(Boolean).join("\n");
}
