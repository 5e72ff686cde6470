// Makes a Job for each ready goal until none is left. All that it knows it reads afresh from the remote and the cluster.
import type { DispatchInput, RunResult, RunResults } from "../../../gen/types.ts";
import { Remote } from "../../backlog/remote.ts";
import type { Context } from "../../record/context.ts";
import { polling, sleep } from "../../system/clock.ts";
import { refuseAll } from "../../system/errors.ts";
import { toYaml } from "../../system/formats/write-yaml.ts";
import { inputName, readInput } from "../../system/input.ts";
import { LIMITS } from "../../system/limits.ts";
import { credentialsIn } from "../../system/secrets/leaks.ts";
import { kebabCase, plural, sortedSet } from "../../system/text.ts";
import { isHeldByRemoteRun, TargetBacklog, type TargetSurvey, whyNot } from "../fleet/backlog.ts";
import { Board } from "../fleet/board.ts";
import { remoteTarget } from "../fleet/target.ts";
import { createJob, type JobState, listJobs } from "./kubectl.ts";
import { jobFor, type JobSettings, parseTemplate } from "./manifest.ts";

async function prepare(context: Context, input: DispatchInput) {
  const { ws } = context;
  const { image, remote: name, into, template: file, jobs: _, dryRun: __, ...forRuns } = input;
  const template = file === undefined
    ? {}
    : parseTemplate(readInput(ws, file, LIMITS.yamlBytes), inputName(file));
  const remote = await Remote.open(ws.root, name, into);
  const flags = Object.entries(forRuns).map(([key, value]) => `--${kebabCase(key)}=${value}`);
  // Strip credentials from the URL, as a Pod has its own, and make a relative path absolute.
  const url = remote.url.replace(/^(https?:\/\/)[^/]*@/, "$1").replace(
    /^\.[^:]*$/,
    (folder) => ws.real(`${ws.root}/${folder}`),
  );
  const settings: JobSettings = { image, url, branch: remote.branch, flags, template };
  refuseAll(
    "invalid-input",
    await credentialsIn("The Job", toYaml(jobFor(settings, "goal", ""))),
    "Put it in a Secret, and name that in the template with secretRef or secretKeyRef",
  );
  const target = remoteTarget(remote);
  return { settings, target, backlog: new TargetBacklog(context, target) };
}

const jobAt = (settings: JobSettings, survey: TargetSurvey, id: string) =>
  jobFor(settings, id, survey.goal(id)?.version ?? "");

/** The Jobs for the goals that are ready now, as YAML. */
export async function plannedJobs(context: Context, input: DispatchInput): Promise<RunResults> {
  const { settings, target, backlog } = await prepare(context, input);
  const survey = await backlog.survey();
  const jobs = survey.ready.filter((id) => !survey.claims.has(id)).map((id) =>
    toYaml(jobAt(settings, survey, id))
  );
  return {
    goals: [],
    skipped: [],
    manifests: jobs.join("---\n") || `# No goal is ready on ${target.name}.\n`,
  };
}

function resultOf(
  survey: TargetSurvey,
  goalID: string,
  job?: JobState,
  commit?: string,
): RunResult | undefined {
  const [goal, work] = [survey.goal(goalID), survey.parked.get(goalID)];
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

function liveLine({ failedPods }: JobState, isClaimed: boolean): string {
  return (isClaimed ? "Working" : "Waiting for its Pod")
    + (failedPods ? `, after ${plural(failedPods, "failed Pod")}` : "");
}

export async function dispatch(context: Context, input: DispatchInput): Promise<RunResults> {
  const { settings, backlog } = await prepare(context, input);
  const { system } = context.ws;
  const board = new Board(system);
  // List the Jobs before fetching, so that the fetch sees everything that an ended Job pushed.
  const look = async () => [await listJobs(settings), await backlog.survey()] as const;
  let [jobs, survey] = await look();
  const open = survey.goals.filter(({ outcome }) => outcome === "open").map(({ id }) => id);
  const ours = new Set(sortedSet([...open, ...jobs.map(({ goalID }) => goalID)]));
  const jobOf = (id: string) =>
    jobs.find(({ goalID, name }) => goalID === id && name === jobAt(settings, survey, id).metadata.name);

  for (const patience = polling();; [jobs, survey] = await look()) {
    const active = new Map(jobs.filter(({ ended }) => !ended).map((job) => [job.goalID, job]));
    const wanted = survey.ready.filter((id) => ours.has(id) && !active.has(id) && !jobOf(id));
    const started = wanted.filter((id) => !survey.claims.has(id)).slice(
      0,
      Math.max(0, input.jobs - active.size),
    );
    for (const id of started) {
      const job = jobAt(settings, survey, id);
      await createJob(settings, job);
      system.say(`${id}: Job ${job.metadata.name}`);
    }
    const mayChange = survey.isStale || wanted.some((id) => isHeldByRemoteRun(survey, id));
    if (active.size + started.length === 0 && !mayChange) break;

    board.setHeading(`${plural(active.size + started.length, "Job")} running`);
    for (const { goalID } of jobs) {
      board.show(
        goalID,
        active.has(goalID) ? liveLine(active.get(goalID)!, survey.claims.has(goalID)) : undefined,
      );
    }
    await sleep(patience(JSON.stringify([jobs, survey.tip])));
  }

  const commits = await backlog.landed(survey.tip);
  const goals = [...ours].flatMap((id) => resultOf(survey, id, jobOf(id), commits.get(id)) ?? []);
  const skipped = open.filter((id) => !goals.some(({ goalID }) => goalID === id));
  return { goals, skipped, whySkipped: Object.fromEntries(skipped.map((id) => [id, whyNot(survey, id)])) };
}
