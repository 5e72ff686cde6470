// Where each goal started, as the home keeps it. Copies of uncommitted files are named by their hash.
import { contract } from "../../../gen/records/start.ts";
import type { Start } from "../../../gen/types.ts";
import type { Home } from "../../record/home/home.ts";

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
