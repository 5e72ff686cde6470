import { type GoalRecord, withSpec } from "../format/record.ts";

export interface Links {
  parent?: string;
  needs?: readonly string[];
  replaces?: readonly string[];
}

export function withLinks(record: GoalRecord, { parent, needs = [], replaces = [] }: Links): GoalRecord {
  const refs = (names: readonly string[]) => names.toSorted().map((name) => ({ name }));
  const relationships = {
    parentGoalRef: parent ? { name: parent } : undefined,
    dependsOnGoalRefs: refs(needs),
    supersedesGoalRefs: refs(replaces),
  };
  return withSpec(record, { relationships });
}
