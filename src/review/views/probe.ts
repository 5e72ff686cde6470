// What a probe found, in words, and as annotations on a pull request's lines.
import type { GoalReview } from "../../../gen/types.ts";
import { plural } from "../../system/text.ts";
import { lineWords } from "./diff.ts";

type Found = Pick<GoalReview, "untested" | "untried" | "probe">;

export const UNTESTED = "Untested: no check notices when this is taken back";
const MOST_ANNOTATIONS = 50;

export function probeWords({ probe, untried = [] }: Found): string | undefined {
  if (!probe) return undefined;
  const { changedLines, noticedLines, untestedLines } = probe;
  if (changedLines === 0) return "No code has changed, only comments, prose or tests.";
  const rest = changedLines - noticedLines - untestedLines;
  const why = untried.some(({ reason }) => reason === "time") ? "the time ran out" : "the build needs them";
  return `The tests notice ${noticedLines} of ${plural(changedLines, "changed line")}.`
    + (untestedLines > 0 ? ` Read ${untestedLines === 1 ? "this one" : `these ${untestedLines}`}.` : "")
    + (rest > 0 ? ` No test had a say on ${rest}, as ${why}.` : "");
}

/** Each list has a title, and the places of its pieces. */
export function probeLists({ untested = [], untried = [] }: Found): { title: string; places: string[] }[] {
  const because = (reason: string) => untried.filter((it) => it.reason === reason);
  return [
    { title: UNTESTED, pieces: untested },
    { title: "Not tried: the time ran out, which probeSeconds sets", pieces: because("time") },
    { title: "Not tried: the code cannot be built or loaded without this", pieces: because("build") },
  ].filter(({ pieces }) => pieces.length > 0)
    .map(({ title, pieces }) => ({ title, places: pieces.map((it) => `${it.path}, ${lineWords(it)}`) }));
}

/** Workflow commands for GitHub Actions. `prefix` leads from the top of the repository to the project. */
export function annotations({ untested = [] }: Found, prefix: string): string[] {
  const escaped = (text: string) => text.replace(/[%\r\n:,]/g, encodeURIComponent);
  return untested.toSorted((a, b) => (b.end - b.start) - (a.end - a.start)).slice(0, MOST_ANNOTATIONS)
    .map(({ path, start, end }) =>
      `::warning file=${escaped(prefix + path)},line=${start || 1},endLine=${end || 1},title=Untested::`
      + "No check notices when this change is taken back."
    );
}
