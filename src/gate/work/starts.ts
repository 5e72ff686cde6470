// What the gate remembers between commands: where each goal started, what its rounds saw, and the trees on which
// goals were achieved. Copies of uncommitted files are named by their hash.
import { contract as milestonesContract } from "../../../gen/records/milestones.ts";
import { contract as sightingsContract } from "../../../gen/records/sightings.ts";
import { contract as startContract } from "../../../gen/records/start.ts";
import type { Milestone, Sightings, Snapshot, Start } from "../../../gen/types.ts";
import type { Home } from "../../record/home/home.ts";
import { idOf } from "../../record/tree/listing.ts";
import { sha256Hex } from "../../system/digest.ts";
import { bestEffort } from "../../system/durable.ts";
import { idOfCopy } from "../lab/contents.ts";

const SHARED_COPIES = "snapshots";
const MOST_MILESTONES = 200;
const MILESTONES_WITH_TREES = 3;
/** A younger copy may belong to a snapshot that another process has yet to store. */
const SWEEP_AGE_MS = 60 * 60 * 1000;

const startName = (key: string): string => `starts/${key}.json`;
const seenFolder = (key: string): string => `seen/${key}`;
const milestonesName = ({ worktree }: Home): string => `milestones/${sha256Hex(worktree).slice(0, 16)}.json`;

export const readStart = (home: Home, key: string): Start | undefined =>
  home.read(startName(key), startContract);
export const writeStart = (home: Home, key: string, start: Start): void => home.write(startName(key), start);
export const writeStarts = (home: Home, starts: [key: string, start: Start][]): Promise<void> =>
  home.writeAll("starts", new Map(starts.map(([key, start]) => [`${key}.json`, start])));

export function readSightings(home: Home, key: string): Sightings | undefined {
  return home.read(`${seenFolder(key)}/commands.json`, sightingsContract);
}

/** Where to put copies: those of one goal's failures, or with no `key` those of starts and milestones. */
export function blobFolder(home: Home, key?: string): string {
  return home.ensure(key ? `${seenFolder(key)}/copies` : SHARED_COPIES);
}

/** Every folder that may hold a copy for these goals. */
export function blobFolders(home: Home, keys: readonly string[]): string[] {
  return [SHARED_COPIES, ...keys.map((key) => `${seenFolder(key)}/copies`)].flatMap((name) =>
    home.find(name)
  );
}

function sweep(home: Home, folder: string, kept: () => readonly Snapshot["files"][], age = 0): void {
  const old = home.names(folder).filter((name) =>
    !age || Date.now() - (home.ws.disk.stat(home.find(`${folder}/${name}`)[0])?.mtime?.getTime() ?? 0) > age
  );
  if (old.length === 0) return;
  const needed = new Set(kept().flat().map(({ entry }) => idOf(entry ?? "")));
  for (const name of old) {
    if (!needed.has(idOfCopy(name))) bestEffort(home.ws, () => home.remove(`${folder}/${name}`));
  }
}

export function writeSightings(home: Home, key: string, sightings: Sightings): void {
  home.write(`${seenFolder(key)}/commands.json`, sightings);
  sweep(home, `${seenFolder(key)}/copies`, () => sightings.snapshots.map(({ files }) => files));
}

/** This working copy's, oldest first. */
export function readMilestones(home: Home, name = milestonesName(home)): Milestone[] {
  return home.read(name, milestonesContract)?.milestones ?? [];
}

export function addMilestone(home: Home, milestone: Milestone): void {
  const all = [...readMilestones(home).filter(({ goalID }) => goalID !== milestone.goalID), milestone];
  const milestones = all.slice(-MOST_MILESTONES)
    .map((it, index, { length }) =>
      length - index > MILESTONES_WITH_TREES ? { ...it, snapshot: undefined } : it
    );
  home.write(milestonesName(home), { milestones });
  sweep(home, SHARED_COPIES, () => [
    ...startsUnder(home, "starts").flatMap(({ snapshot, pins = [] }) =>
      [snapshot, ...pins].map(({ files }) => files)
    ),
    ...home.names("milestones").flatMap((name) => readMilestones(home, `milestones/${name}`))
      .map(({ snapshot }) => snapshot?.files ?? []),
  ], SWEEP_AGE_MS);
}

function startsUnder(home: Home, folder: string): Start[] {
  return home.names(folder).flatMap((name) => {
    const isFolder = home.ws.disk.stat(home.find(`${folder}/${name}`)[0])?.isDirectory;
    return isFolder
      ? startsUnder(home, `${folder}/${name}`)
      : home.read(`${folder}/${name}`, startContract) ?? [];
  });
}
