import type { Path } from "../../system/formats/conform.ts";

/** Reads and edits one format of settings file. An edit leaves the rest of the text as it was. */
export interface Syntax {
  /** Throws a SyntaxError that says where. A file with no content is an empty mapping. */
  parse(text: string): unknown;
  /** Adds a last entry to the mapping or list that `path` leads through. */
  add(text: string, path: Path, value: unknown): string;
  remove(text: string, path: Path): string;
  countComments(text: string): number;
}
