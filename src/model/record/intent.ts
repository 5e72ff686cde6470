import type { GoalPublication, PublishedFile } from "../../../gen/types.ts";

/** How far a publication has come with one path. */
export interface PathProgress {
  path: string;
  state: "untouched" | "touched" | "conflict";
  /** The staged files that have yet to be renamed into place, in order. */
  remaining: PublishedFile[];
}

/** Compares each path of an intent with what is on disk now. `digestOf` gives nothing for a missing file. */
export function publicationProgress(
  intent: GoalPublication,
  digestOf: (path: string) => string | undefined,
): PathProgress[] {
  return [...Map.groupBy(intent.spec.files, (file) => file.path)].map(([path, images]) => {
    const present = digestOf(path);
    // If the file on disk already has a staged version's digest, that version needs no installing.
    const reached = images.findLastIndex((image) => image.afterDigest === present);
    const state = present === images[0].beforeDigest ? "untouched" : reached < 0 ? "conflict" : "touched";
    return { path, state, remaining: images.slice(reached + 1) };
  });
}
