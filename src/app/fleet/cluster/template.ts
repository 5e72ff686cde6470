// The user's settings for Jobs. Only what we merge into is looked at here. The cluster judges the rest.
import { parseAllDocuments } from "yaml";
import { isObject } from "../../../model/base/conform.ts";
import { GoalError } from "../../../model/base/errors.ts";
import { withLf, withoutBom } from "../../../model/base/text.ts";
import { valueAt } from "../../../setup/syntax.ts";

export const CONTAINERS = ["spec", "template", "spec", "containers"];

export type Mapping = Record<string, unknown>;

/** Lays `over` on `under`. Mappings merge, anything else replaces, and null removes a setting. */
export function deepMerge(under: Mapping, over: Mapping): Mapping {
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
