// A goal's past in one order of time, with as much of its text as a report has room for.
import type { Approval, Note } from "../../../gen/types.ts";
import { LIMITS } from "../base/limits.ts";
import { byteLength, headBytes, sortedBy } from "../base/text.ts";
import { instantKey } from "../base/time.ts";
import { approvalsOf } from "../record/approvals.ts";
import { quotedPaths } from "../record/continuation.ts";
import { ownEvidence } from "../record/evidence.ts";
import { attemptPath, manifest } from "../record/layout.ts";
import { readNote } from "../record/notes.ts";
import { findAttempt, type GoalRecord } from "../record/record.ts";
import { citedRoundPaths } from "./integrity.ts";
import { type KeptRound, outputsAt } from "./observations.ts";
import { roundHeader } from "./round-file.ts";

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

export interface Story {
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
export function storyOf(record: GoalRecord, rounds: readonly KeptRound[], budget: number): Story {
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
