import { c } from "./c.ts";
import { common } from "./common.ts";
import { deno } from "./deno.ts";
import type { Ecosystem, Project } from "./ecosystem.ts";
import { go } from "./go.ts";
import { javascript } from "./javascript.ts";
import { jvm } from "./jvm.ts";
import { php } from "./php.ts";
import { python } from "./python.ts";
import { ruby } from "./ruby.ts";
import { rust } from "./rust.ts";

export const ECOSYSTEMS: readonly Ecosystem[] = [
  javascript,
  deno,
  python,
  go,
  rust,
  jvm,
  ruby,
  php,
  c,
  common,
];

/** The command that usually runs all of a project's tests. */
export function suiteOf(project: Project): string | undefined {
  return ECOSYSTEMS.map(({ suite }) => suite?.(project)).find(Boolean);
}
