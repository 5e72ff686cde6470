import { contract as criteriaContract } from "../../../gen/records/goal-criteria.ts";
import { contract as witnessContract } from "../../../gen/records/goal-ledger-witness.ts";
import type { GoalAttempt, GoalCriteria } from "../../../gen/types.ts";
import { decodeStored, refuseConflictMarkers } from "../../formats/read-yaml.ts";
import { GoalError, RECOVER_HINT, refuseAll } from "../../model/base/errors.ts";
import { LIMITS, requireAtMost } from "../../model/base/limits.ts";
import { withLf } from "../../model/base/text.ts";
import { citedRoundPaths, ledgerProblems } from "../../model/ledger/integrity.ts";
import { quotedPaths } from "../../model/record/continuation.ts";
import { recordProblems } from "../../model/record/integrity.ts";
import * as layout from "../../model/record/layout.ts";
import { findAttempt, type GoalRecord, newestFirst } from "../../model/record/record.ts";
import { readDocument, readGoalFile, readText, refuseInvalid, refusePending } from "./documents.ts";
import { type Entries, type FileSource, Folder } from "./folder.ts";
import { loadAttempt, readArtifact } from "./load-attempt.ts";

const { ATTEMPTS, CRITERIA_FILE, GOAL_FILE, SNAPSHOTS, STAGE, WITNESS_FILE, snapshotPath } = layout;

export interface LoadOptions {
  /** Which artifacts to keep in `texts`. By default, those that views quote. */
  texts?: "all" | "none";
  cache?(): AttemptCache;
}

/** Remembers attempts between loads. `recall` gives those whose files have not changed. */
export interface AttemptCache {
  recall(name: string): GoalAttempt | undefined;
  /** The paths that a recalled attempt came from. */
  pathsOf(name: string): readonly string[];
  learn(name: string, paths: readonly string[], attempt: GoalAttempt): void;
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
    const recalled = known?.recall(entry.name);
    if (recalled) folder.touched.push(...known!.pathsOf(entry.name));
    return recalled ?? found.problems.attempt(() => {
      const mark = folder.touched.length;
      const attempt = loadAttempt(folder, entry, found.keep);
      if (attempt) known?.learn(entry.name, folder.touched.slice(mark), attempt);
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
  const expected = layout.manifest(findAttempt(record, name)!).get(file.join("/"))!;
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
  const documents = layout.documentPaths(record).map((path) =>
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
