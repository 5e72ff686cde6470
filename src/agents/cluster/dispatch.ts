// Kubernetes Jobs as the scheduler's workers. All that it knows it reads afresh from the remote and the cluster.
import type { DispatchInput, RunResult, RunResults } from "../../../gen/types.ts";
import { landedCommit } from "../../backlog/parked.ts";
import type { Context } from "../../record/context.ts";
import { sleep } from "../../system/clock.ts";
import { GoalError, refuseAll } from "../../system/errors.ts";
import { toYaml } from "../../system/formats/write-yaml.ts";
import { inputName, readInput } from "../../system/input.ts";
import { LIMITS } from "../../system/limits.ts";
import { credentialsIn } from "../../system/secrets/leaks.ts";
import { kebabCase, plural, sortedSet } from "../../system/text.ts";
import { RunBacklog, type RunSurvey, whyNot } from "../fleet/backlog.ts";
import { Board } from "../fleet/board.ts";
import { patience, schedule } from "../fleet/schedule.ts";
import { openTarget } from "../fleet/target.ts";
import { createJob, type JobState, listJobs } from "./kubectl.ts";
import { jobFor, type JobSettings, type Manifest, parseTemplate, podUrl } from "./manifest.ts";

async function prepare(context: Context, input: DispatchInput) {
  const { ws, home } = context;
  const { image, remote, into, template: file, jobs: _, dryRun: __, label, parent, assignee, ...forRuns } =
    input;
  const template = file === undefined
    ? {}
    : parseTemplate(readInput(ws, file, LIMITS.yamlBytes), inputName(file));
  const target = await openTarget(home.repository?.top ?? ws.root, into, remote);
  const flags = Object.entries(forRuns).map(([key, value]) => `--${kebabCase(key)}=${value}`);
  const settings: JobSettings = {
    image,
    url: podUrl(target.remote!.url, template),
    branch: target.branch,
    flags,
    template,
  };
  refuseAll(
    "invalid-input",
    await credentialsIn("The Job", toYaml(jobFor(settings, "goal", ""))),
    "Put it in a Secret, and name that in the template with secretRef or secretKeyRef",
  );
  return {
    settings,
    target,
    backlog: new RunBacklog(context, { target }),
    filter: { label, parent, assignee, agent: input.agent },
  };
}

/** A reply makes another Job, as a change to the goal does. */
function jobAt(settings: JobSettings, { goal, parked }: RunSurvey, id: string): Manifest {
  const work = parked.get(id);
  return jobFor(settings, id, (goal(id)?.version ?? "") + (work?.replies.length ? work.commit : ""));
}

/** The Jobs for the goals that are ready now, as YAML. */
export async function plannedJobs(context: Context, input: DispatchInput): Promise<RunResults> {
  const { settings, target, backlog, filter } = await prepare(context, input);
  const { first, asked, leftAlone } = await backlog.agenda(filter);
  const jobs = first.ready.filter((id) => asked.includes(id) && !leftAlone.has(id) && !first.claims.has(id))
    .map((id) => toYaml(jobAt(settings, first, id)));
  return {
    goals: [],
    skipped: [],
    manifests: jobs.join("---\n") || `# No goal is ready on ${target.name}.\n`,
  };
}

function resultOf(
  survey: RunSurvey,
  goalID: string,
  job: JobState,
  commit?: string,
): RunResult | string {
  const [goal, work] = [survey.goal(goalID), survey.parked.get(goalID)];
  const converged = { goalID, outcome: "achieved", phase: "Converged", reason: "", steps: 0 } as const;
  if (goal?.outcome === "achieved") return { ...converged, commit };
  if (work?.reason === "Proven") return { ...converged, branch: work.branch };
  if (goal?.outcome !== "open") return whyNot(survey, goalID);
  const stalled = {
    goalID,
    outcome: "open",
    phase: "Stalled",
    steps: work?.steps ?? 0,
    branch: work?.branch,
  } as const;
  const again = `To try again, answer with \`goal reply ${goalID}\`, or change a flag, and dispatch again`;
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
  const { settings, backlog, filter } = await prepare(context, input);
  const { system } = context.ws;
  const board = new Board(system);
  let jobs = await listJobs(settings);
  const agenda = await backlog.agenda(filter);
  let latest = agenda.first;
  /** Lists the Jobs before fetching, so that the fetch sees everything that an ended Job pushed. */
  async function survey(): Promise<RunSurvey> {
    const listed = await listJobs(settings);
    [jobs, latest] = [listed, await backlog.survey()];
    return latest;
  }
  const waitFor = patience();
  let nextLook: Promise<unknown> | undefined;
  /** All the goals that wait for their Jobs share one look. */
  const lookAgain = () =>
    nextLook ??= sleep(waitFor(JSON.stringify([jobs, latest.tip])), system.interruption()).then(survey)
      .finally(() => nextLook = undefined);

  /** The Job that is at work on a goal, or that made it what it is. An earlier dispatcher may have created it. */
  function jobOf(id: string): JobState | undefined {
    const own = jobs.filter(({ goalID }) => goalID === id);
    const isAchieved = latest.goal(id)?.outcome === "achieved";
    return own.find(({ ended }) => !ended)
      ?? own.find(({ name }) => isAchieved || name === jobAt(settings, latest, id).metadata.name);
  }

  async function work(id: string): Promise<RunResult | string> {
    const manifest = jobAt(settings, latest, id);
    const { name } = jobOf(id) ?? manifest.metadata;
    if (!jobOf(id)) await createJob(settings, manifest).then(() => system.say(`${id}: Job ${name}`));
    for (let looks = 0;; looks++) {
      // A look that began before the Job was created cannot have seen it.
      const job = jobs.find((it) => it.name === name)
        ?? { name, goalID: id, ended: looks > 1, failure: "The Job was deleted", failedPods: 0 };
      board.show(id, job.ended ? undefined : liveLine(job, latest.claims.has(id)));
      if (job.ended && !latest.isStale) {
        return resultOf(latest, id, job, await landedCommit(context.ws.root, id, latest.tip));
      }
      await lookAgain();
      if (system.interruption().aborted) {
        throw new GoalError("interrupted", "Interrupted. The Jobs go on", "Dispatch again to follow them");
      }
    }
  }

  const done = jobs.map(({ goalID }) => goalID).filter((id) => latest.goal(id)?.outcome === "achieved");
  const asked = sortedSet([...agenda.asked, ...done]);
  return schedule(
    system,
    { jobs: input.jobs, board, survey, isDue: (id) => !!jobOf(id), work },
    { ...agenda, asked },
  );
}
