import { LIMITS } from "../base/limits.ts";
import { byteLength, headBytes } from "../base/text.ts";
import { quotedPaths } from "../record/continuation.ts";
import { ownEvidence } from "../record/evidence.ts";
import { attemptPath, manifest } from "../record/layout.ts";
import type { GoalRecord } from "../record/record.ts";
import { citedRoundPaths } from "./integrity.ts";

/** The start of an artifact. */
export interface Excerpt {
  text: string;
  bytesLeftOut: number;
}

/** A record with as much of its plans, results and evidence as a report has room for, by path. */
export interface Story {
  record: GoalRecord;
  excerpts: ReadonlyMap<string, Excerpt>;
}

/** Quotes the start of each artifact, newest first, until `budget` bytes are spent. `record` holds them all. */
export function storyOf(record: GoalRecord, budget: number): Story {
  const rounds = new Set(ownEvidence(record, "round").map(({ path }) => path));
  const excerpts = new Map<string, Excerpt>();
  for (const attempt of record.attempts) {
    for (const file of [...manifest(attempt).keys()].reverse()) {
      if (budget <= 0) break;
      const path = attemptPath(attempt, file);
      const whole = record.texts.get(path)!;
      // A round's output is already bounded, check by check.
      const text = rounds.has(path) ? whole : headBytes(whole, LIMITS.excerptBytes);
      excerpts.set(path, { text, bytesLeftOut: byteLength(whole) - byteLength(text) });
      budget -= byteLength(text);
    }
  }
  const kept = [...quotedPaths(record), ...citedRoundPaths(record)];
  return {
    record: { ...record, texts: new Map(kept.map((path) => [path, record.texts.get(path)!])) },
    excerpts,
  };
}
