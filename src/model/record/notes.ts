// A note is an evidence file. Its name says when it was written and whether it is pinned, and its first line by whom.
import type { Note } from "../../../gen/types.ts";
import { goJson } from "../base/digest.ts";
import { LIMITS } from "../base/limits.ts";
import { headBytes, trim } from "../base/text.ts";
import { type EvidenceFile, ownEvidence, ownEvidenceFile } from "./evidence.ts";
import type { GoalRecord } from "./record.ts";

const PINNED = "-pinned";
const AUTHOR = /^<!-- by (".*") -->\n/;
const LATEST_QUOTED = 5;
const PINNED_QUOTED = 10;

export interface NoteDraft {
  message: string;
  author?: string;
  pin?: boolean;
}

export function noteFile(record: GoalRecord, { message, author, pin }: NoteDraft, now: string): EvidenceFile {
  const byline = author ? `<!-- by ${goJson(author)} -->\n` : "";
  return ownEvidenceFile("note", record, now, `${byline}${message}\n`, pin ? PINNED : "");
}

const isPinned = (path: string): boolean => path.endsWith(`${PINNED}.md`);

export function readNote({ at, path }: { at: string; path: string }, file: string): Note {
  const [byline = "", quoted] = AUTHOR.exec(file) ?? [];
  const text = headBytes(trim(file.slice(byline.length)), LIMITS.excerptBytes);
  const author = quoted?.slice(1, -1).replace(
    /\\(?:u([0-9a-f]{4})|(.))/g,
    (_, hex, char) => char ?? String.fromCharCode(parseInt(hex, 16)),
  );
  return { at, path, text, author, pinned: isPinned(path) || undefined };
}

/** The notes that views quote: the latest, and those that are pinned. */
export function quotedNotes(record: Pick<GoalRecord, "attempts">): { path: string; at: string }[] {
  const notes = ownEvidence(record, "note");
  const pinned = notes.filter(({ path }) => isPinned(path)).slice(-PINNED_QUOTED);
  return notes.filter((note, index) => index >= notes.length - LATEST_QUOTED || pinned.includes(note));
}

/** A goal's notes, named so that in a new goal they keep their order and come before its own. */
export function inheritedNotes(record: GoalRecord): EvidenceFile[] {
  return ownEvidence(record, "note").map(({ at, path }, index) => {
    const place = String(index).padStart(6, "0") + (isPinned(path) ? PINNED : "");
    return {
      name: `goal-note-00000001-${at.replace(/[-:]/g, "")}-${place}.md`,
      text: record.texts.get(path)!,
    };
  });
}
