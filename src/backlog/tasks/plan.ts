import { contract } from "../../../gen/files/plan-file.ts";
import type { Goal } from "../../../gen/types.ts";
import { DEFAULT_PRIORITY, tagsOf } from "../../record/format/tags.ts";
import { GoalError } from "../../system/errors.ts";
import { isObject } from "../../system/formats/conform.ts";
import { fieldName, validated } from "../../system/formats/validate.ts";
import { mapStrings, trim } from "../../system/text.ts";
import { idFrom, type Source } from "./task.ts";

/** Adds a parsed plan to `source`. Each goal is judged alone, so that a bad one hides no problem of another. */
export function addPlan(source: Source, value: unknown, lineOf: (path: readonly string[]) => string): void {
  const fields = isObject(value) ? value : {};
  const key = Object.keys(fields).find((name) => /^goals$/i.test(name)) ?? "goals";
  const entries = fields[key];

  function goalsIn(plan: unknown, index = 0) {
    const locate = (inner: readonly string[]) => {
      const path = inner.length > 1 ? [key, String(index), ...inner.slice(2)] : inner;
      return `${lineOf(path)}: ${fieldName(path)}`;
    };
    try {
      const leniency = { stringScalars: true, foldKeys: true, typed: true };
      return validated(contract, plan, { code: "invalid-input", hint: "", locate, leniency }).goals;
    } catch (error) {
      if (!(error instanceof GoalError)) throw error;
      source.problems.push(...error.message.split("\n"));
      return [];
    }
  }

  goalsIn(Array.isArray(entries) ? { ...fields, [key]: [] } : value);
  for (const [index, entry] of Array.isArray(entries) ? entries.entries() : []) {
    // A goal that is refused keeps its ID, or every link to it would be a problem too.
    const [goal = { id: String(Object(entry).id ?? index), title: "", priority: DEFAULT_PRIORITY }] = goalsIn(
      { goals: [entry] },
      index,
    );
    source.tasks.push({
      ...goal,
      id: goal.id ?? idFrom(goal.title.replaceAll(".", " ")),
      at: lineOf([key, String(index)]),
      priority: goal.priority === DEFAULT_PRIORITY ? undefined : goal.priority,
    });
  }
}

/** A planner's answer, as parts of `whole`. They are as urgent as it is, unless they say otherwise. */
export function partsFrom(answer: unknown, whole: Goal): Source {
  const { name } = whole.metadata;
  const source: Source = { format: "plan", name: `for ${name}`, tasks: [], unplaced: [], problems: [] };
  addPlan(source, mapStrings(answer, (text) => trim(text.toWellFormed())), () => "The plan");
  const inside = new Set([name, ...source.tasks.map(({ id }) => id)]);
  const tasks = source.tasks.map((task) => ({
    ...task,
    parent: task.parent ?? name,
    priority: task.priority ?? tagsOf(whole).priority,
  }));
  const strays = tasks.filter(({ parent }) => !inside.has(parent)).map(({ id }) =>
    `The plan: "${id}" must be part of "${name}" or of another new part`
  );
  return {
    ...source,
    tasks,
    problems: [...source.problems, ...strays, ...tasks.length === 0 ? ["The plan has no goals"] : []],
  };
}
