// The Job that works on one goal. Its name is a hash of its inputs, so creating it twice is harmless.
import { sha256Hex } from "../../../model/base/digest.ts";
import { valueAt } from "../../../setup/syntax.ts";
import { CONTAINERS, deepMerge, type Mapping } from "./template.ts";

export const BACKLOG_LABEL = "goals.alwaldend.com/backlog";
/** An annotation, since an ID can be longer than a label. */
export const GOAL_ANNOTATION = "goals.alwaldend.com/goal";

/** What all the Jobs of one dispatch have in common. */
export interface JobSettings {
  image: string;
  url: string;
  branch: string;
  /** For `goal run`. */
  flags: readonly string[];
  template: Mapping;
}

export interface Manifest extends Mapping {
  metadata: { name: string };
}

const HOURS = 3600;

const DEFAULT_JOB = {
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: {},
  spec: {
    backoffLimit: 3,
    activeDeadlineSeconds: 12 * HOURS,
    ttlSecondsAfterFinished: 24 * HOURS,
    template: {
      metadata: {},
      spec: {
        restartPolicy: "Never",
        automountServiceAccountToken: false,
        securityContext: {
          runAsNonRoot: true,
          runAsUser: 1000,
          runAsGroup: 1000,
          fsGroup: 1000,
          seccompProfile: { type: "RuntimeDefault" },
        },
      },
    },
  },
};

const DEFAULT_CONTAINER = {
  name: "goal",
  securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
};

/** Takes the URL, the branch, and then the arguments of `goal run`, which replaces the shell so that signals reach it. */
const SCRIPT = `cd "$(mktemp -d)"; [ -w "$HOME" ] || export HOME="$PWD"; export XDG_STATE_HOME="$PWD/state"; `
  + `git clone -q --single-branch --origin origin --branch "$2" -- "$1" work; cd work; shift 2; exec goal run "$@"`;

/** Kubernetes turns `$$` into `$`, and `$(NAME)` into a variable's value. It leaves other parentheses as they are. */
export function literal(argument: string): string {
  return argument.replace(
    /\$\$|\$\([^)]*\)/g,
    (found) => found === "$$" ? "$$$$" : /^\$\([A-Z_][A-Z\d_]*\)$/.test(found) ? `$${found}` : found,
  );
}

/** Tells one backlog's Jobs from another's in the same namespace. */
export function backlogKey({ url, branch }: JobSettings): string {
  return sha256Hex(`${url}\0${branch}`).slice(0, 16);
}

/** A change to the settings, or to the goal's `version`, makes another Job, which tries the goal again. */
export function jobFor(settings: JobSettings, goalID: string, version: string): Manifest {
  const hash = sha256Hex(JSON.stringify([settings, goalID, version])).slice(0, 10);
  const name = `goal-${goalID.replaceAll(".", "-").slice(0, 40)}-${hash}`;
  const run = [goalID, "--remote=origin", `--worker=${name}`, "--yes", ...settings.flags];
  const job = deepMerge(DEFAULT_JOB, settings.template);
  const [first = {}, ...others] = valueAt(job, CONTAINERS) as Mapping[] ?? [];
  const container = {
    ...deepMerge(DEFAULT_CONTAINER, first),
    image: settings.image,
    command: ["sh", "-ec", SCRIPT, "sh"],
    args: [settings.url, settings.branch, ...run].map(literal),
  };
  const marks = {
    labels: { [BACKLOG_LABEL]: backlogKey(settings) },
    annotations: { [GOAL_ANNOTATION]: goalID },
  };
  return deepMerge(job, {
    metadata: { name, ...marks },
    spec: { template: { metadata: marks, spec: { containers: [container, ...others] } } },
  }) as Manifest;
}
