import type { BrokenRecord, Catalog, CatalogEntry } from "../../../gen/types.ts";
import { catalogRoots } from "../../stores/folder/roots.ts";
import { ENTRIES, scan, warnOfBroken } from "../../stores/folder/scan.ts";
import { Workspace } from "../../system/workspace.ts";

export interface LiveEntries {
  entries: CatalogEntry[];
  inputs: Catalog["inputs"];
  broken: BrokenRecord[];
}

/** Every goal as a catalog lists it, with the files that say so. */
export async function liveEntries(ws: Workspace, goalsRoot: string | undefined): Promise<LiveEntries> {
  const { goals, broken, dirOf } = await scan(ws, catalogRoots(ws, goalsRoot), ENTRIES);
  warnOfBroken(ws, broken);
  const unavailable = broken.map(({ goalID, message }): CatalogEntry => (
    { candidatePath: ws.relative(dirOf(goalID)), availability: "unavailable", reason: message }
  ));
  return {
    entries: [...goals.map(({ entry }) => entry), ...unavailable],
    inputs: goals.flatMap(({ inputs }) => inputs),
    broken,
  };
}
