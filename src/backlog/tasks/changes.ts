// What an import would do to the backlog.
import type { ImportReport, KeptGoal } from "../../../gen/types.ts";
import type { EvidenceFile } from "../../record/format/evidence.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { openTasks } from "../../system/formats/markdown.ts";
import { LIMITS } from "../../system/limits.ts";
import { byteLength, headBytes, oneLine, sortedBy, trim } from "../../system/text.ts";
import { type Choice, linkTasks } from "./links.ts";
import { taskDigest } from "./record.ts";
import { tangleProblems, untangle } from "./tangles.ts";
import type { Source, Task } from "./task.ts";

export interface Changes {
  create: Task[];
  /** The tasks that have changed, and whose goals' records have not. */
  update: Task[];
  /** The goals that have items, whether or not they change. */
  withItems: string[];
  problems: string[];
  report: Omit<ImportReport, "dryRun" | "created" | "updated">;
}

export const TOUCHED = "It has changed in the source, but work on it has begun here";
/** How many tasks must share IDs before differing titles suggest another source, and not just corrections. */
const ENOUGH_TO_TELL = 3;

/** The source's name, as stored in each goal's import annotation. */
export function sourceName({ format, name }: Source, { prefix }: Choice): string {
  return [format, name, prefix && `as ${prefix}`].filter(Boolean).join(" ");
}

function tally(phrases: readonly string[]): Record<string, number> {
  const groups = sortedBy(Map.groupBy(phrases, (phrase) => phrase), ([phrase]) => phrase);
  return Object.fromEntries(groups.map(([phrase, { length }]) => [phrase, length]));
}

export function changesFor(source: Source, choice: Choice, backlog: readonly GoalSummary[]): Changes {
  const isPlan = source.format === "plan";
  const goals = new Map(backlog.map((goal) => [goal.id, goal]));
  const isOurs = (goal: GoalSummary) => goal.imported?.source.split(" ")[0] === source.format;
  const linked = linkTasks(source, choice, new Map(backlog.map((goal) => [goal.id, isOurs(goal)])));
  const untangled = isPlan ? { tasks: linked.tasks, warnings: [] } : untangle(linked.tasks, source.format);
  const tasks = untangled.tasks.map(fitted);

  const [create, update, again]: Task[][] = [[], [], []];
  const kept: KeptGoal[] = [];
  const problems = [...source.problems, ...linked.problems];
  for (const task of tasks) {
    const goal = goals.get(task.id);
    if (task.dependsOn!.length >= LIMITS.relationships) {
      problems.push(
        `${task.at}: "${task.id}" has more prerequisites than the limit of ${LIMITS.relationships - 1}`,
      );
    }
    if (!goal) create.push(task);
    else if (!isOurs(goal)) {
      problems.push(`${task.at}: the ID "${task.id}" belongs to a goal that this source did not make`);
    } else {
      again.push(task);
      if (goal.imported!.digest === taskDigest(task) || task.finished && goal.outcome !== "open") continue;
      if (goal.outcome !== "open") {
        kept.push({ goalID: task.id, reason: `It is open in the source, but ${goal.outcome} here` });
      } else if (goal.imported!.version !== goal.version) kept.push({ goalID: task.id, reason: TOUCHED });
      else update.push(task);
    }
  }
  const unchanged = again.length - update.length - kept.length;
  const name = sourceName(source, choice);
  const isDoubtful = again.some(({ id }) => goals.get(id)!.imported!.source !== name)
    || !isPlan && again.length >= ENOUGH_TO_TELL;
  if (isDoubtful && again.every(({ id, title }) => goals.get(id)!.title !== title)) {
    problems.push(
      `${again[0].at}: this seems to be another backlog with the same IDs as one that was imported before`,
    );
  }

  const written = [...create, ...update];
  const [writtenIDs, listed] = [written, tasks].map((list) => new Set(list.map(({ id }) => id)));
  problems.push(...tangleProblems(written, name, backlog.filter(({ id }) => !writtenIDs.has(id))));
  const gone = backlog.filter(({ id, outcome, imported }) =>
    outcome === "open" && !listed.has(id) && imported?.source === name
  );

  const total = (count: (task: Task) => number) => tasks.reduce((sum, task) => sum + count(task), 0);
  const report = {
    format: source.format,
    goals: tasks.length,
    links: total(({ parent, dependsOn }) => dependsOn!.length + (parent ? 1 : 0)),
    criteria: total(({ criteria, approvals }) => criteria!.length + approvals!.length),
    unchanged,
    kept: [...kept, ...gone.map(({ id }) => ({ goalID: id, reason: "It is no longer in the source" }))],
    finished: linked.finished,
    unplaced: tally([...source.unplaced, ...tasks.flatMap((task) => task.unplaced ?? [])]),
    warnings: [...linked.warnings, ...untangled.warnings],
  };
  const withItems = tasks.filter(({ items }) => items?.length).map(({ id }) => id);
  return { create, update, withItems, problems, report };
}

// A record limits its texts. What passes a limit is shortened there, and kept whole as evidence.

/** The limits in the record's schemas. */
const MOST = { titleBytes: 200, objectiveBytes: 32768, statementBytes: 4096, criteria: 256 };

const seeEvidence = (name: string) => `The whole text is in this goal's evidence, as ${name}.`;

function shortened(text: string, limit: number, ending: string): string {
  return byteLength(text) <= limit ? text : trim(headBytes(text, limit - byteLength(ending))) + ending;
}

/** Gives each file a name that no other has, in any letter case, and that no note can have. */
function withUniqueNames(files: readonly EvidenceFile[]): EvidenceFile[] {
  const taken = new Set<string>();
  return files.map(({ name: wanted, text }) => {
    let name = wanted;
    for (let count = 2; taken.has(name.toLowerCase()) || /^goal-/i.test(name); count++) {
      name = `${count}-${wanted.slice(-120)}`;
    }
    taken.add(name.toLowerCase());
    return { name, text };
  });
}

/** The task with every text trimmed and within its limit. */
export function fitted(task: Task): Task {
  const wholes: EvidenceFile[] = [];
  const keep = (name: string, text: string) => wholes.push({ name, text: `${text}\n` });
  const texts = (given: readonly string[] = []) => given.map(trim).filter(Boolean);

  function fit(text: string, limit: number, name: string, ending = `…\n\n${seeEvidence(name)}`): string {
    if (byteLength(text) > limit) keep(name, text);
    return shortened(text, limit, ending);
  }

  /** A long spec ends with its tasks, and those that are open must not be what is cut. */
  function fitObjective(text: string): string {
    const cut = byteLength(text) > MOST.objectiveBytes
      ? text.slice(text.lastIndexOf("\n", headBytes(text, MOST.objectiveBytes / 2).length))
      : "";
    const open = shortened(
      openTasks(cut).map((it) => `\n- [ ] ${it}`).join(""),
      MOST.objectiveBytes / 2 - 200,
      "…",
    );
    return open
      ? fit(text, MOST.objectiveBytes / 2, "objective.md") + `\n\n## Open tasks\n${open}`
      : fit(text, MOST.objectiveBytes, "objective.md");
  }

  function fitList(list: string[], room: number, name: string): string[] {
    const rest = `The other ${list.length - room + 1} are met too. ${seeEvidence(name)}`;
    const fitting = (list.length > room ? [...list.slice(0, room - 1), rest] : list)
      .map((text) => shortened(text, MOST.statementBytes, `… ${seeEvidence(name)}`));
    if (fitting.some((text, index) => text !== list[index])) {
      keep(name, list.map((text) => `- ${text.replaceAll("\n", "\n  ")}`).join("\n"));
    }
    return fitting;
  }

  const approvals = fitList(texts(task.approvals), MOST.criteria / 2, "approvals.md");
  return {
    ...task,
    title: fit(trim(task.title).replace(/\s+/g, " "), MOST.titleBytes, "title.md", "…"),
    objective: fitObjective(trim(task.objective ?? "")) || undefined,
    criteria: fitList(texts(task.criteria), MOST.criteria - approvals.length, "criteria.md"),
    approvals,
    labels: texts(task.labels).map(oneLine),
    assignee: trim(oneLine(task.assignee ?? "")),
    notes: task.notes?.filter(({ message }) => message) ?? [],
    documents: withUniqueNames([...wholes, ...task.documents ?? []]),
  };
}
