// `goal resume`: the open attempts, from the records or from a catalog file.
import { contract } from "../../../gen/files/catalog.ts";
import type { GoalResumePacket, ResumeInput } from "../../../gen/types.ts";
import { decodeJson } from "../../formats/json-file.ts";
import { LIMITS } from "../../model/base/limits.ts";
import { sortedBy } from "../../model/base/text.ts";
import { catalogEntry, catalogProblems } from "../../model/documents/catalog.ts";
import { CATALOG_VERSION } from "../../model/record/layout.ts";
import { inputName, readInput } from "../../system/input.ts";
import type { Context } from "../context.ts";
import { limitedToRoot } from "../places.ts";
import { catalogFolder } from "./catalog.ts";
import { warnOfBroken } from "./listing.ts";

type Resumable = Pick<GoalResumePacket, "goals" | "total" | "problems">;

function fromCatalog(context: Context, catalog: string, { goalsRoot, limit }: ResumeInput): Resumable {
  const text = readInput(context.ws, catalog, LIMITS.catalogBytes, catalogFolder(context, goalsRoot));
  const { goals } = decodeJson(text, inputName(catalog), {
    contract,
    problems: catalogProblems,
    hint: "Write it again with `goal catalog`, or leave --catalog out to read the live records",
  });
  const open = sortedBy(goals.filter((entry) => entry.continuation), (entry) => entry.identity?.name ?? "");
  return { goals: open.slice(0, limit), total: open.length };
}

async function fromRecords(context: Context, { goalsRoot, limit }: ResumeInput): Promise<Resumable> {
  const store = limitedToRoot(context, goalsRoot).goals;
  const { goals: found, broken } = await store.list({ checked: true });
  warnOfBroken(context, broken);
  const open = found.filter(({ inAttempt }) => inAttempt);
  const goals = [];
  for (const { id } of open.slice(0, limit)) {
    goals.push(catalogEntry(await store.read(id), store.address(id)));
  }
  return { goals, total: open.length, problems: broken.length > 0 ? broken : undefined };
}

export async function resumePacket(context: Context, input: ResumeInput): Promise<GoalResumePacket> {
  const { goals, total, problems } = input.catalog
    ? fromCatalog(context, input.catalog, input)
    : await fromRecords(context, input);
  return {
    apiVersion: CATALOG_VERSION,
    kind: "GoalResumePacket",
    goals,
    returned: goals.length,
    truncated: goals.length < total,
    total,
    problems,
  };
}
