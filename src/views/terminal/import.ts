import type { ImportReport } from "../../../gen/types.ts";
import { listSome, plural } from "../../model/base/text.ts";
import type { Screen } from "./screen.ts";

export function importText(report: ImportReport, screen: Screen): string {
  const { format, dryRun, goals, links, criteria, created, updated, unchanged, finished } = report;
  const counts = [plural(goals, "goal"), plural(links, "link"), plural(criteria, "criterion", "criteria")];
  const named = (ids: string[]) => ids.length > 0 ? `${ids.length}: ${listSome(ids, 5)}` : "";
  const outcomes = [
    [dryRun ? "To create" : "Created", named(created)],
    [dryRun ? "To update" : "Updated", named(updated)],
    ["Unchanged", unchanged > 0 ? String(unchanged) : ""],
    ["Left out", finished > 0 ? `${plural(finished, "finished task")}, which --include-done brings in` : ""],
  ] as const;
  const bullets = (lines: string[]) => lines.map((line) => screen.wrap(line, "  - "));
  const places = Object.entries(report.unplaced).map(([what, count]) => `${what} (${count})`);
  return [
    `Read ${format}: ${counts.join(", ")}\n`,
    `${screen.fields(outcomes.filter(([, text]) => text), "  ")}\n`,
    screen.block(
      "Kept as they are",
      bullets(report.kept.map(({ goalID, reason }) => `${goalID}: ${reason}`)),
    ),
    screen.block("Warnings", bullets(report.warnings)),
    screen.block("No place in a goal", [places.length > 0 && screen.wrap(places.join(", "), "  ")]),
    `\n${screen.paint("dim", dryRun ? "Nothing was written." : "See what can start with `goal ready`.")}`,
  ].join("");
}
