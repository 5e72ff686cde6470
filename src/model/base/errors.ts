import type { ErrorCode, Failure } from "../../../gen/types.ts";

/** Stands for the goal in a hint. The command layer swaps in words that name it from where the user is. */
export const THE_GOAL = "<goal>";

export const RESTORE_HINT = "Restore the file as goal wrote it, for instance with `git restore PATH`";

/** An expected failure: `code` for programs, the rest for people. */
export class GoalError extends Error {
  override readonly name = "GoalError";

  constructor(readonly code: ErrorCode, message: string, readonly hint: string) {
    super(message);
  }

  toJSON(): Failure {
    return { code: this.code, message: this.message, hint: this.hint };
  }
}

const MOST_PROBLEMS_SHOWN = 50;

/** Throws all of `problems` at once, one to a line. Does nothing when there are none. */
export function refuseAll(code: ErrorCode, problems: readonly string[], hint: string): void {
  if (problems.length === 0) return;
  const hidden = problems.length - MOST_PROBLEMS_SHOWN;
  const lines = [...problems.slice(0, MOST_PROBLEMS_SHOWN), ...hidden > 0 ? [`and ${hidden} more`] : []];
  throw new GoalError(code, lines.join("\n"), hint);
}

/** The messages whose condition holds. */
export function problemsWhere(...rules: [broken: unknown, message: string][]): string[] {
  return rules.filter(([broken]) => broken).map(([, message]) => message);
}
