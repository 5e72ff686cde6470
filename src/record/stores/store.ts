// What use cases know of storage: whole records, by goal ID.
import type { BrokenRecord, Diagnosis, Recovery, Scope } from "../../../gen/types.ts";
import type { Moment } from "../../system/clock.ts";
import { GoalError, THE_GOAL } from "../../system/errors.ts";
import type { LoadOptions, WholeRecord } from "../codec/load.ts";
import type { GoalRecord } from "../format/record.ts";
import type { GoalSummary } from "../format/summary.ts";

export interface Backlog {
  /** Sorted by ID. */
  goals: GoalSummary[];
  broken: BrokenRecord[];
}

export interface ListOptions {
  /** Only these IDs. Those that name no goal are left out. */
  only?: readonly string[];
  /** Validate every file of each record, and not just `goal.yaml`. */
  checked?: boolean;
  /** Only this goal and those on which its standing can depend. Every broken record is still named. */
  around?: string;
  /** The answer will only be shown. In a very large root, `around` then need not look at every other goal. */
  toShow?: boolean;
  /** The goals as this store last saw them all will do. */
  asBefore?: boolean;
  /** Read the files, whatever an index says. */
  fromFiles?: boolean;
}

export interface ReadOptions extends Pick<LoadOptions, "texts">, Pick<ListOptions, "fromFiles"> {
  /**
   * The record will only be shown, so all of it may come from an index. An agent can write to the index, so whatever
   * runs or judges checks must take them from the record's own files.
   */
  toShow?: boolean;
}

export interface GoalReader {
  /** The IDs that start with `prefix`, sorted, broken goals included. */
  ids(prefix: string): string[];
  has(id: string): boolean;
  /** The goal's folder, relative to the workspace. A workspace goal's is under `.goal/goals` wherever it lies. */
  address(id: string): string;
  /** Goes on past broken records. */
  list(options?: ListOptions): Promise<Backlog>;
  read(id: string, options?: ReadOptions): Promise<GoalRecord>;
  readWhole(id: string): Promise<WholeRecord>;
}

export interface Updated<Result> {
  record: GoalRecord;
  result: Result;
}

/** A pure change to a record. If it returns the very record that it was given, nothing is written. */
export type Transition<Result> = (record: GoalRecord, moment: Moment) => Updated<Result>;

export interface UpdateOptions extends Pick<ListOptions, "fromFiles"> {
  expectedResourceVersion?: string;
}

export interface CreateOptions {
  /** Create in this store's own root, or among its workspace goals. Default: by the record's scope. */
  scope?: Scope;
  /** Records that the new goals are copied from. Their files keep their bytes, and a copy may have its source's ID. */
  sources?: readonly WholeRecord[];
  /** The last step before the first goal appears. If it throws, none does. */
  confirm?(): void | Promise<void>;
}

export interface GoalStore extends GoalReader {
  /** The name under which the home keeps what is private about a goal. */
  key(id: string): string;
  /** The goal that has this key, unless the key is another store's. */
  idOf(key: string): string | undefined;
  /** Where the goal's files really lie. */
  folder(id: string): string;
  /** The arguments that name the goal on the command line. */
  words(id: string): string;
  /** Runs `action` while nobody else creates, links or claims a goal. To create one, it must use the given store. */
  exclusively<T>(action: (goals: GoalStore) => Promise<T>): Promise<T>;
  /** Validates all the records first. Then each goal appears whole, in order. */
  create(records: readonly GoalRecord[], options?: CreateOptions): Promise<void>;
  /** Lock, load, transition, validate, publish. */
  update<Result>(
    id: string,
    transition: Transition<Result>,
    options?: UpdateOptions,
  ): Promise<Updated<Result>>;
  /**
   * Makes the goal's folder hold exactly `record`, which has every artifact in `texts`, whatever it holds now. What it
   * overwrites is set aside. Repeating it completes a call that was cut short.
   */
  replace(record: GoalRecord, sources?: readonly WholeRecord[]): Promise<void>;
  /** Writes the README again. */
  render(id: string, options: UpdateOptions & { limit?: number }): Promise<GoalRecord>;
  diagnose(id: string): Promise<Diagnosis>;
  /** Leaves the goal usable. Gives nothing if there was nothing to do. */
  recover(id: string): Promise<Recovery | undefined>;
  /** The goals whose folders are gone, but which `recover` can bring back. */
  lost(): string[];
}

export function brokenRecord(goalID: string, words: string, failure: GoalError): BrokenRecord {
  return { goalID, ...failure.naming(THE_GOAL, words).toJSON() };
}

/** For answers that would be wrong if any record were left out. */
export function refuseBroken(broken: readonly BrokenRecord[]): void {
  if (broken.length === 0) return;
  // Unlike other lists of problems, this one is never cut: each broken record is named.
  throw new GoalError(broken[0].code, broken.map(({ message }) => message).join("\n"), broken[0].hint);
}

export function alreadyExists(address: string, detail = "already exists"): GoalError {
  return new GoalError("already-exists", `${address}: ${detail}`, "Choose another ID or another goals root");
}
