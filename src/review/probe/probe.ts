// The probe takes each piece of the work's code back in the lab, and runs the checks. What they do not miss is untested.
import type { CheckSettings } from "../../gate/checks/command.ts";
import { mixedFormat } from "../../gate/ecosystems/files.ts";
import { labOverlay, unifiedDiff } from "../../gate/lab/changes.ts";
import type { Overlay } from "../../gate/lab/contents.ts";
import { type LabOptions, withLab } from "../../gate/lab/lab.ts";
import type { ClassifiedChange } from "../../gate/verdict/versions.ts";
import { GoalError } from "../../system/errors.ts";
import type { System } from "../../system/system.ts";
import { decode, encode } from "../../system/text.ts";
import { type DiffLine, fileDiffs } from "../views/diff.ts";
import { type Edit, EditedFile, wordsOf } from "./pieces.ts";
import { type Piece, type Probed, search } from "./search.ts";
import { type ProbedCheck, Trials } from "./trials.ts";

export interface ProbeInput {
  /** Where the work lies. */
  lab: LabOptions;
  /** The work, as each of the checks sees it. They are distinct, and in the order in which they run. */
  checks: readonly (ProbedCheck & { changes: readonly ClassifiedChange[] })[];
  settings: CheckSettings;
  seconds: number;
  progress: System["progress"];
}

interface FilePiece extends Piece {
  change: ClassifiedChange;
  /** Without these, the piece is the whole file. */
  text?: { file: EditedFile; edit: Edit };
}

const PROSE =
  /\.(?:md|mdx|markdown|rst|adoc|rdoc)$|(?:^|\/)(?:docs?\/.*\.txt|(?:README|CHANGE(?:S|LOG)|HISTORY|NEWS|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS)(?:\.txt)?)$/i;
const LOCK_FILE = /(?:\.lockb?|[.-]lock\.(?:json|yaml)|(?:^|\/)go\.sum)$/;

function textOf(bytes: Uint8Array | undefined): string | undefined {
  try {
    return bytes && decode(bytes, "");
  } catch {
    return undefined;
  }
}

/** A file's hunks, and the text that it had before them. That of a renamed file comes from under its old name. */
function hunksOf(diff: readonly DiffLine[], today: string): { hunks: Edit[]; earlier: string } {
  const [now, was, hunks] = [today.split("\n"), [] as string[], [] as Edit[]];
  let at = 0;
  const keepUpTo = (line: number) => {
    while (at < line) was.push(now[at++]);
  };
  for (const { kind, text, number } of diff) {
    if (kind === "same") keepUpTo(number!);
    if (kind !== "added" && kind !== "removed") continue;
    if (hunks.at(-1)?.now.end !== at) {
      hunks.push({ was: { start: was.length, end: was.length }, now: { start: at, end: at } });
    }
    if (kind === "added") hunks.at(-1)!.now.end = ++at;
    else hunks.at(-1)!.was.end = was.push(text.slice(1));
  }
  keepUpTo(now.length);
  return { hunks, earlier: was.join("\n") };
}

async function piecesOf(changes: readonly ClassifiedChange[]): Promise<FilePiece[]> {
  const diffs = new Map(fileDiffs({ diff: await unifiedDiff(changes) }).map((it) => [it.path, it.lines]));
  const [before, after] = [
    changes.map((it) => it.before?.text ?? ""),
    changes.map((it) => it.after?.text ?? ""),
  ]
    .map(wordsOf);
  const namesIn = (texts: string[]) => [...wordsOf(texts)].filter((it) => before.has(it) !== after.has(it));

  function pieceOf(change: ClassifiedChange, file: EditedFile, edit: Edit): FilePiece[] {
    const { added, removed } = file.changed(edit);
    const split = (isNoticed = false) =>
      (isNoticed ? file.doubtfulParts(edit) : file.split(edit))
        .flatMap((part) => pieceOf(change, file, part));
    const format = change.inTests ? mixedFormat(change.path) : undefined;
    // Tests may lie in the same file as the code, and are no part of any piece.
    if (format && format.tests(file.without([edit])) !== format.tests(file.without([]))) {
      return split();
    }
    const place = { path: change.path, ...file.place(edit) };
    const names = new Set(namesIn([...added, ...removed]));
    return [{ change, text: { file, edit }, place, size: file.size(edit), names, split }];
  }

  return changes.flatMap((change): FilePiece[] => {
    const { path, before, after } = change;
    const [diff, today] = [diffs.get(path), textOf(after?.bytes)];
    const names = new Set(namesIn([path, before?.text ?? "", after?.text ?? ""])).add(
      path.replace(/.*\/|\..*/g, ""),
    );
    const whole = { change, place: { path, start: 0, end: 0 }, size: 1, names, split: () => [] };
    // The diff has a renamed file only under its new name, and no large file.
    if (!diff) return (after ?? before)!.bytes && !after ? [] : [whole];
    if (!after) {
      const file = new EditedFile(path, before!.text, "");
      const size = file.size({ was: { start: 0, end: file.was.length }, now: { start: 0, end: 0 } });
      return [{ ...whole, size: size || 1 }];
    }
    if (today === undefined || after.mode === "120000" || (before && textOf(before.bytes) === undefined)) {
      return [whole];
    }
    const { hunks, earlier } = hunksOf(diff, today);
    const file = new EditedFile(path, earlier, today);
    const pieces = file.pieces(hunks).flatMap((edit) => pieceOf(change, file, edit));
    if (before && before.mode !== after.mode && pieces.length === 0) return [whole];
    if (before || earlier.trim() || change.inTests) return pieces;
    // A new file is first taken away whole. Its blocks come next, even if the checks only miss the file.
    if (pieces.length === 0) return today.trim() ? [] : [whole];
    const parts = pieces[0].split(false);
    return [{ ...pieces[0], text: undefined, names, split: () => parts.length > 0 ? parts : pieces }];
  });
}

function overlayOf(pieces: readonly FilePiece[]): Overlay {
  const wholes = pieces.filter(({ text }) => !text);
  const overlay = labOverlay(wholes.map(({ change }) => [change.path, change.before]));
  for (
    const [file, texts] of Map.groupBy(pieces.flatMap(({ text }) => text ?? []), (it) => it.file)
  ) {
    overlay.set(file.path, encode(file.without(texts.map(({ edit }) => edit))));
  }
  return overlay;
}

export async function probe(input: ProbeInput): Promise<Probed> {
  const { checks, settings, seconds, progress } = input;
  if (checks.length === 0) {
    throw new GoalError(
      "invalid-input",
      "Cannot probe: there is no check to run",
      "Add one with `goal ledger add`",
    );
  }
  const code = checks[0].changes.flatMap(({ path }, index) => {
    const views = checks.map(({ changes }) => changes[index]);
    const isCode = views.every(({ inCode }) => inCode) && !PROSE.test(path) && !LOCK_FILE.test(path);
    return isCode ? [views.find(({ inTests }) => inTests) ?? views[0]] : [];
  });
  const pieces = await piecesOf(code);
  const deadline = performance.now() + seconds * 1000;
  return withLab(input.lab, async (lab) => {
    const trials = new Trials(lab, checks, settings, deadline);
    const found = await search(pieces, (batch, fractionDone) => {
      progress(`Probing: without ${batch[0].place.path}:${batch[0].place.start}`, fractionDone);
      return trials.attempt(overlayOf(batch));
    });
    return { ...found, probe: { ...found.probe, runs: trials.runs } };
  });
}
