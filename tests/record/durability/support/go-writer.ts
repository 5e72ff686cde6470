// Interrupted writes as the Go implementation leaves them: its layout, its order, and nothing synced.
import { dirname } from "node:path";
import { digest } from "../../../../src/system/digest.ts";
import { Trial } from "./crash-points.ts";
import { afterDeath } from "./power-cut.ts";
import { SCENARIOS } from "./scenarios.ts";

const DIR = "work/goals/g";
const OPERATION = "pub-0123456789ab";
const STAGE = `${DIR}/.goal-publication-stage/${OPERATION}`;
const ORDER = [
  /^goal\.yaml/,
  /^criteria\.yaml/,
  /^criteria-/,
  /plan\.md/,
  /result\.md/,
  /evidence\//,
  /attempt\.yaml/,
];
const encode = (text) => new TextEncoder().encode(text);

export const GO_WRITES = {
  "state": SCENARIOS["checkpoint, state"],
  "criteria": SCENARIOS["checkpoint, criteria"],
  "new attempt": SCENARIOS["checkpoint, new attempt"],
  "new attempt, closed at once": SCENARIOS["checkpoint, open, close and achieve"],
  "evidence, with the same result again": { ...SCENARIOS["note"], restaged: /result\.md$/ },
  "7 MiB of artifacts": SCENARIOS["checkpoint, 7 MiB of artifacts"],
};

/** The files that turn `start` into `end`. An attempt that opens and closes at once puts goal.yaml in twice. */
function imagesOf({ start, end, restaged }, newAttempt) {
  const rank = ({ path }) => ORDER.findIndex((pattern) => pattern.test(path));
  const images = [...end].filter(([path, bytes]) =>
    bytes && path.startsWith(DIR) && !path.endsWith("README.md")
  )
    .map(([path, bytes]) => ({ path: path.slice(DIR.length + 1), bytes, before: start.get(path) }))
    .filter(({ path, bytes, before }) => !before || digest(before) !== digest(bytes) || restaged?.test(path))
    .sort((a, b) => rank(a) - rank(b));
  const [goal, ...others] = images;
  const text = new TextDecoder().decode(goal.bytes);
  if (!newAttempt || !text.includes("activeAttemptID: \"\"")) return images;
  const bytes = encode(text.replace("activeAttemptID: \"\"", `activeAttemptID: ${newAttempt.split("/")[1]}`));
  return [{ ...goal, bytes }, ...others, { ...goal, before: bytes, staged: "goal-final.yaml" }];
}

export function intentText(files, { goal = "g", operationID = OPERATION } = {}) {
  return JSON.stringify({
    apiVersion: "goals.alwaldend.com/v1alpha1",
    kind: "GoalPublication",
    metadata: {
      name: OPERATION,
      resourceVersion: "1",
      generation: 1,
      creationTimestamp: "2030-01-01T00:00:00Z",
    },
    spec: {
      goalRef: { name: goal },
      operationID,
      priorResourceVersion: "1",
      intendedResourceVersion: "2",
      files,
      snapshotDigests: {},
    },
    status: { state: "incomplete-recoverable", observedAt: "" },
  });
}

/** Every journal that the Go implementation can leave with an intent in place, for the write that `trial` makes. */
function histories(trial) {
  const newAttempt = [...trial.end.keys()].filter((path) => path.startsWith(DIR) && !trial.start.has(path))
    .map((path) => /attempts\/[^/]+$/.exec(path)?.[0]).find(Boolean);
  const images = imagesOf(trial, newAttempt).map((image) => ({ staged: image.path, ...image }));
  const folders = new Set(trial.start.keys());
  const mkdirs = (path) =>
    folders.has(path) ? [] : (folders.add(path), [...mkdirs(dirname(path)), { kind: "mkdir", path }]);
  const staging = images.flatMap((
    { staged, bytes },
  ) => [...mkdirs(dirname(`${STAGE}/${staged}`)), { kind: "create", path: `${STAGE}/${staged}`, bytes }]);
  const files = images.map(({ path, staged, bytes, before }) => (
    { path, beforeDigest: before && digest(before), afterDigest: digest(bytes), stagedRelative: staged }
  ));
  const intent = { kind: "create", path: `${DIR}/.goal-publication.yaml`, bytes: encode(intentText(files)) };
  const moves = new Map(
    images.map(({ path, staged }) =>
      newAttempt && path.startsWith(newAttempt) ? [newAttempt, newAttempt] : [staged, path]
    ),
  );
  const renames = [...moves].map(([from, to]) => ({
    kind: "rename",
    path: `${STAGE}/${from}`,
    to: `${DIR}/${to}`,
  }));
  const ready = [...mkdirs(`${DIR}/attempts`), ...staging, intent];
  return [[intent], ready, ...renames.map((_, index) => [...ready, ...renames.slice(0, index + 1)])];
}

/** A trial of `recover` for each. One that has answered must also have synced all that the writer did not. */
export async function* goRecoveries(trial, choose = (cases) => cases) {
  const { box, start, allowed } = trial;
  for (const history of choose(histories(trial))) {
    await (await Trial.of(box, { args: "recover", base: start, history, allowed })).acknowledged();
    yield await Trial.of(box, { args: "recover", base: afterDeath(start, history)[0], allowed });
  }
}
