// A record limits its texts. What passes a limit is shortened there, and kept whole as evidence.
import { byteLength, headBytes, oneLine, trim } from "../base/text.ts";
import type { EvidenceFile } from "../record/evidence.ts";
import type { Task } from "./task.ts";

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
    objective: fit(trim(task.objective ?? ""), MOST.objectiveBytes, "objective.md") || undefined,
    criteria: fitList(texts(task.criteria), MOST.criteria - approvals.length, "criteria.md"),
    approvals,
    labels: texts(task.labels).map(oneLine),
    assignee: trim(oneLine(task.assignee ?? "")),
    notes: task.notes?.filter(({ message }) => message) ?? [],
    documents: withUniqueNames([...wholes, ...task.documents ?? []]),
  };
}
