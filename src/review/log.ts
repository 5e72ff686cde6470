import type { GoalLog, LogEvent, LoggedCheck, LogInput, Round } from "../../gen/types.ts";
import { quotaOf } from "../gate/verdict/obstacles.ts";
import type { GoalHandle } from "../record/context.ts";
import { accountOf } from "../record/format/account.ts";
import { caveatsOf } from "../record/format/caveats.ts";
import { ownEvidence } from "../record/format/evidence.ts";
import { itemStatuses, judgedRound, outputsAt } from "../record/format/ledger-view.ts";
import { passCount, testWords } from "../record/format/round.ts";
import { roundsOf } from "../record/ledger.ts";
import { selectItems } from "../record/transitions/items.ts";
import { instantKey } from "../system/clock.ts";
import { excerpt } from "../system/excerpt.ts";
import { clip, oneLine, sortedBy } from "../system/text.ts";

const MOST_EVENTS = 30;

function roundEvent({ startedAt, checks, unstable }: Round): LogEvent {
  const { tests } = checks.find(({ result, tests }) => tests && result !== "pass")
    ?? checks.find((it) => it.tests) ?? {};
  const text = `${passCount(checks)} of ${checks.length} passed${tests ? ` (${testWords(tests)})` : ""}`;
  return { at: startedAt, kind: "round", text: unstable ? `${text}, but the tree kept changing` : text };
}

/** The checks with a share of the output each, failures first. */
function withShares(checks: readonly LoggedCheck[]): LoggedCheck[] {
  const ranked = sortedBy(checks, ({ result }) => String(result === "pass"));
  return checks.map((it) => ({
    ...it,
    output: excerpt(it.output, quotaOf(ranked.indexOf(it), checks.length)),
  }));
}

/** What the record and the home hold of a goal's past. Nothing is run. */
export async function readLog(goal: GoalHandle, input: LogInput): Promise<GoalLog> {
  const { record } = await goal.goals.readWhole(goal.id);
  const { metadata, spec, status } = record.goal;
  const isFiltered = input.item.length > 0;
  const items = isFiltered ? selectItems(record, input.item) : spec.ledger ?? [];
  const rounds = roundsOf(goal, record)
    .map((round) => ({
      ...round,
      checks: round.checks.filter(({ id }) => items.some((item) => item.id === id)),
    }))
    .filter(({ checks }) => checks.length > 0);
  const kinds = caveatsOf(record).map(({ kind }) => kind).join(", ");
  const events: LogEvent[] = [
    { at: metadata.creationTimestamp, kind: "created", text: spec.title },
    ...isFiltered ? [] : ownEvidence(record, "note").map(({ at, path }): LogEvent => (
      {
        at,
        kind: "note",
        text: clip(oneLine(record.texts.get(path) ?? "").replace(/^<!--.*?-->/, "").trim(), 200),
      }
    )),
    ...rounds.map(roundEvent),
    ...status.outcome === "open"
      ? []
      : [{ at: status.observedAt, kind: status.outcome, text: kinds && `with caveats: ${kinds}` }],
  ];

  const statuses = itemStatuses(record, rounds);
  const logged = items.flatMap((item): LoggedCheck[] => {
    const { latest } = statuses.find(({ id }) => id === item.id)!;
    if (!latest) return [];
    // A proof holds no output, but the round that it was made from may still be here.
    const round = rounds.findLast(({ startedAt }) => startedAt === latest.startedAt);
    const output = outputsAt(record, rounds, round?.path ?? latest.evidence).get(item.id) ?? "";
    const { tests } = round?.checks.find(({ id }) => id === item.id) ?? {};
    return [{ ...item, at: latest.startedAt, result: latest.result, tests, output }];
  });
  // A note's time has only whole seconds, so its order among the rounds of that second is approximate.
  const ordered = sortedBy(events.slice(1), ({ at }) => instantKey(at)).slice(-MOST_EVENTS);
  return {
    goalID: goal.id,
    events: [events[0], ...ordered],
    items: isFiltered ? logged : withShares(logged),
    tests: accountOf(judgedRound(record, rounds)),
  };
}
