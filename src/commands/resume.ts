import { contract } from "../../gen/commands/resume.ts";
import { contract as catalogContract } from "../../gen/files/catalog.ts";
import type { BrokenRecord, CatalogEntry, GoalResumePacket, ResumeInput } from "../../gen/types.ts";
import { decodeJson } from "../formats/json-file.ts";
import { LIMITS } from "../model/base/limits.ts";
import { sortedBy } from "../model/base/text.ts";
import { CATALOG_VERSION, catalogProblems } from "../model/documents/catalog.ts";
import { catalogHome } from "../stores/folder/roots.ts";
import { inputName, readInput } from "../system/input.ts";
import { Workspace } from "../system/workspace.ts";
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
