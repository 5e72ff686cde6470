import type { ErrorCode, Failure } from "../../gen/types.ts";

/** Stands for the goal in a hint, until the words that name it from where the user is are known. */
export const THE_GOAL = "<goal>";
/** Stands for the command being run. */
export const THE_COMMAND = "<command>";

export const RECOVER_HINT =
  `Run \`goal recover ${THE_GOAL}\`, which restores what it can and deletes nothing`;

/** The failures that `goal recover` mends. */
export const DAMAGE: readonly ErrorCode[] = ["invalid-record", "ledger-regressed", "publication-incomplete"];

/** An expected failure: `code` for programs, the rest for people. */
export class GoalError extends Error {
  override readonly name = "GoalError";

  constructor(readonly code: ErrorCode, message: string, readonly hint: string) {
    super(message);
  }

  /** The same failure, with `words` for a placeholder in its hint. */
  naming(placeholder: string, words: string): GoalError {
    return new GoalError(this.code, this.message, this.hint.replaceAll(placeholder, () => words));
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
