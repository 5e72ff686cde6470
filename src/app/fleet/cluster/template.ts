// The user's settings for Jobs. Only what we merge into is looked at here. The cluster judges the rest.
import { parseAllDocuments } from "yaml";
import { GoalError } from "../../../model/base/errors.ts";
import { withLf, withoutBom } from "../../../model/base/text.ts";

export interface Settings {
  [key: string]: unknown;
}

export function isMapping(value: unknown): value is Settings {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Lays `over` on `under`. Mappings merge, anything else replaces, and null removes a setting. */
export function overlay(under: Settings, over: Settings): Settings {
  const merged = { ...under };
  for (const [key, value] of Object.entries(over)) {
    const old = merged[key];
    if (value === null) delete merged[key];
    else merged[key] = isMapping(old) && isMapping(value) ? overlay(old, value) : value;
  }
  return merged;
}

/** The value at a path of keys, if every mapping on the way is there. */
export function valueAt(settings: unknown, ...keys: string[]): unknown {
  return keys.reduce((value, key) => isMapping(value) ? value[key] : undefined, settings);
}

/** Reads a Pod or a Job, and gives it as the settings of a Job. */
export function parseTemplate(text: string, name: string): Settings {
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
  if (!isMapping(document) || !isMapping(document.spec)) throw invalid(`has no "spec"`);

  const { kind = "template" in document.spec ? "Job" : "Pod", metadata, spec } = document;
  if (kind !== "Pod" && kind !== "Job") throw invalid(`is a ${kind}`);
  const { name: _, namespace, ...rest } = isMapping(metadata) ? metadata : {} as Settings;
  const job = kind === "Job"
    ? { metadata: { ...rest, namespace }, spec }
    : { metadata: { namespace }, spec: { template: { metadata: rest, spec } } };
  const containers = valueAt(job, "spec", "template", "spec", "containers") ?? [];
  if (!Array.isArray(containers) || !containers.every(isMapping)) {
    throw invalid(`"containers" is not a list of mappings`);
  }
  return JSON.parse(JSON.stringify(job));
}
