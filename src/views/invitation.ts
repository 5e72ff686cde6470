// What a session with no goal is told as it starts. Only here does an agent learn its session's ID.
import type { BrokenRecord } from "../../gen/types.ts";
import { Standings } from "../model/backlog/state.ts";
import type { GoalSummary } from "../model/backlog/summary.ts";
import { plural } from "../model/base/text.ts";
import { inline } from "./markdown.ts";

const GOALS_SHOWN = 10;
const TITLE_LIMIT = 80;

export function invitation(
  { goals, broken }: { goals: readonly GoalSummary[]; broken: readonly BrokenRecord[] },
  standings: Standings,
  sessionId: string,
): string {
  const start = `\`goal start GOAL --session-id ${sessionId}\``;
  const open = goals.filter(({ outcome }) => outcome === "open");
  const shown = [...new Set([...standings.ready().slice(0, GOALS_SHOWN), ...open.slice(0, 2 * GOALS_SHOWN)])]
    .slice(0, GOALS_SHOWN);
  return [
    open.length > 0
      ? `Open goals in this workspace. Only if you are asked to work on one, or create one, run ${start}.`
      : `No goal is open in this workspace. If you create one with \`goal init\`, run ${start}.`,
    ...shown.map((goal) =>
      `- \`${goal.id}\` (${standings.of(goal).state}): ${inline(goal.title, TITLE_LIMIT)}`
    ),
    open.length > GOALS_SHOWN && `- …and ${open.length - GOALS_SHOWN} more: \`goal list --outcome open\``,
    broken.length > 0
    && `${plural(broken.length, "record")} could not be read: \`goal status\` says what to do.`,
  ].filter(Boolean).join("\n");
}
