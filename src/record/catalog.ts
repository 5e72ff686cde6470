// `goal catalog`, one JSON file that describes every goal, and `goal resume`, which can read it.
import { contract } from "../../gen/files/catalog.ts";
import type {
  Catalog,
  CatalogEntry,
  CatalogInput,
  GoalResumePacket,
  ResumeInput,
  WrittenFile,
} from "../../gen/types.ts";
import { digest, goJson, sha256Hex } from "../system/digest.ts";
import { GoalError, problemsWhere } from "../system/errors.ts";
import { decodeJson, fieldName, validated } from "../system/formats/validate.ts";
import { inputName, readInput } from "../system/input.ts";
import { LIMITS, tooLarge } from "../system/limits.ts";
import { byteLength, isAscending, repeated, sortedBy } from "../system/text.ts";
import { type Context, limitedToRoot, warnOfBroken } from "./context.ts";
import { attemptNotes } from "./format/continuation.ts";
import { CATALOG_VERSION, CRITERIA_FILE, GOAL_FILE, PROJECT_ROOT, WORKSPACE_ROOT } from "./format/layout.ts";
import { activeAttempt, type GoalRecord, OWNER_ROOT_KEY } from "./format/record.ts";
import { writeOutput } from "./home/user-files.ts";
import { brokenRecord, refuseBroken } from "./stores/store.ts";

// The catalog file: a digest-bound summary of many goals that `resume` can read without the records.

/** `catalog` must be in canonical form, since the digest depends on key order. */
function catalogDigest(catalog: Catalog): string {
  return digest(goJson({ ...catalog, digest: "" }));
}

function catalogProblems(catalog: Catalog): string[] {
  const { bounds, goals } = catalog;
  const twice = (what: string, values: string[]) =>
    repeated(values).map((value) => `${what} repeats ${value}`);
  return [
    ...problemsWhere(
      [
        catalog.schema !== `${CATALOG_VERSION}/${catalog.kind}`,
        `schema must be "${CATALOG_VERSION}/${catalog.kind}"`,
      ],
      [bounds.emitted > bounds.maxItems, "bounds.emitted is above bounds.maxItems"],
      [bounds.unavailable > bounds.maxItems, "bounds.unavailable is above bounds.maxItems"],
      [catalog.digest !== catalogDigest(catalog), "digest does not match the content"],
    ),
    ...twice("inputs", catalog.inputs.map(({ path, role }) => JSON.stringify([path, role]))),
    ...twice("conflicts", catalog.conflicts.map(({ id }) => id)),
    ...twice("goals", goals.map(({ candidatePath }) => candidatePath)),
    ...goals.flatMap(({ continuation }, index) =>
      (["affectedCriteria", "regressionRefs"] as const).filter((key) =>
        !isAscending(continuation?.[key] ?? [])
      )
        .map((key) => `goals[${index}].continuation.${key} must be in ascending order, with no repeats`)
    ),
  ];
}

function catalogEntry(record: GoalRecord, path: string): CatalogEntry {
  const { metadata, spec, status } = record.goal;
  const active = activeAttempt(record);
  return {
    candidatePath: path,
    availability: "available",
    identity: { name: metadata.name, ownerRoot: metadata.annotations![OWNER_ROOT_KEY], scope: spec.scope },
    coarseStatus: { outcome: status.outcome, execution: status.execution },
    continuation: active && { activeAttempt: active.metadata.name, ...attemptNotes(active) },
  };
}

function buildCatalog(goals: CatalogEntry[], inputs: Catalog["inputs"]): Catalog {
  const unavailable = goals.filter((entry) => entry.availability === "unavailable").length;
  const catalog: Catalog = {
    schema: `${CATALOG_VERSION}/goal-catalog`,
    kind: "goal-catalog",
    id: "workspace.goals",
    derivationVersion: "1.0.0",
    producerRef: "goal.catalog",
    sourceRevision: sha256Hex(goJson(inputs)).slice(0, 32),
    inputs,
    bounds: {
      eligible: goals.length,
      emitted: goals.length,
      unavailable,
      maxItems: Math.max(goals.length, LIMITS.goals),
      maxInputBytes: LIMITS.yamlBytes,
      maxOutputBytes: LIMITS.catalogBytes,
      truncated: false,
    },
    completeness: unavailable > 0 ? "partial" : "complete",
    limitations: unavailable > 0 ? [`Records that could not be read: ${unavailable}.`] : [],
    conflicts: [],
    digest: "",
    goals,
  };
  return { ...catalog, digest: catalogDigest(catalog) };
}

/** The folder in which catalog files are looked for. */
function catalogFolder({ ws, home }: Context, goalsRoot: string | undefined): string {
  const root = ws.resolve(goalsRoot ?? PROJECT_ROOT, goalsRoot ? ws.base : ws.root);
  const isPrivate = goalsRoot ? ws.relative(root) === WORKSPACE_ROOT : !ws.disk.stat(root)?.isDirectory;
  return isPrivate ? home.ensure("goals") : root;
}

export async function writeCatalog(
  context: Context,
  { goalsRoot, output }: CatalogInput,
): Promise<WrittenFile> {
  const { ws, goals } = limitedToRoot(context, goalsRoot);
  const { goals: found, broken } = await goals.list();
  const entries: CatalogEntry[] = [];
  const inputs: Catalog["inputs"] = [];
  for (const { id } of found) {
    try {
      const [path, { record, files }] = [goals.address(id), await goals.readWhole(id)];
      entries.push(catalogEntry(record, path));
      for (
        const [file, role] of [[CRITERIA_FILE, "criteria-manifest"], [GOAL_FILE, "goal-manifest"]] as const
      ) {
        inputs.push({ path: `${path}/${file}`, role, digest: digest(files.get(file)!) });
      }
    } catch (error) {
      broken.push(brokenRecord(id, goals.words(id), ws.failure(error)));
    }
  }
  // A failing disk says nothing about a goal, so it must not replace a good catalog with a worse one.
  refuseBroken(broken.filter(({ code }) => code === "io-error"));
  warnOfBroken(context, broken);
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

// `goal resume`: the open attempts, from the records or from a catalog file.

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
