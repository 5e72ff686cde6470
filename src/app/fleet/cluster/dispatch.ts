// Makes a Job for each ready goal until none is left. All that it knows it reads afresh from the remote and the cluster.
import type { DispatchInput, RunResult, RunResults } from "../../../../gen/types.ts";
import { credentialsIn } from "../../../exec/leaks.ts";
import { toYaml } from "../../../formats/write-yaml.ts";
import { refuseAll } from "../../../model/base/errors.ts";
import { LIMITS } from "../../../model/base/limits.ts";
import { kebabCase, plural } from "../../../model/base/text.ts";
import { inputName, readInput } from "../../../system/input.ts";
import { sleep } from "../../../system/sleep.ts";
import type { Context } from "../../context.ts";
import { obstacle, type Survey, TargetBacklog } from "../backlog.ts";
import { Board } from "../board.ts";
import { listClaims } from "../claims.ts";
import { Remote } from "../remote.ts";
import { remoteTarget } from "../target.ts";
import { createJob, type JobState, listJobs } from "./kubectl.ts";
import { jobFor, type Manifest, type Order } from "./manifest.ts";
import { parseTemplate } from "./template.ts";

/** How often to look again: often at first, and rarely while nothing changes. */
const FIRST_POLL_SECONDS = 0.5;
const LAST_POLL_SECONDS = 15;

async function prepare(context: Context, input: DispatchInput) {
  const { ws } = context;
  const { image, remote: name, into, template: file, jobs: _, dryRun: __, ...forRuns } = input;
  const template = file === undefined
    ? {}
    : parseTemplate(readInput(ws, file, LIMITS.yamlBytes), inputName(file));
  const remote = await Remote.open(ws.root, name, into);
  const flags = Object.entries(forRuns).map(([key, value]) => `--${kebabCase(key)}=${value}`);
  // A Pod logs in with its own secret, and does not start in this folder.
  const url = remote.url.replace(/^(https?:\/\/)[^/]*@/, "$1").replace(
    /^\.[^:]*$/,
    (folder) => ws.real(`${ws.root}/${folder}`),
  );
  const order: Order = { image, url, branch: remote.branch, flags, template };
  refuseAll(
    "invalid-input",
    await credentialsIn("The Job", toYaml(jobFor(order, "goal", ""))),
    "Put it in a Secret, and name that in the template with secretRef or secretKeyRef",
  );
  return { order, remote, backlog: new TargetBacklog(context, remoteTarget(remote)) };
}

/** The Jobs for the goals that are ready now, as YAML. */
export async function plannedJobs(context: Context, input: DispatchInput): Promise<RunResults> {
  const { order, remote, backlog } = await prepare(context, input);
  const { ready } = await backlog.survey();
  const claimed = new Set((await listClaims(remote)).map(({ goalID }) => goalID));
  const jobs = ready.filter(({ id }) => !claimed.has(id)).map(({ id, version }) =>
    toYaml(jobFor(order, id, version))
  );
  const manifests = jobs.join("---\n") || `# No goal is ready on ${remote.name}/${remote.branch}.\n`;
  return { goals: [], skipped: [], manifests };
}

function resultOf(
  { goals, parked }: Survey,
  goalID: string,
  job?: JobState,
  commit?: string,
): RunResult | undefined {
  const [goal, work] = [goals.get(goalID), parked.get(goalID)];
  const converged = { goalID, outcome: "achieved", phase: "Converged", reason: "", steps: 0 } as const;
  if (goal?.outcome === "achieved") return { ...converged, commit };
  if (work?.reason === "") return { ...converged, branch: work.branch };
  if (goal?.outcome !== "open" || !job?.ended) return undefined;
  const stalled = {
    goalID,
    outcome: "open",
    phase: "Stalled",
    steps: work?.steps ?? 0,
    branch: work?.branch,
  } as const;
  const again =
    `To try again, push a note with \`goal note ${goalID}\`, or change a flag, and dispatch again`;
  if (work && !job.failure) {
    return { ...stalled, reason: work.reason, message: work.message, question: work.question, hint: again };
  }
  const message = job.failure ?? "The Job ended, and pushed nothing";
  return {
    ...stalled,
    reason: "WorkerFailed",
    message,
    hint: `Read \`kubectl logs job/${job.name}\`. ${again}`,
  };
}

export async function dispatch(context: Context, input: DispatchInput): Promise<RunResults> {
  const { order, remote, backlog } = await prepare(context, input);
  const { system } = context.ws;
  const board = new Board(system);
  // The Jobs are read first. One that has ended has then pushed all that it will, before the remote is read.
  let jobs = await listJobs(order);
  let survey = await backlog.survey();
  const open = [...survey.goals.values()].filter(({ outcome }) => outcome === "open").map(({ id }) => id);
  const ours = new Set([...open, ...jobs.map(({ goalID }) => goalID)]);
  const manifestOf = (id: string): Manifest => jobFor(order, id, survey.goals.get(id)?.version ?? "");
  const jobOf = (id: string) => {
    const { name } = manifestOf(id).metadata;
    return jobs.find((job) => job.name === name);
  };

  for (let poll = FIRST_POLL_SECONDS;;) {
    const active = new Map(jobs.filter(({ ended }) => !ended).map((job) => [job.goalID, job]));
    const claims = new Map((await listClaims(remote)).map((claim) => [claim.goalID, claim]));
    const wanted = survey.ready.filter(({ id }) => ours.has(id) && !active.has(id) && !jobOf(id));
    const started = wanted.filter(({ id }) => !claims.has(id)).slice(
      0,
      Math.max(0, input.jobs - active.size),
    );
    for (const { id } of started) {
      await createJob(order, manifestOf(id));
      system.say(`${id}: Job ${manifestOf(id).metadata.name}`);
    }
    if (active.size + started.length === 0 && !wanted.some(({ id }) => claims.get(id)?.run)) break;

    board.setHeading(`${plural(active.size + started.length, "Job")} running`);
    for (const id of ours) {
      const failed = active.get(id)?.failedPods;
      const state = `${claims.has(id) ? "Working" : "Waiting for its Pod"}${
        failed ? `, after ${plural(failed, "failed Pod")}` : ""
      }`;
      board.show(id, active.has(id) ? state : undefined);
    }
    await sleep(poll);
    const before = JSON.stringify([jobs, survey.tip]);
    jobs = await listJobs(order);
    survey = await backlog.survey();
    poll = JSON.stringify([jobs, survey.tip]) === before
      ? Math.min(1.5 * poll, LAST_POLL_SECONDS)
      : FIRST_POLL_SECONDS;
  }

  const commits = await backlog.landed(survey.tip);
  const goals = [...ours].sort().flatMap((id) => resultOf(survey, id, jobOf(id), commits.get(id)) ?? []);
  const skipped = open.filter((id) => !goals.some(({ goalID }) => goalID === id));
  return { goals, skipped, whySkipped: Object.fromEntries(skipped.map((id) => [id, obstacle(survey, id)])) };
}
