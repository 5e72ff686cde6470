// Where each goal started, as the home keeps it. Copies of uncommitted files are named by their hash.
import { contract } from "../../../gen/records/start.ts";
import type { Start } from "../../../gen/types.ts";
import type { Context } from "../../record/context.ts";
import type { Home } from "../../record/home/home.ts";
import { idOf } from "../../record/tree/listing.ts";
import { bestEffort } from "../../system/durable.ts";
import { entriesOf, lstat } from "../../system/files.ts";
import { idOfCopy } from "../lab/contents.ts";

const COPIES = "snapshots";

const startName = (key: string): string => `starts/${key}.json`;

export const readStart = (home: Home, key: string): Start | undefined => home.read(startName(key), contract);
export const writeStart = (home: Home, key: string, start: Start): void => home.write(startName(key), start);
export const writeStarts = (home: Home, starts: [key: string, start: Start][]): Promise<void> =>
  home.writeAll("starts", new Map(starts.map(([key, start]) => [`${key}.json`, start])));

/** Where to put copies. */
export const blobFolder = (home: Home): string => home.ensure(COPIES);

/** Every folder that may hold a copy. */
export const blobFolders = (home: Home): string[] => home.find(COPIES);

/** For this long, an abandoned goal's start binds a new goal, and an achieved goal's work can be probed. */
export const AFTERLIFE_MS = 24 * 60 * 60 * 1000;
/** A younger copy may belong to a start that another process has yet to store. */
const YOUNG_MS = 60 * 60 * 1000;

/** The starts whose goals are open, or not on this branch, or replaced by an open one, and the rest. */
async function startsByState({ home, goals }: Context) {
  const known = new Map((await goals.list()).goals.map((goal) => [goals.key(goal.id), goal]));
  const live = new Set([...known.values()].filter(({ outcome }) => outcome === "open"));
  for (const { replaces = [] } of live) {
    for (const replaced of replaces.flatMap((id) => known.get(goals.key(id)) ?? [])) live.add(replaced);
  }
  const { open = [], closed = [] } = Object.groupBy(
    home.names("starts").map((name) => name.replace(/\.json$/, "")).flatMap((key) => {
      const start = readStart(home, key);
      return start ? [{ ...start, goal: known.get(key) }] : [];
    }),
    ({ goal }) => !goal || live.has(goal) ? "open" : "closed",
  );
  return { open, closed };
}

function idsIn(starts: readonly Start[]): Set<string> {
  const files = starts.flatMap(({ snapshot, pins = [] }) => [snapshot, ...pins]).flatMap((it) => it.files);
  return new Set(files.map(({ entry }) => idOf(entry ?? "")));
}

/** Removes the copies that only closed goals name: large ones at once, and the others after a day. */
export async function sweepCopies(context: Context): Promise<void> {
  const { ws, home } = context;
  const now = Date.parse(ws.system.now());
  const copies = blobFolders(home).flatMap((folder) => entriesOf(folder).map(({ name }) => {
    const file = `${folder}/${name}`;
    return {
      file,
      id: idOfCopy(name),
      isLarge: idOfCopy(name) !== name,
      age: now - Number(lstat(file)?.mtime),
    };
  })).filter(({ isLarge, age }) => isLarge || age > AFTERLIFE_MS);
  if (copies.length === 0) return;
  const { open, closed } = await startsByState(context);
  const isShortlyAfter = (at: string) => (time: number) =>
    time >= Date.parse(at) && time < Date.parse(at) + AFTERLIFE_MS;
  const times = [now, ...open.map(({ at }) => Date.parse(at))];
  const recent = closed.filter(({ at, goal }) =>
    goal?.achievedAt ? isShortlyAfter(goal.achievedAt)(now) : times.some(isShortlyAfter(at))
  );
  const [needed, useful, named] = [open, recent, closed].map(idsIn);
  for (const { file, id, isLarge, age } of copies) {
    const isKept = needed.has(id) || (isLarge ? !named.has(id) && age < YOUNG_MS : useful.has(id));
    // The new time spares the next day's commands this search.
    bestEffort(
      ws,
      () => isKept ? isLarge || Deno.utimeSync(file, now / 1000, now / 1000) : Deno.removeSync(file),
    );
  }
}
