// The README in each goal's folder: a bounded page derived from the record alone.
import { code, inline, section } from "../../system/formats/markdown.ts";
import { DEFAULT_LIMIT } from "../../system/limits.ts";
import { approvalsOf, criteriaWithVerdicts, unapproved } from "../format/approvals.ts";
import { caveatsOf } from "../format/caveats.ts";
import { continuation } from "../format/continuation.ts";
import { attemptPath } from "../format/layout.ts";
import { ledgerView } from "../format/ledger-view.ts";
import { type GoalRecord, sortedRefs } from "../format/record.ts";
import { tagsOf } from "../format/tags.ts";
import { continuationFields, itemWords, stateWords, verdictWords } from "../format/wording.ts";

const TEXT_LIMIT = 240;

function text(value: string, limit = TEXT_LIMIT): string {
  return inline(value.replaceAll("`", "'"), limit);
}

export function renderReadme(record: GoalRecord, limit = DEFAULT_LIMIT): string {
  const { apiVersion, metadata, spec, status } = record.goal;
  const bounded = <T>(entries: readonly T[], line: (entry: T) => string): string[] => [
    ...entries.slice(0, limit).map((entry) => `- ${line(entry)}`),
    ...entries.length > limit ? [`- ${entries.length - limit} more not shown`] : [],
  ];
  const ledger = ledgerView(record, []);
  const isAchieved = status.outcome === "achieved";
  const progress = continuation(record);
  const { parentGoalRef, dependsOnGoalRefs, supersedesGoalRefs } = spec.relationships;
  const caveats = isAchieved ? caveatsOf(record) : [];
  const { successor } = tagsOf(record.goal);
  const lineage = spec.lineage ?? [];

  return [
    `# ${text(spec.title, 200)}

<!-- Written by goal from the files beside it. Edits here are overwritten. -->

- Goal: \`${metadata.name}\` (\`${apiVersion}\`, ${spec.scope} scope)
- Outcome: ${
  status.outcome === "achieved"
    ? stateWords({ state: "achieved", unapproved: unapproved(caveats, record.goal).length })
    : status.outcome
}${successor ? `, replaced by \`${successor}\`` : ""}
- Execution: ${status.execution}
- Open attempt: ${status.activeAttemptID ? `\`${status.activeAttemptID}\`` : "none"}
- Resource version ${metadata.resourceVersion}, generation ${metadata.generation}, lifecycle generation ${status.lifecycleGeneration}
`,
    section("Caveats", bounded(caveats, ({ kind, detail }) => `${kind}: ${text(detail)}`)),
    section("Approved", bounded(approvalsOf(record.goal), ({ by, at }) => `${text(by)}, ${at}`)),
    section("Objective", [spec.objective && text(spec.objective)]),
    section("Ledger", [
      spec.ledger && isAchieved && `${ledger.proven} of ${ledger.total} proven when finished.`
        + `${ledger.alreadyMet ? " Finished as already met." : ""}\n`,
      ...bounded(
        ledger.items,
        (item) =>
          `\`${item.id}\`${isAchieved ? ` ${itemWords(item)}` : ""}: ${text(item.item)} (${
            code(item.verify, TEXT_LIMIT)
          })`,
      ),
    ]),
    section("Dropped by supersession", [
      ...bounded(lineage, ({ goalRef, reason }) => `Replaces \`${goalRef.name}\`: ${text(reason)}`),
      ...bounded(
        lineage.flatMap(({ dropped }) => dropped),
        (item) => `Dropped \`${item.id}\`: ${text(item.item)} (${code(item.verify, TEXT_LIMIT)})`,
      ),
    ]),
    section(
      "Criteria",
      bounded(
        criteriaWithVerdicts(record, ledger),
        (it) =>
          `\`${it.criterionID}\` (revision ${it.revision}, ${it.required ? "required" : "optional"}), ${
            verdictWords(it)
          }: `
          + `${text(it.statement)}\n  - Evidence: ${text(it.evidenceMethod)}`,
      ),
    ),
    section("Progress", [
      ...continuationFields(progress).map(([label, value]) => `- ${label}: ${text(value)}`),
      ...progress.notes.map((note) =>
        `- [Note, ${note.at}${note.author ? `, ${text(note.author)}` : ""}](${note.path}): ${text(note.text)}`
      ),
      progress.totalNotes > progress.notes.length
      && `- ${progress.totalNotes - progress.notes.length} earlier notes not shown`,
    ]),
    section(
      "Plans",
      bounded(
        (status.plans ?? []).toReversed(),
        (plan) =>
          `\`${plan.planID}\` (${plan.state}): ${text(plan.strategy)}`
          + (plan.rejectionReason ? `\n  - Rejected: ${text(plan.rejectionReason)}` : ""),
      ),
    ),
    section("Relationships", [
      parentGoalRef && `- Part of \`${parentGoalRef.name}\``,
      ...bounded(sortedRefs(dependsOnGoalRefs), ({ name }) => `Depends on \`${name}\``),
      ...bounded(sortedRefs(supersedesGoalRefs), ({ name }) => `Supersedes \`${name}\``),
    ]),
    section(
      "Attempts",
      bounded(
        record.attempts,
        (it) =>
          `[${it.metadata.name}](${attemptPath(it, "")}): ${it.spec.workType}, ${it.status.state}`
          + `${
            it.spec.planID ? `, plan \`${it.spec.planID}\`` : ""
          }, version ${it.metadata.resourceVersion}, `
          + `criteria revision ${it.spec.criteriaRevision}`,
      ),
    ),
    section("Files", ["[goal.yaml](goal.yaml), [criteria.yaml](criteria.yaml), [attempts/](attempts/)"]),
  ].join("");
}
