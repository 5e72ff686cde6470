import type { Status } from "../../../gen/types.ts";
import { Screen } from "../../system/screen.ts";
import { clip, plural } from "../../system/text.ts";
import { durationWords, NEED_WORDS, tagWords } from "./wording.ts";

export function statusText({ needsYou, working, ready, totals }: Status, screen: Screen): string {
  const dim = (text: string) => screen.paint("dim", text);
  const more = (shown: number, total: number) =>
    total > shown && dim(`  … ${total - shown} more; raise --limit`);
  const row = (id: string, text: string) =>
    `  ${id}  ${screen.fit(text, Math.max(20, screen.width - id.length - 4))}`;
  const body = [
    screen.block("Needs you", [
      ...needsYou.flatMap(({ goalID, kind, reason, detail, command }) => [
        `  ${goalID} ${
          screen.paint(kind === "caveat" || kind === "approval" ? "yellow" : "red", NEED_WORDS[kind])
        }`,
        screen.wrap(clip(detail ?? reason, 400), "    "),
        `    ${dim("$")} ${command}`,
      ]),
      more(needsYou.length, totals.needsYou),
    ]),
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
      more(ready.length, totals.ready),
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
