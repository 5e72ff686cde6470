// The cluster, through `kubectl`, which knows every way of logging in. We only ever list Jobs and create them.
import { retrying } from "../../backlog/remote.ts";
import { GoalError } from "../../system/errors.ts";
import { valueAt } from "../../system/formats/conform.ts";
import { runProgram } from "../../system/programs.ts";
import { BACKLOG_LABEL, backlogKey, GOAL_ANNOTATION, type JobSettings, type Manifest } from "./manifest.ts";

export interface JobState {
  name: string;
  goalID: string;
  ended: boolean;
  /** Why Kubernetes gave the Job up, if it did. */
  failure?: string;
  failedPods: number;
}

interface StoredJob {
  metadata: { name: string; annotations?: Record<string, string> };
  status?: {
    failed?: number;
    conditions?: { type: string; status: string; reason?: string; message?: string }[];
  };
}

const TIMEOUT_MS = 60_000;

async function kubectl(settings: JobSettings, args: readonly string[], input?: string): Promise<string> {
  const namespace = valueAt(settings.template, ["metadata", "namespace"]);
  const argv = ["kubectl", ...args, ...namespace ? [`--namespace=${namespace}`] : []];
  // With --request-timeout, kubectl would not use a Pod's own login.
  const { code, stdout, stderr } = await runProgram(argv, { input, signal: AbortSignal.timeout(TIMEOUT_MS) })
    .catch(() => {
      throw new GoalError(
        "cluster-failed",
        "kubectl is not installed",
        "Install it, or see the Jobs with --dry-run",
      );
    });
  if (code === 0) return stdout;
  throw new GoalError(
    "cluster-failed",
    `kubectl ${args[0]} failed: ${stderr.trim().replace(/^[EW]\d{4} .*\n/gm, "") || "it gave no answer"}`,
    "Check the template, and that `kubectl auth can-i create jobs` says yes. Jobs that have started go on",
  );
}

export async function listJobs(settings: JobSettings): Promise<JobState[]> {
  const args = ["get", "jobs", `--selector=${BACKLOG_LABEL}=${backlogKey(settings)}`, "--output=json"];
  const { items } = JSON.parse(await retrying(() => kubectl(settings, args))) as { items: StoredJob[] };
  return items.map(({ metadata, status }) => {
    const end = status?.conditions?.find((it) =>
      it.status === "True" && ["Complete", "Failed"].includes(it.type)
    );
    return {
      name: metadata.name,
      goalID: metadata.annotations?.[GOAL_ANNOTATION] ?? "",
      ended: !!end,
      failure: end?.type === "Failed" ? end.message ?? end.reason ?? "The Job failed" : undefined,
      failedPods: status?.failed ?? 0,
    };
  });
}

/** A Job that another dispatcher has just made is as good as ours. */
export function createJob(settings: JobSettings, job: Manifest): Promise<unknown> {
  return retrying(() =>
    kubectl(settings, ["create", "--filename=-"], JSON.stringify(job)).catch((error: GoalError) => {
      if (!error.message.includes("AlreadyExists")) throw error;
    })
  );
}
