import { contract } from "../../gen/commands/resume.ts";
import { contract as catalogContract } from "../../gen/files/catalog.ts";
import type { BrokenRecord, CatalogEntry, GoalResumePacket, ResumeInput } from "../../gen/types.ts";
import { LIMITS } from "../domain/base/limits.ts";
import { sortedBy } from "../domain/base/text.ts";
import { CATALOG_VERSION, catalogProblems } from "../domain/documents/catalog.ts";
import { catalogHome } from "../store/catalog/roots.ts";
import { inputName, readInput } from "../store/files/input.ts";
import { decodeJson } from "../store/formats/json-file.ts";
import { Workspace } from "../store/workspace.ts";
import { defineCommand } from "./command.ts";

async function readEntries(
  ws: Workspace,
  { catalog, goalsRoot }: ResumeInput,
): Promise<{ entries: CatalogEntry[]; broken: BrokenRecord[] }> {
  if (!catalog) return (await import("./shared/entries.ts")).liveEntries(ws, goalsRoot);
  const { goals } = decodeJson(
    readInput(ws, catalog, LIMITS.catalogBytes, catalogHome(ws, goalsRoot)),
    inputName(catalog),
    {
      contract: catalogContract,
      problems: catalogProblems,
      hint: "Write it again with `goal catalog`, or leave --catalog out to read the live records",
    },
  );
  return { entries: goals, broken: [] };
}

export default defineCommand({
  summary: "List open attempts, with what to do next in each",
  input: contract,
  outputs: ["outputs/goal-resume-packet"],
  effect: "read",
  examples: ["", "--goals-root goals --catalog catalog.json"],
  async run(input, ws): Promise<GoalResumePacket> {
    const { entries, broken } = await readEntries(ws, input);
    const resumable = sortedBy(
      entries.filter((entry) => entry.continuation),
      (entry) => entry.identity?.name ?? "",
    );
    const goals = resumable.slice(0, input.limit);
    return {
      apiVersion: CATALOG_VERSION,
      kind: "GoalResumePacket",
      goals,
      returned: goals.length,
      truncated: goals.length < resumable.length,
      total: resumable.length,
      problems: broken.length > 0 ? broken : undefined,
    };
  },
  text({ goals, returned, total }, screen) {
    if (total === 0) return "No goal has an open attempt. `goal ready` lists what can be started.";
    const rows = goals.map((
      { identity, continuation },
    ) => [identity?.name ?? "", continuation?.nextAction ?? "-"]);
    const rest = returned < total ? `\nShowing ${returned} of ${total}; raise --limit for more.` : "";
    return screen.table(["GOAL", "NEXT ACTION"], rows) + screen.paint("dim", rest);
  },
});
