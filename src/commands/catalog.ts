import { contract } from "../../gen/commands/catalog.ts";
import { contract as catalogContract } from "../../gen/files/catalog.ts";
import type { WrittenFile } from "../../gen/types.ts";
import { GoalError } from "../model/base/errors.ts";
import { LIMITS, tooLarge } from "../model/base/limits.ts";
import { byteLength, plural } from "../model/base/text.ts";
import { fieldName, validated } from "../model/base/validate.ts";
import { buildCatalog } from "../model/documents/catalog.ts";
import { catalogHome } from "../stores/folder/roots.ts";
import { refuseBroken } from "../stores/folder/scan.ts";
import { ensureFolder, writeOutput } from "../system/durable.ts";
import { inputName } from "../system/input.ts";
import { defineCommand } from "./command.ts";
import { liveEntries } from "./shared/entries.ts";

export default defineCommand({
  summary: "Write the catalog file that `resume --catalog` reads",
  input: contract,
  outputs: ["outputs/written-file"],
  effect: "write",
  examples: ["--goals-root goals"],
  async run({ goalsRoot, output }, ws): Promise<WrittenFile> {
    const { entries, inputs, broken } = await liveEntries(ws, goalsRoot);
    // A failing disk says nothing about a goal, so it must not replace a good catalog with a worse one.
    refuseBroken(broken.filter(({ code }) => code === "io-error"));
    const catalog = validated(catalogContract, buildCatalog(entries, inputs), {
      code: "invalid-input",
      hint:
        "The catalog format allows only such paths. Rename the folder, or use `goal resume` without --catalog",
      locate: (path) => `Cannot write the catalog: ${fieldName(path)}`,
    });
    const text = `${JSON.stringify(catalog, null, 2)}\n`;
    if (byteLength(text) > LIMITS.catalogBytes) throw tooLarge("The catalog", LIMITS.catalogBytes);
    const root = catalogHome(ws, goalsRoot);
    if (!output) ensureFolder(ws, root);
    const file = output ? ws.resolveFile(output) : `${root}/catalog.json`;
    // Nobody named this file, so a link that came with a clone must not choose what is overwritten.
    if (!output && ws.disk.stat(file)?.isSymlink) {
      throw new GoalError(
        "invalid-input",
        `${ws.relative(file)}: is a symlink`,
        "Remove it, or name a file with --output",
      );
    }
    writeOutput(ws, file, text);
    return { path: output ? inputName(output) : ws.relative(file), goals: catalog.goals.length };
  },
  text: ({ path, goals }) => `Wrote ${plural(goals, "goal")} to ${path}`,
});
