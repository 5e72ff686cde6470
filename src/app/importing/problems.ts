// Problems in imported tasks that need a shell or the secret scanner: bad checks and credentials.
import type { Scope } from "../../../gen/types.ts";
import { draftProblems } from "../../exec/drafts.ts";
import { findSecrets } from "../../exec/secrets.ts";
import type { Entry } from "../../importers/entry.ts";
import { GoalError } from "../../model/base/errors.ts";
import { mapStrings } from "../../model/base/text.ts";
import type { Changes } from "../../model/import/changes.ts";
import type { Task } from "../../model/import/task.ts";

function commandProblems(tasks: readonly Task[]): string[] {
  const checks = tasks.flatMap(({ at, items = [] }) => items.map(({ verify }) => ({ at, verify })));
  return draftProblems(checks.map(({ verify }) => verify)).map(({ index, problem }) =>
    `${checks[index].at}: ${problem}`
  );
}

async function credentialProblems(tasks: readonly Task[], top: Entry | undefined): Promise<string[]> {
  const problems: string[] = [];
  for (const { at, ...task } of tasks) {
    let text = "";
    mapStrings(task, (part) => text += `${part}\n\n`);
    for (const { start, end, kind } of (await findSecrets(text)).filter(({ certain }) => certain)) {
      const place = top?.locate(text.slice(start, end).split("\n")[0], at) ?? at;
      problems.push(`${place}: "${task.id}" holds a credential (${kind}), which a project goal may not`);
    }
  }
  return problems;
}

/** Throws every problem. Unlike other lists this one is never cut, so that one round of corrections is enough. */
export async function refuseProblems(
  { create, update, problems }: Changes,
  scope: Scope,
  top?: Entry,
): Promise<void> {
  const tasks = [...create, ...update];
  const all = new Set([
    ...problems,
    ...commandProblems(tasks),
    ...scope === "project" ? await credentialProblems(tasks, top) : [],
  ]);
  if (all.size === 0) return;
  throw new GoalError(
    "invalid-input",
    [...all].sort(new Intl.Collator("en", { numeric: true }).compare).join("\n"),
    "Nothing was imported. Correct these and try again. Where IDs are taken, add --prefix NAME",
  );
}
