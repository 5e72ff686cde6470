import type { GoalPublication, PublishedFile } from "../../../gen/types.ts";

/** How far a publication has come with one path. */
export interface PathProgress {
  path: string;
  state: "untouched" | "touched" | "conflict";
  /** The images still to install, in order. */
  remaining: PublishedFile[];
}

/** Compares each path of an intent with what is on disk now. `digestOf` gives nothing for a missing file. */
export function publicationProgress(
  intent: GoalPublication,
  digestOf: (path: string) => string | undefined,
): PathProgress[] {
  return [...Map.groupBy(intent.spec.files, (file) => file.path)].map(([path, images]) => {
    const present = digestOf(path);
    if (present === images[0].beforeDigest) return { path, state: "untouched", remaining: images };
    const reached = images.findLastIndex((image) => image.afterDigest === present);
    return { path, state: reached < 0 ? "conflict" : "touched", remaining: images.slice(reached + 1) };
  });
}
