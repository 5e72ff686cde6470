// A project goal is committed, and its text can never be edited, so no credential may enter it.
import { credentialsIn } from "../../exec/leaks.ts";
import { refuseAll } from "../../model/base/errors.ts";
import { fieldName } from "../../model/base/validate.ts";
import { attemptPath, CRITERIA_FILE, GOAL_FILE } from "../../model/record/layout.ts";
import type { GoalRecord } from "../../model/record/record.ts";

function* strings(value: unknown, path: readonly string[] = []): Generator<[field: string, text: string]> {
  if (typeof value === "string") yield [fieldName(path), value];
  else if (typeof value === "object" && value) {
    for (const [key, inner] of Object.entries(value)) yield* strings(inner, [...path, key]);
  }
}

/** Each string in `record` with its location, leaving out the documents that it shares with `other`. */
function textsOf(record: GoalRecord, other: GoalRecord | undefined): [name: string, text: string][] {
  const shared = new Set<unknown>([...other?.snapshots ?? [], ...other?.attempts ?? []]);
  const documents: [string, unknown][] = [
    [GOAL_FILE, record.goal],
    ...record.snapshots.map((it): [string, unknown] => [CRITERIA_FILE, it]),
    ...record.attempts.map((it): [string, unknown] => [attemptPath(it, "attempt.yaml"), it]),
  ];
  return [
    ...documents.filter(([, it]) => !shared.has(it)).flatMap(([file, document]) =>
      [...strings(document)].map(([field, text]): [string, string] => [`${file}: ${field}`, text])
    ),
    ...record.texts,
  ];
}

/** Text that `before` holds already is let through, or a goal with an old leak could never be written again. */
export async function refuseCredentials(before: GoalRecord | undefined, after: GoalRecord): Promise<void> {
  if (after.goal.spec.scope !== "project") return;
  const seen = new Set(before ? textsOf(before, after).map(([, text]) => text) : []);
  const leaks: string[] = [];
  for (const [name, text] of textsOf(after, before)) {
    if (!seen.has(text) && seen.add(text)) leaks.push(...await credentialsIn(name, text));
  }
  refuseAll(
    "not-portable",
    leaks.map((leak) => `Cannot write ${leak}`),
    "A project goal is committed. Leave the secret out, or have the check read it from the environment",
  );
}
