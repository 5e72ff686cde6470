import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The source of a module that holds every page under `folder`, by path, so that the program carries them. */
export function generateSkill(folder: string): string {
  const pages = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) =>
    path.endsWith(".md")
  );
  const entries = pages.sort().map((path) => [path, readFileSync(join(folder, path), "utf8")]);
  return `export const skill: Record<string, string> = ${
    JSON.stringify(Object.fromEntries(entries), null, 2)
  };\n`;
}
