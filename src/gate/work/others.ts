// Other goals that have been worked on in the same tree: those that were achieved, and those that were abandoned.
import type { FileEntry, NamedTest, Start, TestAccount } from "../../../gen/types.ts";
import { branchOf } from "../../git/commits.ts";
import type { Context, GoalHandle } from "../../record/context.ts";
import { withLists } from "../../record/format/account.ts";
import { acceptingRound } from "../../record/format/integrity.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { changedPaths, type Listing, modeIn, withEntries } from "../../record/tree/listing.ts";
import { encode } from "../../system/text.ts";
import { mayJudge, mixedFormat, roleOf } from "../ecosystems/files.ts";
import type { Contents } from "../lab/contents.ts";
import { AFTERLIFE_MS, readStart } from "./stored-starts.ts";

/** What an achieved goal's proof says of each command. A test whose file has gone may now be in any other. */
export function accountsOf(record: GoalRecord, today: Listing): Map<string, TestAccount> {
  const commands = new Map(record.goal.spec.ledger?.map(({ id, verify }) => [id, verify]));
  const located = (test: NamedTest) =>
    test.count || today.has(test.file!) ? test : { ...test, file: undefined };
  return new Map(
    acceptingRound(record)?.checks.flatMap(({ id, account }) =>
      account ? [[commands.get(id)!, withLists(account, (tests) => tests.map(located))]] : []
    ),
  );
}

/** The proofs of the goals that have been achieved since `start`, and whose work is in this tree. */
export async function achievedSince(
  { ws, goals }: GoalHandle,
  { goal: { spec } }: GoalRecord,
  start: Start,
  today: Listing,
): Promise<{ tree: string; accounts: Map<string, TestAccount> }[]> {
  if (start.exact) return [];
  const isLater = (time?: string) => !!time && Date.parse(time) >= Date.parse(start.at);
  const later = (await goals.list({ asBefore: true })).goals.filter(({ id, achievedAt }) =>
    isLater(achievedAt) && !spec.lineage?.some(({ goalRef }) => goalRef.name === id)
  );
  const branches = later.length > 0 && start.snapshot.commit ? [start.branch, await branchOf(ws.root)] : [];
  const proofs = [];
  for (const { id, scope } of later) {
    const other = await goals.read(id);
    const proof = acceptingRound(other);
    // A project goal's record comes with its work. A workspace goal's is the same on every branch.
    const isHere = scope === "project" || !proof?.branch || branches.includes(proof.branch);
    if (proof && isLater(proof.startedAt) && isHere) {
      proofs.push({ tree: proof.tree, accounts: accountsOf(other, today) });
    }
  }
  return proofs;
}

/** The earliest start among the goals that began here shortly before this one, and were abandoned. */
export async function abandonedStart({ home, goals }: Context, start: Start): Promise<Start | undefined> {
  const age = (other: Start) => Date.parse(start.at) - Date.parse(other.at);
  return (await goals.list({ asBefore: true })).goals.filter(({ outcome }) => outcome === "abandoned")
    .flatMap(({ id }) => readStart(home, goals.key(id)) ?? [])
    .filter((it) =>
      it.worktree === home.worktree && it.branch === start.branch && age(it) > 0 && age(it) < AFTERLIFE_MS
    )
    .sort((a, b) => age(b) - age(a))[0];
}

/** `files`, with the edits undone that could have weakened the tests of `earlier`. A new test file could not. */
export async function withTestsOf(earlier: Listing, files: Listing, contents: Contents): Promise<Listing> {
  const edits = changedPaths({ files }, { files: earlier }).map((path) => ({
    path,
    entry: earlier.get(path),
  }));
  const undone = edits.filter(({ path, entry }) => roleOf(path) === "setting" || (entry && mayJudge(path)));
  const inSource = await withInlineTests(contents, files, edits.filter((edit) => !undone.includes(edit)));
  return withEntries(files, [...undone, ...inSource]);
}

/** Those source files in `files` whose inline tests differ from the ones in `others`, each with the latter's tests. */
async function withInlineTests(
  contents: Contents,
  files: Listing,
  others: readonly FileEntry[],
): Promise<FileEntry[]> {
  const sources = others.filter(({ path, entry }) => entry && files.has(path) && mixedFormat(path));
  const code = await contents.read(new Map(sources.map(({ path }) => [path, files.get(path)!])));
  const tests = await contents.read(new Map(sources.map(({ path, entry }) => [path, entry!])));
  return sources.filter(({ path }) => code.has(path) && tests.has(path)).flatMap(({ path, entry }) => {
    const format = mixedFormat(path)!;
    const [ours, theirs] = [code, tests].map((side) => new TextDecoder().decode(side.get(path)));
    if (format.tests(ours) === format.tests(theirs)) return [];
    return [{ path, entry: contents.add(modeIn(entry!), encode(format.graft(ours, theirs))) }];
  });
}
