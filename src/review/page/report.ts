// What the page is made from.
import type {
  Approval,
  BrokenRecord,
  CriterionView,
  GoalGraph,
  GoalReview,
  LedgerView,
  Need,
  Note,
  RunStatus,
  Status,
  Work,
} from "../../../gen/types.ts";
import { graphOf } from "../../backlog/listing.ts";
import type { Standings } from "../../backlog/states/state.ts";
import { approvalsOf } from "../../record/format/approvals.ts";
import { quotedPaths } from "../../record/format/continuation.ts";
import { ownEvidence, readNote } from "../../record/format/evidence.ts";
import { citedRoundPaths } from "../../record/format/integrity.ts";
import { attemptPath, manifest } from "../../record/format/layout.ts";
import { type KeptRound, outputsAt } from "../../record/format/ledger-view.ts";
import { findAttempt, type GoalRecord } from "../../record/format/record.ts";
import { roundHeader } from "../../record/format/round.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { instantKey } from "../../system/clock.ts";
import { LIMITS } from "../../system/limits.ts";
import { byteLength, headBytes, sortedBy } from "../../system/text.ts";
import {
  type Arrow,
  arrowsByGoal,
  type Box,
  missingBox,
  type Picture,
  pictureOf,
} from "../pictures/picture.ts";
import { type Content, type Markup, markup } from "../views/html.ts";
import { anchor } from "./parts.ts";

export interface ReportedGoal extends GoalSummary, Timeline {
  /** The arguments that name the goal on the command line. */
  words: string;
  ledger: LedgerView;
  criteria: CriterionView[];
  run?: RunStatus;
  review: GoalReview;
  isDiffLeftOut?: boolean;
}

/** Its lists are those of `goal status`, in full. */
export interface Report extends Omit<Status, "totals"> {
  goals: readonly ReportedGoal[];
  broken: readonly BrokenRecord[];
  /** The goal that the page opens on. */
  focus?: string;
  standings: Standings;
}

/** What the report holds about each goal, by its ID. */
export class Lookup {
  readonly graph: GoalGraph;
  readonly picture: Picture;
  readonly goals: ReadonlyMap<string, ReportedGoal>;
  readonly needs: ReadonlyMap<string, Need>;
  readonly work: ReadonlyMap<string, Work>;
  readonly predecessors: ReadonlyMap<string | undefined, ReportedGoal[]>;
  readonly arrowsAt: (id: string) => Arrow[];
  private readonly boxes: ReadonlyMap<string, Box>;

  constructor(readonly report: Report) {
    const { goals, standings, needsYou, working } = report;
    this.graph = graphOf(goals, standings);
    this.picture = pictureOf(this.graph);
    this.goals = new Map(goals.map((goal) => [goal.id, goal]));
    this.needs = new Map(needsYou.map((need) => [need.goalID, need]));
    this.work = new Map(working.map((work) => [work.goalID, work]));
    this.predecessors = Map.groupBy(goals, (goal) => standings.successor(goal));
    this.arrowsAt = arrowsByGoal(this.picture.arrows);
    this.boxes = new Map(this.picture.boxes.map((box) => [box.id, box]));
  }

  /** A report on one goal knows the state of the others too, but gives away no more than their IDs. */
  box(id: string): Box {
    const { standings } = this.report;
    const other = standings.waits.goals.get(id);
    const state = other && standings.of(other).state;
    // Without its whole record, nobody can tell whether an achieved goal has caveats.
    const words = state === "achieved" && other?.doubtfulSince ? "achieved, perhaps with caveats" : state!;
    return this.boxes.get(id) ?? (state ? { id, title: "Not in this report", state, words } : missingBox(id));
  }

  /** A link, if the page holds the goal. */
  mention(id: string, text: Content = id): Markup {
    return this.goals.has(id) ? markup`<a href="#${anchor(id)}">${text}</a>` : markup`<span>${text}</span>`;
  }
}

// A goal's past in one order of time, with as much of its text as a report has room for.

/** The start of a plan, result or evidence file. */
export interface Excerpt {
  text: string;
  bytesLeftOut: number;
}

export type Event =
  & { at: string; isLeftOut?: boolean }
  & (
    | { kind: "created" | "closed" }
    | { kind: "note"; note: Note }
    | { kind: "round"; round: KeptRound }
    | { kind: "approval"; approval: Approval }
  );

export interface Timeline {
  /** Holds only the texts that every view needs. */
  record: GoalRecord;
  /** Newest first. */
  events: Event[];
  /** The files that are neither notes nor rounds, by path. One that there was no room for has no excerpt. */
  files: ReadonlyMap<string, Excerpt | undefined>;
}

function noteEvents(record: GoalRecord): Event[] {
  const notes = ownEvidence(record, "note");
  return notes.map((file, index) => {
    // A note's name gives only the second. The note may have been its attempt's last change, or what began it, and
    // those times are exact enough to place it among the rounds.
    const { metadata, status } = record.attempts.find((it) => file.path.startsWith(attemptPath(it, "")))!;
    const isLastChange = status.state === "open" && index === notes.length - 1;
    const exact = isLastChange ? status.observedAt : metadata.creationTimestamp;
    const at = exact.startsWith(file.at.slice(0, -1)) ? exact : file.at;
    return { kind: "note", at, note: readNote(file, record.texts.get(file.path)!) };
  });
}

/** A proof is stored without output, so it takes that of the round that it was made from, and replaces that round. */
function roundEvents(record: GoalRecord, kept: readonly KeptRound[]): Event[] {
  const twins = new Map(kept.map((round) => [round.startedAt, round]));
  const stored = ownEvidence(record, "round").flatMap(({ path }): KeptRound[] => {
    const round = roundHeader(record.texts.get(path));
    if (!round) return [];
    const outputs = outputsAt(record, kept, twins.get(round.startedAt)?.path ?? path);
    const checks = round.checks.map((check) => ({ ...check, output: outputs.get(check.id) }));
    return [{ ...round, checks, path, here: true }];
  });
  const replaced = new Set(stored.map(({ startedAt }) => startedAt));
  return [...stored, ...kept.filter(({ startedAt }) => !replaced.has(startedAt))]
    .map((round) => ({ kind: "round", at: round.startedAt, round }));
}

function eventsOf(record: GoalRecord, rounds: readonly KeptRound[]): Event[] {
  const { metadata, status } = record.goal;
  const closedAt = findAttempt(record, status.acceptedAttemptID ?? "")?.status.closedAt ?? status.observedAt;
  const events: Event[] = [
    ...noteEvents(record),
    ...roundEvents(record, rounds),
    ...approvalsOf(record.goal).map((approval): Event => ({ kind: "approval", at: approval.at, approval })),
    ...status.outcome === "open" ? [] : [{ kind: "closed" as const, at: closedAt }],
  ];
  const created: Event = { kind: "created", at: metadata.creationTimestamp };
  return sortedBy([created, ...events], ({ at }) => instantKey(at)).reverse();
}

/** Quotes the newest notes and output, and then files, until `budget` bytes are spent. `record` holds every text. */
export function timelineOf(record: GoalRecord, rounds: readonly KeptRound[], budget: number): Timeline {
  function hasRoomFor(text: string): boolean {
    const hasRoom = budget > 0;
    budget -= byteLength(text);
    return hasRoom || !text;
  }
  const events = eventsOf(record, rounds).map((event): Event => {
    if (event.kind === "note" && !hasRoomFor(event.note.text)) {
      return { ...event, isLeftOut: true, note: { ...event.note, text: "" } };
    }
    if (event.kind === "round" && !hasRoomFor(event.round.checks.map(({ output }) => output).join(""))) {
      const checks = event.round.checks.map((check) => ({ ...check, output: undefined }));
      return { ...event, isLeftOut: true, round: { ...event.round, checks } };
    }
    return event;
  });

  const told = new Set(
    [...ownEvidence(record, "note"), ...ownEvidence(record, "round")].map((it) => it.path),
  );
  const paths = record.attempts
    .flatMap((attempt) => [...manifest(attempt).keys()].reverse().map((file) => attemptPath(attempt, file)));
  const files = new Map(
    paths.filter((path) => !told.has(path)).map((path) => {
      const whole = record.texts.get(path)!;
      const text = headBytes(whole, LIMITS.excerptBytes);
      return [
        path,
        hasRoomFor(text) ? { text, bytesLeftOut: byteLength(whole) - byteLength(text) } : undefined,
      ];
    }),
  );
  const kept = [...quotedPaths(record), ...citedRoundPaths(record)];
  return {
    record: { ...record, texts: new Map(kept.map((path) => [path, record.texts.get(path)!])) },
    events,
    files,
  };
}
