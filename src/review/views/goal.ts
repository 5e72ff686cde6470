import type { GoalRef, GoalView, LinkedGoal } from "../../../gen/types.ts";
import { continuationFields, stateWords, verdictWords } from "../../record/format/wording.ts";
import { shortTime } from "../../system/clock.ts";
import type { Screen } from "../../system/screen.ts";
import { plural } from "../../system/text.ts";
import { ledgerText } from "./ledger.ts";
import { spendWords, tagWords } from "./status.ts";

const ATTEMPTS_SHOWN = 5;

export function goalText(view: GoalView, screen: Screen): string {
  const { metadata, spec, status } = view.goal;
  const { continuation } = view;
  const criteria = view.criteria ?? [];
  const attempts = view.attempts.slice(0, ATTEMPTS_SHOWN);
  const dim = (text: string) => screen.paint("dim", text);
  const more = (count: number, what: string) => count > 0 && dim(`  … ${count} more ${what}`);
  const fields = (rows: [string, string | undefined][]) => {
    const present = rows.filter(([, text]) => text).map(([label, text]) => [dim(label), text!] as const);
    return present.length > 0 && screen.fields(present, "  ");
  };
  const names = (refs: GoalRef[] | null) => refs?.map(({ name }) => name).join(", ");
  const linked = (goals: readonly LinkedGoal[] = []) =>
    goals.map((it) => screen.wrap(`${it.goalID}  ${screen.state(stateWords(it))}  ${it.title}`, "  • "));
  const { run } = status;
  const spent = run?.spent ? ` (${spendWords(run.spent)})` : "";

  return [
    `${screen.paint("bold", screen.wrap(spec.title))}\n`,
    fields([
      ["Goal", metadata.name],
      [
        "State",
        `${screen.state(stateWords(view))}. ${view.reason}`,
      ],
      ["Record", `${spec.scope} scope, resource version ${metadata.resourceVersion}`],
      ["Tags", tagWords(view)],
      ["Run", run && `${run.reason ?? run.phase} after ${plural(run.steps, "step")}${spent}`],
      [
        "Session",
        view.session
        && view.session.metadata.name + (view.sessionStale ? ", attached before the last change" : ""),
      ],
      ["Part of", spec.relationships.parentGoalRef?.name],
      ["Supersedes", names(spec.relationships.supersedesGoalRefs)],
    ]),
    "\n",
    screen.block("Objective", [spec.objective && screen.wrap(spec.objective, "  ")]),
    screen.block(
      "Caveats",
      view.caveats.map(({ kind, detail }) =>
        screen.wrap(`${screen.paint("yellow", kind)}: ${detail}`, "  ! ")
      ),
    ),
    screen.block(
      "Approved",
      (view.approvals ?? []).map(({ by, at }) => screen.wrap(`${by}, ${shortTime(at)}`, "  • ")),
    ),
    screen.block("Needs first", linked(view.prerequisites)),
    screen.block("Parts", linked(view.parts)),
    view.ledger ? ledgerText(screen, view.ledger) : "",
    screen.block("Criteria", [
      ...criteria.flatMap((it) => [
        screen.wrap(it.statement, "  • "),
        screen.wrap(
          `${dim(`${it.criterionID}, revision ${it.revision}${it.required ? "" : ", optional"}`)}  ${
            screen.state(verdictWords(it))
          }`,
          "    ",
        ),
      ]),
      more(view.totalCriteria - criteria.length, "criteria; raise --limit"),
    ]),
    screen.block(
      "Plans",
      (status.plans ?? []).slice(-ATTEMPTS_SHOWN).map((plan) =>
        screen.wrap(
          `${plan.planID} (${plan.state}): ${plan.strategy}${
            plan.rejectionReason ? `\nRejected: ${plan.rejectionReason}` : ""
          }`,
          "  • ",
        )
      ).concat(more((status.plans?.length ?? 0) - ATTEMPTS_SHOWN, "plans; see --json") || []),
    ),
    screen.block("Notes", [
      more(continuation.totalNotes - continuation.notes.length, "before these, in the attempts' evidence/"),
      fields(
        continuation.notes.map((
          { at, text, author, pinned },
        ) => [shortTime(at), `${pinned ? "(pinned) " : ""}${author ? `${author}: ` : ""}${text}`]),
      ),
    ]),
    screen.block("Progress", [fields(continuationFields(continuation))]),
    screen.block("Attempts", [
      fields(
        attempts.map((it) => [shortTime(it.observedAt), `${it.attemptID}  ${it.workType}, ${it.state}`]),
      ),
      more(view.total - attempts.length, "attempts; see --json"),
    ]),
  ].join("");
}
