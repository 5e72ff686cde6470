// A round's evidence file: one line of JSON for programs, then each check for people.
import { contract } from "../../../gen/records/round.ts";
import type { CheckRun, Round } from "../../../gen/types.ts";
import { fenced, oneLine } from "../base/text.ts";

/** One run of some checks, on one tree. */
export interface RoundResult {
  startedAt: string;
  tree: string;
  /** The tree when the checks were first started. It differs from `tree` if they changed it and ran again. */
  firstTree: string;
  checks: CheckRun[];
  /** What the checks kept changing. If there is anything, the round proves nothing. */
  changedPaths: string[];
}

const HEADER = /^<!-- goal-round (.*) -->/;

export function passCount(checks: Readonly<Round["checks"]>): number {
  return checks.filter(({ result }) => result === "pass").length;
}

export function formatRound(header: Round, { checks, changedPaths }: RoundResult): string {
  const passed = passCount(checks);
  return [
    `<!-- goal-round ${JSON.stringify(header)} -->\n`,
    `# ${passed} of ${checks.length} checks passed\n`,
    `Started at ${header.startedAt} on the tree \`${header.tree}\`.\n`,
    ...header.alreadyMet ? ["The caller declared that the goal was already met.\n"] : [],
    ...header.unstable
      ? [`Nothing is proven, as the checks kept changing:\n\n${fenced(changedPaths.join("\n"))}`]
      : [],
    ...checks.map(({ id, item, verify, result, exitCode, durationMs, output }) =>
      `## ${id}: ${result}\n\nExit status ${exitCode} after ${durationMs} ms.\n\n`
      + `${fenced(`# ${oneLine(item)}\n${verify}`, "sh")}\n${fenced(output, "text")}`
    ),
  ].join("\n");
}

/** Gives nothing unless the text starts with a valid header. */
export function roundHeader(text = ""): Round | undefined {
  try {
    const header: unknown = JSON.parse(HEADER.exec(text)?.[1] ?? "");
    return contract.validate(header) ? header : undefined;
  } catch {
    return undefined;
  }
}

/** What each check printed, by item ID. Whole fences are consumed, so output cannot pose as a section. */
export function roundOutputs(text: string): Map<string, string> {
  const section = /\n## ([0-9a-f]{16}): .*\n\n.*\n\n(`{3,})sh\n[^]*?\n\2\n\n(`{3,})text\n([^]*?)\n?\3\n/g;
  return new Map([...text.matchAll(section)].map(([, id, , , output]) => [id, output]));
}
