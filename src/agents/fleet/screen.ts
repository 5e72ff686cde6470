// The screen that every commit of an agent's work passes. What it holds back stays in the workplace.
import path from "path-browserify";
import type { Setback } from "../../../gen/types.ts";
import { lines } from "../../git/commits.ts";
import { git, readBlobs } from "../../git/git.ts";
import { changesBetween, QUOTED, type TreeChange, undone, unquoted } from "../../git/trees.ts";
import { SUBMODULE } from "../../record/tree/listing.ts";
import { startOf, withTemporaryFolder } from "../../system/files.ts";
import { findSecrets } from "../../system/secrets/leaks.ts";
import { listSome } from "../../system/text.ts";
import { isWithin } from "../../system/workspace.ts";

const MEGABYTE = 1024 * 1024;
const LARGEST_NEW = 5 * MEGABYTE;
/** So much is read at a time, and a larger file is not searched for credentials. */
const MOST_READ = 32 * MEGABYTE;
/** A shorter value in `.env` may be a word that code uses too. */
const SHORTEST_PRIVATE = 10;

const ASK = "ask a person with `goal pause --as blocked`";

/** Each reason for holding a file back: what it is, and what the agent can do. */
const REASONS = {
  ignored: [
    "ignored by the project when the work began",
    `Put back the lines of \`.gitignore\`, move it, or ${ASK}.`,
  ],
  credential: [
    "holds a credential",
    "Read it from the environment. A test can put a made-up one together as it runs.",
  ],
  large: ["new and over 5 MB", `Remove it, or if it belongs in the project, ${ASK}.`],
  nested: [
    "in a nested git repository or a submodule",
    "Undo the changes there, or remove a `.git` that you made.",
  ],
};

export interface Held {
  path: string;
  reason: keyof typeof REASONS;
}

export interface Screening {
  top: string;
  /** The work's base, whose `.gitignore` files count. */
  base: string;
  /** The user's ignored files and folders that the workplace was given. */
  given: readonly string[];
  /** Large files that a person has approved. */
  approved: readonly string[];
}

const isEnvFile = (file: string) =>
  /(^|\/)\.env(\.(?!example|sample|template|dist|test|defaults)[^/]*)?$/.test(file);

/** Those of `added` that `base` would ignore. Git has left out what today's rules ignore. */
async function ignoredAtBase(
  { top, base }: Screening,
  tree: string,
  added: readonly string[],
): Promise<string[]> {
  const pathspec = ":(glob)**/.gitignore";
  if (added.length === 0 || (await changesBetween(top, base, tree, [pathspec])).length === 0) return [];
  return withTemporaryFolder(async (folder) => {
    const env = { GIT_INDEX_FILE: `${folder}/.git`, GIT_WORK_TREE: folder };
    const [gitDir] = await lines(top, ["rev-parse", "--absolute-git-dir"]);
    const inFolder = (args: string[], input?: string) =>
      git(folder, args, { ...QUOTED, env: { ...env, GIT_DIR: gitDir }, input, allow: [1], writes: true });
    await inFolder(["restore", `--source=${base}`, "--worktree", "--", pathspec]);
    return (await inFolder(["check-ignore", "--no-index", "--stdin"], `${added.join("\n")}\n`)).split("\n");
  });
}

/** The secrets in the user's own `.env` files, which are private whatever they look like. */
async function privateValues({ top, given }: Screening): Promise<string[]> {
  const text = given.filter(isEnvFile).map((file) => startOf(path.join(top, file), MEGABYTE)).join("\n");
  const values = (await findSecrets(text)).map(({ start, end }) =>
    text.slice(start, end).replace(/^["']|["']$/g, "")
  );
  return values.filter(({ length }) => length >= SHORTEST_PRIVATE);
}

/** Those of `written` that hold a credential which the project did not. */
async function withCredentials(
  screening: Screening,
  written: readonly TreeChange[],
  sizes: ReadonlyMap<string, number>,
  screened: string,
): Promise<TreeChange[]> {
  const { top } = screening;
  const values = await privateValues(screening);
  const found = [];
  let bytes = 0;
  const batches = Map.groupBy(
    written,
    ({ after }) => Math.floor((bytes += sizes.get(after!.id)!) / MOST_READ),
  );
  for (const batch of batches.values()) {
    const blobs = await readBlobs(top, batch.map(({ after }) => after!.id));
    for (const change of batch) {
      const text = new TextDecoder().decode(blobs.get(change.after!.id));
      const secrets = (text.includes("\0") ? [] : await findSecrets(text))
        .filter(({ certain }) => certain || isEnvFile(unquoted(change.path)))
        .map(({ start, end }) => text.slice(start, end));
      for (const secret of new Set([...values.filter((it) => text.includes(it)), ...secrets])) {
        if (await isCommitted(top, screened, secret)) continue;
        found.push(change);
        break;
      }
    }
  }
  return found;
}

/** Whether a tree holds the text already, as it may hold a made-up key for its tests. */
async function isCommitted(top: string, tree: string, text: string): Promise<boolean> {
  const pieces = text.split("\n").filter((line) => line.trim()).toSorted((a, b) => b.length - a.length);
  return (await lines(top, ["grep", "-lF", "-f", "-", tree, "--"], `${pieces[0]}\n`)).length > 0;
}

async function sizesOf(top: string, changes: readonly TreeChange[]): Promise<Map<string, number>> {
  const ids = changes.flatMap(({ after }) => after?.id ?? []);
  const listed = await lines(
    top,
    ["cat-file", "--batch-check=%(objectname) %(objectsize)"],
    `${ids.join("\n")}\n`,
  );
  return new Map(listed.map((line) => [line.split(" ")[0], Number(line.split(" ")[1]) || 0]));
}

/** Screens what `tree` adds to `screened`, and gives it without what is held back. */
export async function screen(
  screening: Screening,
  screened: string,
  tree: string,
): Promise<{ tree: string; held: Held[] }> {
  const { top, given, approved } = screening;
  const changes = await changesBetween(top, screened, tree);
  const earlier = new Set(changes.map(({ before }) => before?.id));
  // A file that was only moved brings nothing new.
  const written = changes.filter(({ after }) => after && !earlier.has(after.id));
  const added = changes.filter(({ before }) => !before).map((it) => it.path);
  if (written.length + added.length === 0) return { tree, held: [] };
  const [ignored, sizes] = await Promise.all([
    ignoredAtBase(screening, tree, added).then((names) => new Set(names)),
    sizesOf(top, changes),
  ]);
  const sizeOf = ({ after }: TreeChange) => sizes.get(after!.id)!;

  const reasons = new Map<TreeChange, Held["reason"]>();
  for (const change of changes.filter(({ before }) => !before)) {
    const name = unquoted(change.path);
    if (ignored.has(change.path) || given.some((it) => isWithin(it, name))) reasons.set(change, "ignored");
    else if (change.after!.mode === SUBMODULE) {
      if (!changes.some((it) => it.path === ".gitmodules")) reasons.set(change, "nested");
    } else if (sizeOf(change) > LARGEST_NEW && !earlier.has(change.after!.id) && !approved.includes(name)) {
      reasons.set(change, "large");
    }
  }
  const readable = written.filter((it) => !reasons.has(it) && sizeOf(it) <= MOST_READ);
  for (const change of await withCredentials(screening, readable, sizes, screened)) {
    reasons.set(change, "credential");
  }
  const held = [...reasons].map(([change, reason]) => ({ path: unquoted(change.path), reason }));
  return { tree: await undone(top, tree, [...reasons.keys()]), held };
}

export function heldSetback(held: readonly Held[]): Setback | undefined {
  const groups = [...Map.groupBy(held, ({ reason }) => reason)].map(([reason, files]) => (
    { names: listSome(files.map((it) => it.path)), what: REASONS[reason][0], remedy: REASONS[reason][1] }
  ));
  return groups.length === 0 ? undefined : {
    message: `Cannot commit ${groups.map(({ names, what }) => `${names} (${what})`).join(", or ")}`,
    detail: groups.map(({ names, remedy }) => `${names}: ${remedy}`).join("\n\n"),
  };
}
