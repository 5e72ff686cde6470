// `goal dispatch` against a real control plane. `.ci/long/cluster` runs this file.
import assert from "node:assert/strict";
import { join } from "node:path";
import { GOAL, PROJECT, sandboxTest, until } from "../../../support/sandbox.ts";
import { addGoal, landed, lines, ORIGIN, publish, refs } from "../support.ts";
import { ControlPlane, NAMESPACE, StandInNode } from "./control-plane.ts";

/** Each goal and its prerequisites. */
const GRAPH = {
  a: [],
  b: [],
  c: [],
  d: ["a"],
  e: ["a", "b"],
  f: ["c"],
  g: ["d", "e"],
  h: ["e"],
  i: ["f"],
  j: ["g", "h"],
  k: ["i"],
  l: ["j", "k"],
};

async function achievesTheGraph(box, cluster, node, env) {
  for (const [id, needs] of Object.entries(GRAPH)) {
    await addGoal(box, id, {
      needs,
      check: `grep -qx from-the-secret ${id}.txt && cat ${[id, ...needs].join(".txt ")}.txt`,
    });
  }
  await publish(box);
  // The first agent on b hangs, to be killed with its Pod.
  const agent = `echo "$GOAL_ID" >> ${box.base}/calls
    if [ "$GOAL_ID" = b ] && mkdir ${box.base}/hung; then sleep 600; fi
    [ "$$" -gt 0 ] && echo "$WORD" > "$GOAL_ID.txt"`;
  const args = [
    ...["dispatch", "--image", "example.test/worker", "--agent", agent, "--remote", "origin", "--jobs", "3"],
    ...["--template", join(PROJECT, "deploy/template.yaml")],
  ];

  const first = box.start(GOAL, args, { env });
  await until(() => box.exists("../hung"));
  node.running().find(({ pod }) => pod.metadata.name.startsWith("goal-b-")).child.kill("SIGKILL");
  await until(async () => (await landed(box, ORIGIN)).length >= 3);
  first.child.kill("SIGKILL");
  await first.done;

  const [{ goals, skipped }] = await Promise.all([box.ok(args, { env }), box.ok(args, { env })]);
  assert.deepEqual(skipped, []);
  assert.ok(goals.every(({ outcome, commit }) => outcome === "achieved" && commit));
  assert.deepEqual(goals.map(({ goalID }) => goalID).sort(), Object.keys(GRAPH));

  const order = await landed(box, ORIGIN);
  assert.deepEqual(order.toSorted(), Object.keys(GRAPH));
  for (const [id, needs] of Object.entries(GRAPH)) {
    for (const need of needs) assert.ok(order.indexOf(need) < order.indexOf(id), `${need} before ${id}`);
  }
  assert.deepEqual(lines(box.read("../calls")).sort(), [...Object.keys(GRAPH), "b"].sort());
  assert.deepEqual(await refs(box, ORIGIN), ["refs/heads/main"]);
  assert.equal((await cluster.list("jobs")).length, 12);
  assert.ok([2, 3].includes(node.mostAtOnce));
  for (const { pod: { spec } } of node.pods.values()) {
    assert.deepEqual([spec.securityContext.runAsNonRoot, spec.volumes], [true, undefined]);
  }
}

async function reportsFailures(box, env) {
  await box.sh("git pull -q");
  for (const id of ["asks", "crashes"]) await addGoal(box, id);
  await addGoal(box, "later", { needs: ["asks"] });
  await box.commit();
  await box.sh("git push -q");
  box.write("../job.yaml", "kind: Job\nspec: {backoffLimit: 0}\n");
  const agent =
    `if [ "$GOAL_ID" = asks ]; then goal pause --as blocked --reason 'Which port?'; else kill -9 $PPID; fi`;
  const args = ["dispatch", "--image", "x", "--agent", agent, "--remote", "origin"];
  const { code, json } = await box.run([...args, "--template", "../job.yaml"], { env });
  assert.equal(code, 1);
  const results = Object.fromEntries(json.goals.map((result) => [result.goalID, result]));
  assert.deepEqual([results.asks.question, results.asks.branch], ["Which port?", "goal/asks"]);
  assert.equal(results.crashes.reason, "WorkerFailed");
  assert.deepEqual(json.skipped, ["later"]);

  await addGoal(box, "more");
  await box.commit();
  await box.sh("git push -q");
  box.write("../pod.yaml", "spec: {nodeSelektor: {}}\n");
  await box.refused([...args, "--template", "../pod.yaml"], "cluster-failed", /nodeSelektor/, { env });
}

/** Runs the dispatcher as a Pod would: with no kubeconfig, and the account's token where Kubernetes mounts it. */
async function logsInFromAPod(box, token) {
  const account = "/var/run/secrets/kubernetes.io/serviceaccount";
  box.write(
    "../pod.sh",
    `mount -t tmpfs pod /var/run/; mkdir -p ${account}; cp ../cluster/server.crt ${account}/ca.crt
    printf %s ${token} > ${account}/token; printf ${NAMESPACE} > ${account}/namespace
    goal dispatch --image x --agent 'touch more.txt' --remote origin --label pod`,
  );
  await box.sh("goal edit more --label pod; git commit -qam label; git push -q");
  const env = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: "6443" };
  await box.sh("unshare --mount sh -e ../pod.sh", { env });
  assert.ok((await landed(box, ORIGIN)).includes("more"));
}

sandboxTest("dispatch, with only the shipped Role", async (box, test) => {
  const cluster = new ControlPlane(box);
  let node;
  try {
    await cluster.start();
    node = new StandInNode(cluster);
    await cluster.kubectl("apply", "-f", join(PROJECT, "deploy/role.yaml"));
    await cluster.kubectl(
      "create",
      "secret",
      "generic",
      "goal-worker",
      "--from-literal=WORD=from-the-secret",
    );
    const token = await cluster.kubectl("create", "token", "goal-dispatcher");
    const env = { KUBECONFIG: cluster.kubeconfig("dispatcher", token.trim()) };
    assert.match((await box.start("kubectl", ["get", "pods"], { env }).done).stderr, /Forbidden/);

    await test.step(
      "achieves 12 goals in order, through a killed Pod and a restarted dispatcher",
      () => achievesTheGraph(box, cluster, node, env),
    );
    await test.step("reports a question, a failed Job and a bad template", () => reportsFailures(box, env));
    await test.step("logs in with a Pod's service account", () => logsInFromAPod(box, token.trim()));
  } finally {
    await Promise.resolve(node?.stop()).finally(() => cluster.stop());
  }
});
