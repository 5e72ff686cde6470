// `goal promote`: the project copy of a workspace goal.
import { fromMarkdown } from "mdast-util-from-markdown";
import path from "path-browserify";
import type { PromoteInput } from "../../gen/types.ts";
import { gitList, isGitTree } from "../git/git.ts";
import { Folder } from "../record/codec/folder.ts";
import {
  type Context,
  destination,
  existingAt,
  goalAt,
  type GoalHandle,
  isPresent,
  refuseOverlap,
  withGoalInHints,
} from "../record/context.ts";
import {
  ATTEMPTS,
  CRITERIA_FILE,
  GOAL_FILE,
  README_FILE,
  SNAPSHOTS,
  STAGE,
  WITNESS_FILE,
  WORKSPACE_ROOT,
} from "../record/format/layout.ts";
import {
  criteriaDigest,
  currentCriteria,
  goalID,
  type GoalRecord,
  goalStateDigest,
  OWNER_ROOT_KEY,
  withSpec,
  withStatus,
} from "../record/format/record.ts";
import { alreadyExists } from "../record/stores/store.ts";
import { requireVersion, seal } from "../record/transitions/guards.ts";
import { framedDigest } from "../system/digest.ts";
import { GoalError, refuseAll, THE_GOAL } from "../system/errors.ts";
import { lstat } from "../system/files.ts";
import { describeLeaks } from "../system/secrets/leaks.ts";
import { refuseCycle } from "./links.ts";
import { selectGoal } from "./select.ts";

function requirePromotable(record: GoalRecord): void {
  const refuse = (cause: string, hint: string) =>
    new GoalError("invalid-transition", `Cannot promote "${goalID(record)}": ${cause}`, hint);
  if (record.goal.spec.scope !== "workspace") {
    throw refuse("it is already a project goal", "Commit its folder");
  }
  if (record.goal.status.execution !== "paused") {
    throw refuse(
      `it is ${record.goal.status.execution}, not paused`,
      `Run \`goal pause ${THE_GOAL} --reason TEXT\``,
    );
  }
}

/** The project copy of a workspace goal. `files` holds the source's canonical files. */
export function promote(
  source: GoalRecord,
  files: ReadonlyMap<string, string>,
  ownerRoot: string,
  now: string,
): GoalRecord {
  const { metadata, status } = source.goal;
  const annotations = { ...metadata.annotations, [OWNER_ROOT_KEY]: ownerRoot };
  const owned = { ...source, goal: { ...source.goal, metadata: { ...metadata, annotations } } };
  const copy = withStatus(withSpec(owned, { scope: "project", retention: { policy: "durable" } }), {
    promotion: {
      sourceScope: "workspace",
      sourceGeneration: metadata.generation,
      sourceLifecycleGeneration: status.lifecycleGeneration,
      sourceCriteriaRevision: status.criteriaRevision,
      sourceCriteriaDigest: criteriaDigest(currentCriteria(source)),
      sourceStateDigest: goalStateDigest(source.goal),
      sourceDigest: framedDigest("goal-promoted-record-v1", files),
      promotedAt: now,
    },
  });
  return seal(source, copy, now);
}

/** Whether `existing` came from the same promotion that would make `copy`. */
function isSamePromotion(existing: GoalRecord, copy: GoalRecord): boolean {
  const origin = ({ goal }: GoalRecord) =>
    JSON.stringify([goal.metadata.annotations![OWNER_ROOT_KEY], {
      ...goal.status.promotion,
      promotedAt: "",
    }]);
  return origin(existing) === origin(copy);
}

async function requirePortable(
  { ws, goals, id }: GoalHandle,
  files: ReadonlyMap<string, string>,
): Promise<void> {
  const address = goals.address(id);
  const known = [GOAL_FILE, CRITERIA_FILE, WITNESS_FILE, README_FILE, SNAPSHOTS, ATTEMPTS, STAGE];
  refuseAll(
    "not-portable",
    [...new Folder(ws, goals.folder(id)).list("").keys()].filter((name) => !known.includes(name))
      .map((name) => `${address}/${name}: is not part of the record`),
    "Move it away, or import it with `goal checkpoint --evidence`",
  );
  const leaks: string[][] = [];
  for (const [file, text] of files) leaks.push(await describeLeaks(`${address}/${file}`, text, ws.root));
  refuseAll(
    "not-portable",
    leaks.flat(),
    "Stored files are immutable. Start a project goal with `goal init --scope project`, and import cleaned evidence",
  );
  const markdown = [...files].filter(([file]) => file.endsWith(".md")).map(([file, text]) => ({
    name: `${address}/${file}`,
    text,
  }));
  for (const warning of await ignoredLinks(ws.root, markdown)) ws.system.warn(warning);
}

/** A promoted copy hides its workspace goal, but a repeated `promote` must still find the workspace goal. */
async function sourceOf(context: Context, input: PromoteInput): Promise<GoalHandle> {
  const named = await selectGoal(context, input);
  const hidden = goalAt(context, `${WORKSPACE_ROOT}/${named.id}`, context.ws.root);
  return input.goalDir || input.goalsRoot || !isPresent(hidden) ? named : hidden;
}

export async function promoteGoal(context: Context, input: PromoteInput): Promise<GoalRecord> {
  const { ws } = context;
  return withGoalInHints(await sourceOf(context, input), async (source) => {
    const { id } = source;
    const to = destination(context, { ...input, goalsRoot: input.destinationGoalsRoot, scope: "project" });
    // Looking for leaks is slow, so it is done outside the lock. The version check below catches any write meanwhile.
    const whole = await source.goals.readWhole(id);
    refuseOverlap(source.goals.address(id), path.join(to.root, id));
    requireVersion(whole.record, input.expectedResourceVersion);
    requirePromotable(whole.record);
    await requirePortable(source, whole.files);
    const copy = promote(whole.record, whole.files, to.ownerRoot, ws.system.now());
    return to.goals.exclusively(async (goals) => {
      const confirm = async () => requireVersion(await source.goals.read(id), input.expectedResourceVersion);
      const existing = await existingAt(to, id);
      if (existing && !isSamePromotion(existing, copy)) {
        throw alreadyExists(
          path.join(to.root, id),
          "exists, and is not a promotion of this goal as it is now",
        );
      }
      if (existing) return existing;
      await refuseCycle(goals, copy);
      await goals.create([copy], { scope: to.place, sources: [whole], confirm });
      if (!input.ownerRoot) {
        ws.system.warn(`Took "${to.ownerRoot}" as the owner root; --owner-root names another`);
      }
      return copy;
    });
  });
}

interface Node {
  url?: string;
  position?: { start: { line: number } };
  children?: Node[];
}

function linksIn(text: string): { target: string; line: number }[] {
  // Most evidence is logs with no link at all, and parsing them is slow.
  if (!/\][(:]/.test(text)) return [];
  const links = [];
  for (const pending: Node[] = [fromMarkdown(text)]; pending.length > 0;) {
    const { url, position, children = [] } = pending.pop()!;
    for (const child of children) pending.push(child);
    const target = url?.replace(/[#?].*/, "").replaceAll("%20", " ");
    if (target && !/^([a-z][a-z0-9+.-]*:|\/\/)/i.test(target)) {
      links.push({ target, line: position!.start.line });
    }
  }
  return links.reverse();
}

/** Warnings for links to files that git ignores, which will lead nowhere in a clone. `name` is relative to `root`. */
async function ignoredLinks(
  root: string,
  files: readonly { name: string; text: string }[],
): Promise<string[]> {
  const links = files.flatMap(({ name, text }) =>
    linksIn(text).flatMap(({ target, line }) => {
      // Evidence is written elsewhere and imported, so a link may start at the file or at the workspace's root.
      const beside = path.join(path.dirname(name), target);
      const staysInRecord = beside.startsWith(name.replace(/attempts\/[^/]+\/(evidence\/)?[^/]+$/, ""));
      if (staysInRecord && lstat(`${root}/${beside}`)) return [];
      const file = target.startsWith("..") ? beside : path.join(".", target);
      return file.startsWith("..")
        ? []
        : [{ file, warning: `${name}:${line}: links to ${target}, which git ignores` }];
    })
  );
  if (links.length === 0 || !await isGitTree(root)) return [];
  const input = links.map(({ file }) => `${file}\0`).join("");
  const ignored = new Set(await gitList(root, ["check-ignore", "-z", "--stdin"], { input, allow: [1, 128] }));
  return links.filter(({ file }) => ignored.has(file)).map(({ warning }) => warning);
}
