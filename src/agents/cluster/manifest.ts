// The Job that works on one goal. Its name is a hash of its inputs, so creating it twice is harmless.
import { parseAllDocuments } from "yaml";
import { sha256Hex } from "../../system/digest.ts";
import { GoalError } from "../../system/errors.ts";
import { isObject, valueAt } from "../../system/formats/conform.ts";
import { withLf, withoutBom } from "../../system/text.ts";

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

/**
 * The URL that a Pod clones. It has credentials of its own, which are a token for HTTPS unless the template says how to
 * use SSH.
 */
export function podUrl(url: string, template: Mapping): string {
  const [, host, repository] = /^ssh:\/\/(?:[^@/]*@)?([^:/]+)(?::\d+)?\/(.*)$/.exec(url)
    ?? /^(?:[^@/]*@)?([^:/]+):(?!\/\/)\/?(.*)$/.exec(url) ?? [];
  if (host && !/GIT_SSH|\/\.?ssh\b/.test(JSON.stringify(template))) {
    return `https://${host.replace(/^(alt)?ssh\./, "")}/${repository}`;
  }
  return url.replace(/^(https?:\/\/)[^/]*@/, "$1");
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

// The user's settings for Jobs. Only what we merge into is looked at here. The cluster judges the rest.

const CONTAINERS = ["spec", "template", "spec", "containers"];

export type Mapping = Record<string, unknown>;

/** Lays `over` on `under`. Mappings merge, anything else replaces, and null removes a setting. */
function deepMerge(under: Mapping, over: Mapping): Mapping {
  const merged = { ...under };
  for (const [key, value] of Object.entries(over)) {
    const old = merged[key];
    if (value === null) delete merged[key];
    else merged[key] = isObject(old) && isObject(value) ? deepMerge(old, value) : value;
  }
  return merged;
}

/** Reads a Pod or a Job, and gives it as the settings of a Job. */
export function parseTemplate(text: string, name: string): Mapping {
  const invalid = (problem: string) =>
    new GoalError(
      "invalid-input",
      `${name}: ${problem}`,
      "A template is one Pod or Job, such as {kind: Pod, spec: {containers: [{envFrom: [{secretRef: {name: keys}}]}]}}",
    );
  // Kubernetes reads YAML 1.1, in which a mode such as 0400 is octal.
  const documents = parseAllDocuments(withLf(withoutBom(text)), { version: "1.1", logLevel: "error" });
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) throw invalid(`not valid YAML or JSON: ${error.message.split(":\n")[0]}`);
  const [document, another] = documents.map((it): unknown => it.toJS()).filter((it) => it !== null);
  if (another !== undefined) throw invalid("holds more than one document");
  if (!isObject(document) || !isObject(document.spec)) throw invalid(`has no "spec"`);

  const { kind = "template" in document.spec ? "Job" : "Pod", metadata, spec } = document;
  if (kind !== "Pod" && kind !== "Job") throw invalid(`is a ${kind}`);
  const { name: _, namespace, ...rest } = isObject(metadata) ? metadata : {} as Mapping;
  const job = kind === "Job"
    ? { metadata: { ...rest, namespace }, spec }
    : { metadata: { namespace }, spec: { template: { metadata: rest, spec } } };
  const containers = valueAt(job, CONTAINERS) ?? [];
  if (!Array.isArray(containers) || !containers.every(isObject)) {
    throw invalid(`"containers" is not a list of mappings`);
  }
  return JSON.parse(JSON.stringify(job));
}
