// What needs a person, on a terminal, and the phrases that other views share with it.
import type { Inbox, Need, Spend, Status } from "../../../gen/types.ts";
import { DEFAULT_PRIORITY, type Tags } from "../../record/format/tags.ts";
import type { Screen } from "../../system/screen.ts";
import { clip, plural } from "../../system/text.ts";

/** A span of time in its one or two largest units. */
export function durationWords(seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${Math.floor(seconds)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** The priority unless it is the usual one, the labels and the assignee. */
export function tagWords({ priority, labels = [], assignee }: Tags): string {
  const urgency = priority === undefined || priority === DEFAULT_PRIORITY ? [] : [`P${priority}`];
  return [...urgency, ...labels.map((label) => `#${label}`), ...assignee ? [`@${assignee}`] : []].join(" ");
}

export const NEED_WORDS: Record<Need["kind"], string> = {
  question: "has a question",
  stall: "stalled",
  approval: "needs approval",
  regression: "regressed",
  damage: "is damaged",
  link: "is held by a link",
  unlanded: "is proven, and has not landed",
  caveat: "has caveats",
  wait: "is waiting",
};

/** Whether something has gone wrong, and does not merely wait for a word. */
export const isTrouble = (kind: Need["kind"]): boolean =>
  !["approval", "caveat", "unlanded", "wait"].includes(kind);

const dollars = (amount: number): string => `$${amount.toFixed(amount < 0.01 ? 4 : 2)}`;

/** Such as "3 calls, 12,400 tokens, $0.31". */
export function spendWords({ calls, tokens, costUSD }: Spend): string {
  return [
    plural(calls, "call"),
    tokens && `${String(tokens).replace(/\B(?=(\d{3})+$)/g, ",")} tokens`,
    costUSD && dollars(costUSD),
  ].filter(Boolean).join(", ");
}

const more = (screen: Screen, count: number) =>
  count > 0 && screen.paint("dim", `  … ${count} more; see \`goal status --limit 100\``);

function needsBlock(needs: readonly Need[], total: number, screen: Screen): string {
  return screen.block("Needs you", [
    ...needs.flatMap(({ goalID, kind, reason, detail, command }) => [
      `  ${goalID} ${screen.paint(isTrouble(kind) ? "red" : "yellow", NEED_WORDS[kind])}`,
      screen.wrap(clip(detail ?? reason, kind === "question" ? 4000 : 600), "    "),
      `    ${screen.paint("dim", "$")} ${command}`,
    ]),
    more(screen, total - needs.length),
  ]);
}

export function inboxText({ landed, needsYou, totals }: Inbox, screen: Screen): string {
  const news = screen.block("Landed since you last looked", [
    ...landed.map(({ goalID, title, summary }) =>
      screen.wrap(`${title}${summary ? screen.paint("dim", `: ${summary}`) : ""}`, `  ${goalID}  `)
    ),
    more(screen, totals.landed - landed.length),
  ]);
  return (news || "Nothing has landed since you last looked.\n").trimStart()
    + (needsBlock(needsYou, totals.needsYou, screen) || "\nNothing needs you.");
}

export function statusText({ needsYou, working, ready, totals }: Status, screen: Screen): string {
  const dim = (text: string) => screen.paint("dim", text);
  const row = (id: string, text: string) =>
    `  ${id}  ${screen.fit(text, Math.max(20, screen.width - id.length - 4))}`;
  const body = [
    needsBlock(needsYou, totals.needsYou, screen),
    screen.block(
      "Working",
      working.map(({ goalID, by, worktree, seconds }) =>
        row(
          goalID,
          `${by}, ${worktree === "." ? "here" : `in ${worktree ?? "another clone"}`}, for ${
            durationWords(seconds)
          }`,
        )
      ),
    ),
    screen.block("Next", [
      ...ready.map((goal) => row(goal.goalID, [goal.title, tagWords(goal)].join("  ").trim())),
      more(screen, totals.ready - ready.length),
      ready.length > 0 && dim("  `goal start` takes the first."),
    ]),
  ].join("").trimStart();
  return body
    || (totals.open > 0
      ? `Nothing needs you, and none of the ${
        plural(totals.open, "open goal")
      } is ready. \`goal list\` says why.`
      : "No goal is open.");
}
