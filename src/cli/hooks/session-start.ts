import type { BrokenRecord, HookReply, HookSessionStartInput } from "../../../gen/types.ts";
import { readStandings } from "../../backlog/standings.ts";
import { Standings } from "../../backlog/states/state.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { inline } from "../../system/formats/markdown.ts";
import { plural } from "../../system/text.ts";
import type { Workspace } from "../../system/workspace.ts";
import { type HookCall, onCall } from "./call.ts";

async function introduction({ context, event, sessionId, attached }: HookCall): Promise<string | undefined> {
  const hooks = () => import("./work.ts");
  if (context.ws.system.env("GOAL_PHASE")) {
    // The prompt of `goal run` holds the brief, until the host compacts it.
    return event.source === "compact" ? (await hooks()).runBrief(context) : undefined;
  }
  const brief = attached && await (await hooks()).sessionBrief(context, sessionId);
  if (brief) return brief;
  const found = await readStandings(context);
  return invitation(found, found.standings, sessionId);
}

export default async function sessionStart(
  input: HookSessionStartInput,
  ws: Workspace,
  givenRoot?: string,
): Promise<HookReply> {
  const context = await onCall(input, ws, givenRoot, introduction);
  if (!context) return {};
  return input.dialect === "cursor"
    ? { additional_context: context }
    : { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: context } };
}

// What a session with no goal is told as it starts. Only here does an agent learn its session's ID.

const GOALS_SHOWN = 10;
const TITLE_LIMIT = 80;

function invitation(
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
