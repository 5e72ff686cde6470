// Other people's commits: those that reached this branch from the one that it will merge into.
import { branchOf, lines } from "../../git/commits.ts";
import { git, gitList } from "../../git/git.ts";
import { type Listing, modeIn, ownFiles } from "../../record/tree/listing.ts";
import { withTemporaryFolder } from "../../system/files.ts";
import type { Contents } from "../lab/contents.ts";

const TRUNKS = ["main", "master", "trunk", "develop"];
/** Reflog entries for a commit that was made here, and not merely fetched or checked out. */
const MADE_HERE =
  /^\w+ (?:commit|cherry-pick|revert|am\b|[^:]*\((?:pick|squash|fixup|reword|edit|continue)\))/;

const asLines = (ids: Iterable<string>): string => [...ids].map((id) => `${id}\n`).join("");

/** The newest commit that this branch shares with one that it may merge into. `startedOn` is such a branch too. */
export async function mergeBase(
  root: string,
  branch?: string,
  startedOn?: string,
): Promise<string | undefined> {
  const names = [...TRUNKS, ...startedOn && startedOn !== branch ? [startedOn] : []];
  const patterns = [...names, "HEAD"].flatMap((name) => [`refs/heads/${name}`, `refs/remotes/*/${name}`]);
  const targets = (await lines(root, ["for-each-ref", "--format=%(refname)", ...patterns]))
    .filter((ref) => ref !== `refs/heads/${branch}`);
  return targets.length > 0 ? (await lines(root, ["merge-base", "HEAD", ...targets]))[0] : undefined;
}

interface Edit {
  path: string;
  from?: string;
  to?: string;
}

/** What git's raw format says was edited, in order. */
async function rawEdits(root: string, args: readonly string[], input?: string): Promise<Edit[]> {
  const raw = ["diff-tree", "-r", "-z", "--no-commit-id", "--no-renames", "--relative"];
  const fields = await gitList(root, [...raw, ...args], { input });
  return fields.flatMap((field, index) => {
    if (index % 2 === 1) return [];
    const [oldMode, newMode, oldID, newID] = field.slice(1).split(" ");
    const entry = (mode: string, id: string) => mode === "000000" ? undefined : `${mode} ${id}`;
    return [{ path: fields[index + 1], from: entry(oldMode, oldID), to: entry(newMode, newID) }];
  });
}

/** Each `path entry` that these commits wrote. */
async function versionsIn(root: string, commits: Iterable<string>): Promise<Set<string>> {
  const edits = await rawEdits(root, ["--root", "--stdin"], asLines(commits));
  return new Set(edits.map(({ path, to }) => `${path} ${to}`));
}

/** The commits since `commit` that were made in this working copy, on this branch or before it was created. */
async function ownCommits(root: string, commit: string, branch?: string): Promise<string[]> {
  const reflog = (ref: string) =>
    lines(root, ["log", "-g", "--no-show-signature", "--format=%H %gs", ref, "--"]);
  const made = (entries: string[]) =>
    new Set(entries.filter((it) => MADE_HERE.test(it)).map((it) => it.split(" ")[0]));
  const since = (tips: Iterable<string>) =>
    lines(root, ["rev-list", "--ignore-missing", `^${commit}`, "--stdin"], asLines(tips));
  const anywhere = made(await reflog("HEAD"));
  if (!branch || TRUNKS.includes(branch)) return (await since(anywhere)).filter((id) => anywhere.has(id));
  const entries = await reflog(`refs/heads/${branch}`);
  const [here, createdAt] = [made(entries), entries.slice(-1).map((it) => it.split(" ")[0])];
  return [
    ...(await since(here)).filter((id) => here.has(id)),
    ...(await since(createdAt)).filter((id) => anywhere.has(id)),
  ];
}

/** What other people's commits have changed since `commit`. One's own do not become theirs by a push or a squash. */
async function upstreamEdits(root: string, commit: string, startedOn?: string): Promise<Edit[]> {
  const branch = await branchOf(root);
  const shared = await mergeBase(root, branch, startedOn);
  const arrived = shared
    ? await lines(root, ["rev-list", "--reverse", "--topo-order", shared, `^${commit}`])
    : [];
  if (arrived.length === 0) return [];
  const own = new Set(await ownCommits(root, commit, branch));
  const theirs = arrived.filter((id) => !own.has(id));
  const [fork] = await lines(root, ["merge-base", commit, shared!]);
  const edits = fork && theirs.length === arrived.length
    ? await rawEdits(root, [fork, shared!])
    : await rawEdits(root, ["--stdin"], asLines(theirs));
  const written = await versionsIn(root, own);
  return edits.filter(({ path, to }) => !written.has(`${path} ${to}`));
}

/** Both sides' edits of one file. Where they collide, the other person's wins. */
async function merged({ path, from, to }: Required<Edit>, ours: string, contents: Contents): Promise<string> {
  const sides = await Promise.all([ours, from, to].map((entry) => contents.read(new Map([[path, entry]]))));
  if (sides.some((side) => side.size === 0 || side.get(path)!.includes(0))) return to;
  return withTemporaryFolder(async (folder) => {
    sides.forEach((side, index) => Deno.writeFileSync(`${folder}/${index}`, side.get(path)!));
    await git(folder, ["merge-file", "--theirs", "0", "1", "2"]);
    return contents.add(modeIn(to), Deno.readFileSync(`${folder}/0`));
  });
}

/** `files`, which were based on `commit`, with what other people's commits have changed since. */
export async function withUpstream(
  root: string,
  files: Listing,
  { commit, branch }: { commit: string; branch?: string },
  contents: Contents,
): Promise<Listing> {
  const isOwn = ownFiles(root);
  const result = new Map(files);
  for (const { path, from, to } of await upstreamEdits(root, commit, branch)) {
    const ours = result.get(path);
    if (ours === to || isOwn(path)) continue;
    if (!to) result.delete(path);
    else {
      result.set(path, ours && from && ours !== from ? await merged({ path, from, to }, ours, contents) : to);
    }
  }
  return result;
}
