import { LIMITS } from "../../model/base/limits.ts";
import { byteLength, headBytes } from "../../model/base/text.ts";
import { quotedPaths } from "../../model/record/continuation.ts";
import { ownEvidence } from "../../model/record/evidence.ts";
import { attemptPath, manifest } from "../../model/record/layout.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import type { Excerpt, Story } from "../../model/record/story.ts";
import type { Folder } from "./folder.ts";
import { artifactText } from "./load.ts";

/** Reads the start of each artifact, newest first, until `budget` bytes are spent. The caller holds the lock. */
export function readStory(folder: Folder, record: GoalRecord, budget: number): Story {
  const read = (path: string) => artifactText(folder, record, path);
  const rounds = new Set(ownEvidence(record, "round").map(({ path }) => path));
  const excerpts = new Map<string, Excerpt>();
  for (const attempt of record.attempts) {
    for (const file of [...manifest(attempt).keys()].reverse()) {
      if (budget <= 0) break;
      const path = attemptPath(attempt, file);
      const whole = read(path);
      // A round's output is already bounded, check by check.
      const text = rounds.has(path) ? whole : headBytes(whole, LIMITS.excerptBytes);
      excerpts.set(path, { text, bytesLeftOut: byteLength(whole) - byteLength(text) });
      budget -= byteLength(text);
    }
  }
  const quoted = quotedPaths(record).map((path) => [path, read(path)] as const);
  return { record: { ...record, texts: new Map([...record.texts, ...quoted]) }, excerpts };
}
