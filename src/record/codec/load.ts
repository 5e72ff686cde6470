// From a goal's files to its record, checking every rule on the way.
import { contract as attemptContract } from "../../../gen/records/goal-attempt.ts";
import { contract as criteriaContract } from "../../../gen/records/goal-criteria.ts";
import { contract as witnessContract } from "../../../gen/records/goal-ledger-witness.ts";
import { contract as goalContract } from "../../../gen/records/goal.ts";
import type { Contract } from "../../../gen/runtime.ts";
import type { Goal, GoalAttempt, GoalCriteria } from "../../../gen/types.ts";
import { digest } from "../../system/digest.ts";
import { GoalError, RECOVER_HINT, refuseAll, THE_GOAL } from "../../system/errors.ts";
import { decodeStored, refuseConflictMarkers } from "../../system/formats/read-yaml.ts";
import { LIMITS, requireAtMost } from "../../system/limits.ts";
import { decode, withLf } from "../../system/text.ts";
import { quotedPaths } from "../format/continuation.ts";
import { citedRoundPaths, goalProblems, ledgerProblems, recordProblems } from "../format/integrity.ts";
import {
  ATTEMPTS,
  CRITERIA_FILE,
  documentPaths,
  GOAL_FILE,
  INTENT_FILE,
  manifest,
  snapshotPath,
  SNAPSHOTS,
  STAGE,
  WITNESS_FILE,
} from "../format/layout.ts";
import { findAttempt, type GoalRecord, newestFirst } from "../format/record.ts";
import { type GoalSummary, summarize, summarizeWhole } from "../format/summary.ts";
import { type Entries, type FileSource, Folder } from "./folder.ts";

// Reading the single files of a record.

function decodeRecordFile(folder: Folder, path: string, bytes: Uint8Array): string {
  try {
    return decode(bytes, path);
  } catch {
    throw folder.invalid(path, "is not UTF-8 text without NUL");
  }
}

function readText(folder: Folder, path: string, entry: { isFile: boolean } | undefined): string {
  return decodeRecordFile(folder, path, folder.bytes(path, entry));
}

export function readDocument<T>(
  folder: Folder,
  contract: Contract<T>,
  path: string,
  entry: { isFile: boolean } | undefined,
): T {
  return decodeStored(contract, readText(folder, path, entry), folder.label(path));
}

/** Refuses problems whose messages start with a path inside the goal's folder. */
export function refuseInvalid(folder: Folder, problems: Iterable<string>): void {
  refuseAll("invalid-record", [...problems].map((problem) => `${folder.label("")}/${problem}`), RECOVER_HINT);
}

export function incomplete(folder: Folder, detail: string): GoalError {
  return new GoalError(
    "publication-incomplete",
    `${folder.label("")}: goal publication is incomplete: ${detail}`,
    `Run \`goal recover ${THE_GOAL}\``,
  );
}

function refusePending(folder: Folder, top: Entries): void {
  if (top.has(INTENT_FILE)) throw incomplete(folder, "a write was cut short");
}

/** Reads `goal.yaml`, and checks what can be checked without the other files. */
function readGoalFile(folder: Folder, top: Entries): Goal {
  const goal = readDocument(folder, goalContract, GOAL_FILE, top.get(GOAL_FILE));
  refuseInvalid(folder, goalProblems(goal, folder.name));
  return goal;
}

export interface LoadOptions {
  /** Which artifacts to keep in `texts`. By default, those that views quote. */
  texts?: "all" | "none";
  cache?(): AttemptCache;
}

/** Remembers attempts between loads. `recall` gives those whose files have not changed. */
export interface AttemptCache {
  recall<T>(name: string): T | undefined;
  /** The paths that a recalled attempt came from. */
  pathsOf(name: string): readonly string[];
  learn(name: string, paths: readonly string[], json: string): void;
  save(): void;
}

/** With fewer attempts than this, reading them costs less than reading a cache. */
const WORTH_CACHING = 16;

/** Runs steps that do not depend on each other, so that all their problems are reported at once. */
class Problems {
  private readonly failures: GoalError[] = [];

  constructor(private readonly ws: FileSource) {}

  attempt<T>(step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      this.failures.push(this.ws.failure(error));
    }
  }

  refuse(): void {
    const [first] = this.failures;
    if (first) refuseAll(first.code, this.failures.map((failure) => failure.message), first.hint);
  }
}

function loadSnapshots(folder: Folder, top: Entries, revision: number): GoalCriteria[] {
  requireAtMost(
    revision,
    LIMITS.criteriaRevisions,
    `criteria revisions in ${folder.label("")}`,
    RECOVER_HINT,
  );
  const files = folder.listIfPresent(SNAPSHOTS, top.get(SNAPSHOTS));
  const snapshots: GoalCriteria[] = [];
  let text = "";
  for (let number = 1; number <= revision; number++) {
    text = readText(folder, snapshotPath(number), files.get(`${number}.yaml`));
    snapshots.push(decodeStored(criteriaContract, text, folder.label(snapshotPath(number))));
    files.delete(`${number}.yaml`);
  }
  refuseInvalid(
    folder,
    [...files.keys()].map((name) => `${SNAPSHOTS}/${name}: is not one of revisions 1 to ${revision}`),
  );
  const current = readText(folder, CRITERIA_FILE, top.get(CRITERIA_FILE));
  if (current === text || withLf(current) === withLf(text)) return snapshots;
  refuseConflictMarkers(current, folder.label(CRITERIA_FILE));
  throw new GoalError(
    top.has(WITNESS_FILE) ? "ledger-regressed" : "invalid-record",
    `${folder.label(CRITERIA_FILE)}: differs from ${snapshotPath(revision)}, so it was edited by hand`,
    `${RECOVER_HINT}. Then give the copy that it sets aside to \`goal checkpoint --criteria-file\``,
  );
}

function loadAttempts(
  folder: Folder,
  top: Entries,
  { cache }: LoadOptions,
  found: { problems: Problems; keep(path: string, text: string): void },
): GoalAttempt[] {
  const entries = folder.listIfPresent(ATTEMPTS, top.get(ATTEMPTS));
  requireAtMost(entries.size, LIMITS.attempts, `attempts in ${folder.label("")}`, "Continue in a new goal");
  const known = entries.size >= WORTH_CACHING ? cache?.() : undefined;
  const attempts = [...entries.values()].map((entry) => {
    const recalled = known?.recall<GoalAttempt>(entry.name);
    if (recalled) folder.touched.push(...known!.pathsOf(entry.name));
    return recalled ?? found.problems.attempt(() => {
      const mark = folder.touched.length;
      const attempt = loadAttempt(folder, entry, found.keep);
      if (attempt) known?.learn(entry.name, folder.touched.slice(mark), JSON.stringify(attempt));
      return attempt;
    });
  });
  known?.save();
  return newestFirst(attempts.filter((attempt) => attempt !== undefined));
}

/** Other entries in a goal's folder are tolerated, as long as no symlink hides among them. */
function refuseSymlinks(folder: Folder, path: string, entries: Iterable<Deno.DirEntry>): void {
  for (const { name, isSymlink, isDirectory } of entries) {
    const inner = path ? `${path}/${name}` : name;
    if (isSymlink) throw folder.invalid(inner, "is a symlink, which a record may not hold");
    if (isDirectory && inner !== ATTEMPTS && inner !== SNAPSHOTS && inner !== STAGE) {
      refuseSymlinks(folder, inner, folder.list(inner).values());
    }
  }
}

/** Reads one artifact of a loaded record. */
function artifactText(folder: Folder, record: GoalRecord, path: string): string {
  const [, name, ...file] = path.split("/");
  const expected = manifest(findAttempt(record, name)!).get(file.join("/"))!;
  return record.texts.get(path) ?? readArtifact(folder, path, folder.probe(path), expected);
}

/** Loads and fully validates the files in a folder, whether or not a publication is pending there. */
export function loadFiles(folder: Folder, top: Entries, options: LoadOptions = {}): GoalRecord {
  if (!folder.isRecord(top)) {
    throw new GoalError(
      "not-found",
      `${folder.label("")}: not a goal, as it has no ${GOAL_FILE}`,
      "See `goal list`",
    );
  }
  const problems = new Problems(folder.ws);
  const texts = new Map<string, string>();
  const keep = (path: string, text: string) =>
    void ((options.texts === "all" || (!options.texts && isOpenResult(path))) && texts.set(path, text));
  const isOpenResult = (path: string) => path === `${ATTEMPTS}/${goal?.status.activeAttemptID}/result.md`;
  problems.attempt(() => refuseSymlinks(folder, "", top.values()));
  const goal = problems.attempt(() => readGoalFile(folder, top));
  const snapshots = goal && problems.attempt(() => loadSnapshots(folder, top, goal.status.criteriaRevision));
  const witness = top.has(WITNESS_FILE)
    ? problems.attempt(() => readDocument(folder, witnessContract, WITNESS_FILE, top.get(WITNESS_FILE)))
    : undefined;
  const attempts = problems.attempt(() => loadAttempts(folder, top, options, { problems, keep }));
  problems.refuse();

  const record: GoalRecord = { goal: goal!, snapshots: snapshots!, attempts: attempts!, witness, texts };
  for (const path of [...citedRoundPaths(record), ...options.texts ? [] : quotedPaths(record)]) {
    texts.set(path, artifactText(folder, record, path));
  }
  refuseAll(
    "ledger-regressed",
    ledgerProblems(record).map((problem) => `${folder.label("")}/${problem}`),
    `${RECOVER_HINT}. Only \`goal supersede\` drops an item`,
  );
  refuseInvalid(folder, recordProblems(record));
  return record;
}

/** The caller holds the goal's lock. */
export function loadRecord(folder: Folder, options?: LoadOptions, top = folder.list("")): GoalRecord {
  refusePending(folder, top);
  return loadFiles(folder, top, options);
}

/** A record with the text of every file that makes it up, by path. */
export interface WholeRecord {
  record: GoalRecord;
  files: ReadonlyMap<string, string>;
}

export function loadWhole(folder: Folder): WholeRecord {
  const record = loadRecord(folder, { texts: "all" });
  const documents = documentPaths(record).map((path) =>
    [path, readText(folder, path, folder.probe(path))] as const
  );
  return { record, files: new Map([...documents, ...record.texts]) };
}

/** Gives nothing for a record that does not load. */
export function loadIfWhole(folder: Folder): WholeRecord | undefined {
  try {
    return loadWhole(folder);
  } catch (error) {
    if (error instanceof GoalError && error.code !== "io-error") return undefined;
    throw error;
  }
}

/** Reads an artifact as it was stored, undoing git's conversion of line ends if there was one. */
function readArtifact(
  folder: Folder,
  path: string,
  entry: { isFile: boolean } | undefined,
  expected: string,
): string {
  const bytes = folder.bytes(path, entry);
  const text = decodeRecordFile(folder, path, bytes);
  if (digest(bytes) === expected) return text;
  if (digest(withLf(text)) === expected) return withLf(text);
  refuseConflictMarkers(text, folder.label(path));
  throw new GoalError(
    "invalid-record",
    `${folder.label(path)}: does not match its digest in attempt.yaml, so it was changed after it was stored`,
    RECOVER_HINT,
  );
}

/** Loads one attempt, and checks that its folder holds exactly the files that it lists. A folder with no files is not an attempt. */
function loadAttempt(
  folder: Folder,
  entry: Deno.DirEntry,
  keep: (path: string, text: string) => void,
): GoalAttempt | undefined {
  const attemptDir = `${ATTEMPTS}/${entry.name}`;
  const files = folder.listIfPresent(attemptDir, entry);
  if (!files.has("attempt.yaml") && folder.hasNoFiles(attemptDir)) return undefined;
  const attempt = readDocument(
    folder,
    attemptContract,
    `${attemptDir}/attempt.yaml`,
    files.get("attempt.yaml"),
  );
  const artifacts = manifest(attempt);
  const evidence = folder.listIfPresent(
    `${attemptDir}/evidence`,
    files.get("evidence"),
    (name) => artifacts.has(`evidence/${name}`),
  );
  for (const [name, file] of evidence) files.set(`evidence/${name}`, file);

  const problems = [];
  if (attempt.metadata.name !== entry.name) {
    problems.push(`${attemptDir}/attempt.yaml: metadata.name must be "${entry.name}"`);
  }
  for (const name of files.keys()) {
    if (name !== "attempt.yaml" && name !== "evidence" && !artifacts.has(name)) {
      problems.push(
        `${attemptDir}/${name}: is not listed in attempt.yaml`,
      );
    }
  }
  refuseInvalid(folder, problems);
  for (const [name, expected] of artifacts) {
    keep(`${attemptDir}/${name}`, readArtifact(folder, `${attemptDir}/${name}`, files.get(name), expected));
  }
  return attempt;
}

/** From `goal.yaml` alone, unless it is to be `checked` against every other file. */
export function readGoalSummary(
  folder: Folder,
  { checked, cache }: Pick<LoadOptions, "cache"> & { checked?: boolean },
  top = folder.list(""),
): GoalSummary {
  refusePending(folder, top);
  return checked
    ? summarizeWhole(loadRecord(folder, { texts: "none", cache }, top))
    : summarize(readGoalFile(folder, top));
}
