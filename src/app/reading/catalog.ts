// `goal catalog`: one JSON file that describes every goal.
import { contract } from "../../../gen/files/catalog.ts";
import type { Catalog, CatalogEntry, CatalogInput, WrittenFile } from "../../../gen/types.ts";
import { GoalError } from "../../model/base/errors.ts";
import { LIMITS, tooLarge } from "../../model/base/limits.ts";
import { byteLength } from "../../model/base/text.ts";
import { fieldName, validated } from "../../model/base/validate.ts";
import { buildCatalog } from "../../model/documents/catalog.ts";
import { CRITERIA_FILE, GOAL_FILE, PROJECT_ROOT, WORKSPACE_ROOT } from "../../model/record/layout.ts";
import { refuseBroken } from "../../stores/store.ts";
import { writeOutput } from "../../system/durable.ts";
import { inputName } from "../../system/input.ts";
import type { Context } from "../context.ts";
import { limitedToRoot } from "../places.ts";
import { warnOfBroken } from "./listing.ts";

/** The folder in which catalog files are looked for. */
export function catalogFolder({ ws, home }: Context, goalsRoot: string | undefined): string {
  const root = ws.resolve(goalsRoot ?? PROJECT_ROOT, goalsRoot ? ws.base : ws.root);
  const isPrivate = goalsRoot ? ws.relative(root) === WORKSPACE_ROOT : !ws.disk.stat(root)?.isDirectory;
  return isPrivate ? home.ensure("goals") : root;
}

export async function writeCatalog(
  context: Context,
  { goalsRoot, output }: CatalogInput,
): Promise<WrittenFile> {
  const { ws, goals } = limitedToRoot(context, goalsRoot);
  const { goals: found, broken } = await goals.list({ checked: true, catalogued: true });
  // A failing disk says nothing about a goal, so it must not replace a good catalog with a worse one.
  refuseBroken(broken.filter(({ code }) => code === "io-error"));
  warnOfBroken(context, broken);
  const entries: CatalogEntry[] = [];
  const inputs: Catalog["inputs"] = [];
  for (const { id, catalogued } of found) {
    const [path, { entry, goalDigest, criteriaDigest }] = [goals.address(id), catalogued!];
    entries.push({ ...entry, candidatePath: path });
    inputs.push(
      { path: `${path}/${CRITERIA_FILE}`, role: "criteria-manifest", digest: criteriaDigest },
      { path: `${path}/${GOAL_FILE}`, role: "goal-manifest", digest: goalDigest },
    );
  }
  for (const { goalID, message } of broken) {
    entries.push({ candidatePath: goals.address(goalID), availability: "unavailable", reason: message });
  }
  const catalog = validated(contract, buildCatalog(entries, inputs), {
    code: "invalid-input",
    hint:
      "The catalog format allows only such paths. Rename the folder, or use `goal resume` without --catalog",
    locate: (path) => `Cannot write the catalog: ${fieldName(path)}`,
  });
  const text = `${JSON.stringify(catalog, null, 2)}\n`;
  if (byteLength(text) > LIMITS.catalogBytes) throw tooLarge("The catalog", LIMITS.catalogBytes);
  const file = output ? ws.resolveFile(output) : `${catalogFolder(context, goalsRoot)}/catalog.json`;
  // The user did not choose this path, so a symlink that came with a clone must not redirect the write.
  if (!output && ws.disk.stat(file)?.isSymlink) {
    throw new GoalError(
      "invalid-input",
      `${ws.relative(file)}: is a symlink`,
      "Remove it, or name a file with --output",
    );
  }
  writeOutput(ws, file, text);
  return { path: output ? inputName(output) : ws.relative(file), goals: catalog.goals.length };
}
