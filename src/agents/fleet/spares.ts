// Writing every file of a large project takes longer than all else that a fleet does for a goal. So a worktree that
// is done with is kept as a spare, and the next one starts from its files, of which git rewrites only those that differ.
// A spare holds its index in place of `.git`. Each is taken or discarded by one rename, so fleets can share them.
import path from "path-browserify";
import { queue } from "../../system/clock.ts";
import { entriesOf, lstat, removeAll } from "../../system/files.ts";

const SPARES = ".spares";

function tryRename(from: string, to: string): boolean {
  try {
    return Deno.renameSync(from, to), true;
  } catch {
    return false;
  }
}

/** Where git keeps a linked worktree's HEAD and index. */
export function gitFolderOf(worktree: string): string {
  return path.resolve(worktree, Deno.readTextFileSync(`${worktree}/.git`).replace(/^gitdir: |\n$/g, ""));
}

/** Moves a worktree's files away to be used again. Submodules are tied to the worktree, so those are left. */
export function keepAsSpare(worktree: string): void {
  const spares = `${path.dirname(worktree)}/${SPARES}`;
  if (lstat(`${worktree}/.gitmodules`) || !tryRename(`${gitFolderOf(worktree)}/index`, `${worktree}/.git`)) {
    return;
  }
  Deno.mkdirSync(spares, { recursive: true });
  tryRename(worktree, `${spares}/${crypto.randomUUID()}`);
}

/** Fills a new, empty worktree from a spare. Gives whether there was one. */
export function fillFromSpare(worktree: string): boolean {
  const spares = `${path.dirname(worktree)}/${SPARES}`;
  const [link, index] = [Deno.readFileSync(`${worktree}/.git`), `${gitFolderOf(worktree)}/index`];
  Deno.removeSync(`${worktree}/.git`);
  const found = entriesOf(spares).some(({ name }) => tryRename(`${spares}/${name}`, worktree));
  if (found) Deno.renameSync(`${worktree}/.git`, index);
  Deno.writeFileSync(`${worktree}/.git`, link);
  return found;
}

const inTurn = queue();

/** Removes the spares among a repository's worktrees, those of a killed fleet included. */
export function discardSpares(folder: string): Promise<void> {
  tryRename(`${folder}/${SPARES}`, `${folder}/${SPARES}-${crypto.randomUUID()}`);
  return inTurn(async () => {
    for (const { name } of entriesOf(folder).filter((it) => it.name.startsWith(`${SPARES}-`))) {
      await Deno.remove(`${folder}/${name}`, { recursive: true }).catch(() => removeAll(`${folder}/${name}`));
    }
  });
}
