// The probe takes each piece of the work's code back in the lab, and runs the checks. What they do not miss is untested.
import { judgedBy } from "../../gate/checks/check-text.ts";
import type { CheckSettings, CommandRun } from "../../gate/checks/command.ts";
import { mixedFormat } from "../../gate/ecosystems/files.ts";
import { labOverlay, unifiedDiff } from "../../gate/lab/changes.ts";
import type { Overlay } from "../../gate/lab/contents.ts";
import { type Lab, type LabOptions, withLab } from "../../gate/lab/lab.ts";
import type { ClassifiedChange } from "../../gate/verdict/versions.ts";
import { GoalError } from "../../system/errors.ts";
import type { System } from "../../system/system.ts";
import { clip, encode, oneLine } from "../../system/text.ts";
import { type DiffLine, fileDiffs } from "../views/diff.ts";
import { type Edit, Versions, wordsOf } from "./pieces.ts";
import { type Outcome, type Piece, type Probed, search } from "./search.ts";

export interface ProbeInput {
  /** Where the work lies. */
  lab: LabOptions;
  /** The work, as each of the checks sees it. They are distinct, and in the order in which they run. */
  checks: readonly { command: string; changes: readonly ClassifiedChange[] }[];
  settings: CheckSettings;
  seconds: number;
  progress: System["progress"];
}

interface FilePiece extends Piece {
  change: ClassifiedChange;
  /** Without these, the piece is the whole file. */
  text?: { versions: Versions; edit: Edit };
}

const PROSE =
  /\.(?:md|mdx|markdown|rst|adoc|rdoc)$|(?:^|\/)(?:docs?\/.*\.txt|(?:README|CHANGE(?:S|LOG)|HISTORY|NEWS|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS)(?:\.txt)?)$/i;
const LOCK_FILE = /(?:\.lockb?|[.-]lock\.(?:json|yaml)|(?:^|\/)go\.sum)$/;

function textOf(bytes: Uint8Array | undefined): string | undefined {
  const text = bytes && new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  return text !== undefined && !/[\0\ufffd]/.test(text) ? text : undefined;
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

  function pieceOf(change: ClassifiedChange, versions: Versions, edit: Edit): FilePiece[] {
    const { added, removed } = versions.changed(edit);
    const split = (isNoticed = false) =>
      versions.split(edit).filter((part) => !isNoticed || versions.standsAlone(part, edit))
        .flatMap((part) => pieceOf(change, versions, part));
    const format = change.inTests ? mixedFormat(change.path) : undefined;
    // Tests may lie in the same file as the code, and are no part of any piece.
    if (format && format.tests(versions.without([edit])) !== format.tests(versions.without([]))) {
      return split();
    }
    const place = { path: change.path, ...versions.place(edit) };
    const names = new Set(namesIn([...added, ...removed]));
    return [{ change, text: { versions, edit }, place, size: versions.size(edit), names, split }];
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
      const versions = new Versions(path, before!.text, "");
      const size = versions.size({ was: { start: 0, end: versions.was.length }, now: { start: 0, end: 0 } });
      return [{ ...whole, size: size || 1 }];
    }
    if (today === undefined || after.mode === "120000" || (before && textOf(before.bytes) === undefined)) {
      return [whole];
    }
    const { hunks, earlier } = hunksOf(diff, today);
    const versions = new Versions(path, earlier, today);
    const pieces = versions.pieces(hunks).flatMap((edit) => pieceOf(change, versions, edit));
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
    const [versions, texts] of Map.groupBy(pieces.flatMap(({ text }) => text ?? []), (it) => it.versions)
  ) {
    overlay.set(versions.path, encode(versions.without(texts.map(({ edit }) => edit))));
  }
  return overlay;
}

/** What runners print at once when a test fails. */
const FIRST_FAILURE = /^\s*(?:not ok \d+(?!.*# TODO)|--- FAIL: |test \S+ \.\.\. FAILED)/m;
const BUILD_FAILURE =
  /\b(?:Syntax|Indentation|Import|ModuleNotFound|Load)Error\b|Cannot find module|[Ss]yntax error|error TS\d|error\[E\d|: (?:fatal )?error: |undefined reference|COMPILATION ERROR|build failed/;

function outcomeOf(command: string, { result, report, output }: CommandRun, today: CommandRun): Outcome {
  if (judgedBy(command) === "nothing") return { kind: "noticed", isCertain: true };
  const failed = report.tests?.find(({ status }) => status === "fail");
  if (failed) return { kind: "noticed", failure: failed.message && `${failed.name} ${failed.message}` };
  if (result === "timeout") return { kind: "noticed" };
  const isBroken = judgedBy(command) === "settings" || report.unloaded.length > 0
    || (today.report.tests ? !report.tests?.length : BUILD_FAILURE.test(output));
  return { kind: isBroken ? "broken" : "noticed" };
}

async function searchIn(lab: Lab, pieces: readonly FilePiece[], input: ProbeInput): Promise<Probed> {
  const commands = input.checks.map(({ command }) => command);
  const deadline = performance.now() + input.seconds * 1000;
  const pytest = `${Deno.env.get("PYTEST_ADDOPTS") ?? ""} -x`;
  const given = { ...input.settings, env: { ...input.settings.env, PYTEST_ADDOPTS: pytest } };
  let stopAt: RegExp | undefined = FIRST_FAILURE;
  const todays: CommandRun[] = [];

  /** Runs the checks up to the first that fails. Gives nothing if the time runs out. */
  async function runChecks(overlay: Overlay): Promise<CommandRun[] | undefined> {
    const runs: CommandRun[] = [];
    for (const [index, command] of commands.entries()) {
      const left = deadline - performance.now();
      if (left <= 0) return undefined;
      const timeoutSeconds = Math.min(given.timeoutSeconds, left / 1000);
      const scenario = { overlay, after: commands.slice(0, index), todayMs: todays[index]?.durationMs };
      const run = await lab.run(command, scenario, { ...given, timeoutSeconds, stopAt });
      if (run.result === "timeout" && performance.now() >= deadline) return undefined;
      runs.push(run);
      if (run.result !== "pass") break;
    }
    return runs;
  }

  // A failure means something only if the checks pass on the work itself. A passing test may print what looks like one.
  for (let triesLeft = 1; todays.length === 0; triesLeft--) {
    input.progress("Probing: running the checks on the work as it is", 0);
    const runs = await runChecks(new Map());
    if (!runs) return search(pieces, () => Promise.resolve(undefined));
    if (runs.at(-1)!.result === "pass") todays.push(...runs);
    else if (triesLeft > 0) stopAt = undefined;
    else {
      const message = `Cannot probe: \`${
        clip(oneLine(commands[runs.length - 1]), 60)
      }\` fails on the work as it is`;
      throw new GoalError(
        "checks-failed",
        message,
        "Probe once the checks pass, in a copy of the project too",
      );
    }
  }
  const found = await search(pieces, async (batch, fractionDone) => {
    input.progress(`Probing: without ${batch[0].place.path}:${batch[0].place.start}`, fractionDone);
    const runs = await runChecks(overlayOf(batch));
    if (!runs) return undefined;
    const last = runs.length - 1;
    return runs[last].result === "pass"
      ? { kind: "green" }
      : outcomeOf(commands[last], runs[last], todays[last]);
  });
  return { ...found, probe: { ...found.probe, runs: found.probe.runs + 1 } };
}

export async function probe(input: ProbeInput): Promise<Probed> {
  const { checks } = input;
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
  if (pieces.length === 0) return search([], () => Promise.resolve(undefined));
  return withLab(input.lab, (lab) => searchIn(lab, pieces, input));
}
