// One backlog, shared between clones through a bare remote.
import { load, loadAll } from "js-yaml";
import assert from "node:assert/strict";
import { GOAL, sandboxTest, until } from "../../support/sandbox.ts";
import {
  addGoal,
  calls,
  clone,
  fleet,
  landed,
  MAKE_FILE,
  ORIGIN,
  publish,
  refs,
  waitFor,
} from "./support.ts";

const REMOTE = ["--remote", "origin"];

sandboxTest("nothing is pushed without --remote", async (box) => {
  await addGoal(box, "a");
  await publish(box);
  await box.ok(fleet(box, MAKE_FILE));
  assert.deepEqual([await landed(box), await landed(box, ORIGIN)], [["a"], []]);
});

sandboxTest("stalled work and its question are pushed, and another clone takes them up", async (box) => {
  await addGoal(box, "a");
  await publish(box);
  const args = fleet(
    box,
    `if [ -f half ]; then mv half a.txt
    else echo half > half; goal pause --as blocked --reason 'Which port?'; fi`,
    ...REMOTE,
  );
  await box.run(args, await clone(box, "first"));
  assert.deepEqual(await refs(box, ORIGIN), ["refs/heads/goal/a", "refs/heads/main"]);
  assert.deepEqual((await box.run(args)).json.skipped, ["a"]);
  assert.match(JSON.stringify((await box.ok(["status", ...REMOTE])).needsYou), /Which port.*goal\/a/);

  await box.sh("goal note a --message 8080; git add -A; git commit -qm answer; git push -q");
  await box.ok(args);
  assert.deepEqual([await refs(box, ORIGIN), await landed(box, ORIGIN)], [["refs/heads/main"], ["a"]]);
  assert.deepEqual([calls(box), box.read("a.txt")], [["a", "a"], "half\n"]);
});

sandboxTest("a worker that is frozen past its claim loses the landing, and keeps its work", async (box) => {
  await addGoal(box, "a");
  await publish(box);
  const cwd = await clone(box, "frozen");
  const slow = fleet(
    box,
    `echo late > a.txt; ${waitFor("test -f $T/wake")}`,
    ...REMOTE,
    "--claim-seconds",
    "1",
  );
  const { child, done } = box.start(GOAL, slow, cwd);
  await until(() => calls(box).length > 0);
  child.kill("SIGSTOP");
  await box.ok(fleet(box, MAKE_FILE, ...REMOTE)).finally(
    () => (box.write("../wake", ""), child.kill("SIGCONT")),
  );
  assert.match((await done).stderr, /Displaced/);
  assert.deepEqual([await landed(box, ORIGIN), await refs(box, ORIGIN)], [["a"], ["refs/heads/main"]]);
  assert.equal(await box.sh("git show origin/main:a.txt goal/a:a.txt", cwd), "done\nlate\n");
});

sandboxTest(
  "a fleet leaves alone what a person has claimed on the remote, and what is not there",
  async (box) => {
    await addGoal(box, "a");
    await publish(box);
    await addGoal(box, "private", { scope: "workspace" });
    await addGoal(box, "unpushed");
    await box.commit();
    await box.ok(["start", "a", "--as", "someone", ...REMOTE], await clone(box, "other"));
    const reasons = /a: Claimed by someone[^]*private: .*workspace[^]*unpushed: It is not on origin\/main/;
    await box.refused(fleet(box, MAKE_FILE, ...REMOTE), "run-stalled", reasons);
  },
);

sandboxTest("a remote that refuses the landing is named, and gets the work as a branch", async (box) => {
  await addGoal(box, "a");
  await publish(box);
  await box.sh(
    `printf '#!/bin/sh\\nif grep -q refs/heads/main; then echo protected branch; exit 1; fi' > hooks/pre-receive
    chmod +x hooks/pre-receive`,
    ORIGIN,
  );
  const [{ reason, message }] = (await box.run(fleet(box, MAKE_FILE, ...REMOTE))).json.goals;
  assert.deepEqual([reason, /protected branch/.test(message)], ["LandingBlocked", true]);
  await box.ok(fleet(box, MAKE_FILE, ...REMOTE, "--no-land"));
  assert.deepEqual(await refs(box, ORIGIN), ["refs/heads/goal/a", "refs/heads/main"]);
  assert.equal(load(await box.sh("git show goal/a:goals/a/goal.yaml", ORIGIN)).status.outcome, "achieved");
});

sandboxTest("dispatch --dry-run prints a Job for each ready goal", async (box) => {
  for (const id of ["a", "b"]) await addGoal(box, id);
  await addGoal(box, "later", { needs: ["a"] });
  await publish(box);
  const args = [
    "dispatch",
    "--image",
    "worker:1",
    "--agent",
    "codex",
    ...REMOTE,
    "--max-steps",
    "3",
    "--dry-run",
  ];
  await box.sh(
    "mkdir ../bin; printf '#!/bin/sh\\necho no cluster here >&2; exit 1' > ../bin/kubectl; chmod +x ../bin/*",
  );
  const options = { env: { PATH: `${box.path("../bin")}:${box.env.PATH}` } };
  await box.refused(args.slice(0, -1), "cluster-failed", /no cluster here/, options);
  const pods = loadAll(await box.ok(args, options)).map(({ spec }) => spec.template.spec);
  assert.deepEqual(pods.map(({ containers: [{ args }] }) => args[2]), ["a", "b"]);
  const [{ containers: [worker], securityContext, automountServiceAccountToken }] = pods;
  assert.deepEqual(
    [worker.image, securityContext.runAsNonRoot, automountServiceAccountToken],
    ["worker:1", true, false],
  );
  assert.ok(worker.args.includes("--agent=codex") && worker.args.includes("--max-steps=3"));

  box.write(
    "../pod.yaml",
    `spec: {containers: [{env: [{name: T, value: ghp_${"aB3dE5gH7j".repeat(3)}K9mN1p}]}]}`,
  );
  await box.refused([...args, "--template", "../pod.yaml"], "invalid-input", /credential/, options);
});

sandboxTest("runs take the filters of list, and leave others' goals alone", async (box) => {
  const goals = {
    free: [],
    mine: ["--assignee=test"],
    hers: ["--assignee=ann", "--label=ui"],
    part: ["--parent=free"],
  };
  for (const [id, flags] of Object.entries(goals)) {
    await box.init(id, { checks: [`test -f ${id}.txt`], flags });
  }
  await publish(box);
  const planned = async (...flags) =>
    loadAll(await box.ok(["dispatch", "--image=i", "--agent=a", ...REMOTE, "--dry-run", ...flags]))
      .map(({ spec }) => spec.template.spec.containers[0].args[2]).sort();
  assert.deepEqual([await planned(), await planned("--assignee=ann")], [["mine", "part"], ["hers"]]);
  const inPlace = ["run", "--all", "--yes", "--agent", MAKE_FILE];
  await box.refused([...inPlace, "--label=ui"], "run-stalled", /hers: It is assigned to ann/);
  assert.deepEqual((await box.ok([...inPlace, "--parent=free"])).goals.map(({ goalID }) => goalID), ["part"]);
});
