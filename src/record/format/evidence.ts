import type { Note } from "../../../gen/types.ts";
import { goJson, sha256Hex } from "../../system/digest.ts";
import { GoalError } from "../../system/errors.ts";
import { LIMITS } from "../../system/limits.ts";
import { fenced, headBytes, sortedBy, trim, withoutBom } from "../../system/text.ts";
import { attemptPath } from "./layout.ts";
import { type GoalRecord, nextVersion } from "./record.ts";

/** A Markdown file on its way into an attempt's `evidence/`. */
export interface EvidenceFile {
  name: string;
  text: string;
  /** Set if a file that was not Markdown was wrapped in a code fence, which moves its lines down by one. */
  fenced?: true;
}

/** Evidence that only the tool writes. */
export type OwnKind = "note" | "round";

const LONGEST_NAME = 128;

/** The name under which a file called `name` is stored. */
export function evidenceName(name: string): string {
  const stem = name.replace(/\.(md|markdown)$/i, "");
  const safe = stem.replace(/[^A-Za-z0-9._-]+/g, "-");
  const room = LONGEST_NAME - ".md".length;
  // Names that lose letters, as those in other scripts do, must still differ from each other.
  const mark = /[^\x00-\x7f]/.test(stem) || safe.length > room ? `-${sha256Hex(stem).slice(0, 6)}` : "";
  return `${safe.slice(0, room - mark.length)}${mark}.md`;
}

/** Turns any text file into evidence. Markdown is kept as it is, and other text is fenced. */
export function importedEvidence(name: string, text: string): EvidenceFile {
  const stored = evidenceName(name);
  if (/^goal-(note|round)-\d{8}/i.test(stored)) {
    throw new GoalError(
      "invalid-input",
      `Cannot import "${name}": its name is reserved for evidence that goal writes itself`,
      "Rename the file. To prove an item, run `goal verify`",
    );
  }
  if (/\.(md|markdown)$/i.test(name)) return { name: stored, text };
  return { name: stored, text: fenced(withoutBom(text)), fenced: true };
}

/**
 * Own evidence is named by the version that its commit will have, so names sort in commit order, and by its text,
 * so two branches never give one name to two files.
 */
export function ownEvidenceFile(
  kind: OwnKind,
  record: GoalRecord,
  now: string,
  text: string,
  mark = "",
): EvidenceFile {
  const version = nextVersion(record.goal.metadata).padStart(8, "0");
  const time = now.slice(0, 19).replace(/[-:]/g, "");
  return { name: `goal-${kind}-${version}-${time}Z-${sha256Hex(text).slice(0, 6)}${mark}.md`, text };
}

const OWN_PATH = /^evidence\/goal-(note|round)-\d{8,}-(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\d)Z(?:-[\w-]+)?\.md$/;

export function isNoteName(name: string): boolean {
  return OWN_PATH.exec(`evidence/${name}`)?.[1] === "note";
}

/** The record's notes or rounds, oldest first, with paths relative to the goal. */
export function ownEvidence(
  record: Pick<GoalRecord, "attempts">,
  kind: OwnKind,
): { path: string; at: string }[] {
  const found: { name: string; path: string; at: string }[] = [];
  for (const attempt of record.attempts) {
    for (const { path: name } of attempt.status.artifacts.evidence) {
      if (OWN_PATH.exec(name)?.[1] !== kind) continue;
      found.push({ name, path: attemptPath(attempt, name), at: name.replace(OWN_PATH, "$2-$3-$4:$5:$6Z") });
    }
  }
  return sortedBy(found, ({ name }) => name).map(({ path, at }) => ({ at, path }));
}

// A note is an evidence file. Its name says when it was written and whether it is pinned, and its first line by whom.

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
