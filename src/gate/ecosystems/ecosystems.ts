import { common } from "./common.ts";
import type { Ecosystem, Project } from "./ecosystem.ts";
import { go } from "./go.ts";
import { javascript } from "./javascript.ts";
import { others } from "./others.ts";
import { python } from "./python.ts";
import { rust } from "./rust.ts";

export const ECOSYSTEMS: readonly Ecosystem[] = [javascript, python, go, rust, others, common];

/** The command that usually runs all of a project's tests. */
export function suiteOf(project: Project): string | undefined {
  return ECOSYSTEMS.map(({ suite }) => suite?.(project)).find(Boolean);
}
