import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { GOAL, sandboxTest, until } from "../../support/sandbox.ts";
import { call, must, quickDisk } from "./support/in-process.ts";

function hold(path, exclusive = true) {
  const file = Deno.openSync(path);
  file.lockSync(exclusive);
  return file;
}

/** Starts a command in this process, and returns once it has said that it is waiting. */
async function waiting(box, args) {
  const warnings = [];
  const result = call(box, args, { warn: (message) => warnings.push(message) });
  await until(() => warnings.length > 0);
  return { result, warnings };
}

/** Gives the path of the file that the Go implementation locks for goals/g. */
function useRuntimeFolder(box, mode = 0o700) {
  box.env.XDG_RUNTIME_DIR = `${box.base}/run`;
  Deno.mkdirSync(box.env.XDG_RUNTIME_DIR, { mode });
  const name = createHash("sha256").update(box.path("goals/g")).digest("hex");
  return `${box.base}/run/alwaldend/goal/locks/${name}.lock`;
}

const version = (box, dir = "goals/g") => box.yaml(`${dir}/goal.yaml`).metadata.resourceVersion;

sandboxTest(
  "a writer holds the Go implementation's lock file, with its PID, then leaves it empty",
  async (box) => {
    await box.init("g");
    const lockFile = useRuntimeFolder(box);
    const reader = hold(box.path("goals/g"), false);
    const { child, done } = box.start(GOAL, ["note", "g", "--message", "hi"]);
    const inRoot = lockFile.replace(box.base, "..");
    await until(() => box.exists(inRoot) && box.read(inRoot) === `${child.pid}\n`);
    using rival = Deno.openSync(lockFile);
    assert.equal(rival.tryLockSync(true), false);
    reader.close();
    assert.equal((await done).code, 0);
    assert.equal(box.read(inRoot), "");
    const modes = [lockFile, `${box.base}/run/alwaldend/goal/locks`].map((path) =>
      Deno.statSync(path).mode & 0o777
    );
    assert.deepEqual(modes, [0o600, 0o700]);
  },
);

sandboxTest("a writer waits for the Go implementation, and says so once", async (box) => {
  const lockFile = useRuntimeFolder(box);
  await box.init("g");
  const go = hold(lockFile);
  const { result, warnings } = await waiting(box, "note g --message hi");
  assert.equal(version(box), "1");
  go.close();
  assert.equal((await result).output.resourceVersion, "2");
  assert.deepEqual(warnings, ["Waiting for another process to release goals/g"]);
});

sandboxTest("an unfit runtime folder, or a symlink for a lock file, is left alone", async (box) => {
  const lockFile = useRuntimeFolder(box, 0o755);
  await box.init("g");
  assert.ok(!box.exists("../run/alwaldend"));
  box.write("../precious", "keep");
  await box.sh(
    `chmod 700 ../run && mkdir -p "$(dirname ${lockFile})" && ln -s ${box.base}/precious ${lockFile}`,
  );
  await box.ok("note g --message hi");
  assert.equal(box.read("../precious"), "keep");
});

sandboxTest("a folder that is replaced during the wait is locked afresh", async (box) => {
  await box.init("g");
  const first = hold(box.path("goals/g"));
  const { result, warnings } = await waiting(box, "note g --message hi");
  await box.sh("mv goals/g old && cp -R old goals/g");
  const second = hold(box.path("goals/g"));
  first.close();
  await until(() => warnings.length === 2);
  assert.equal(version(box), "1");
  second.close();
  await result;
  assert.deepEqual([version(box), version(box, "old")], ["2", "1"]);
});

sandboxTest("readers share the lock, and a writer of another goal needs none of it", async (box) => {
  await box.init("g");
  await box.init("h");
  using _reader = hold(box.path("goals/g"), false);
  for (const args of ["show g", "doctor g", "validate", "note h --message hi"]) {
    assert.equal((await box.run(args)).stderr, "");
  }
});

sandboxTest("kill -9 of a writer that holds its locks holds nobody up", async (box) => {
  await box.init("g");
  const lockFile = useRuntimeFolder(box).replace(box.base, "..");
  const reader = hold(box.path("goals/g"), false);
  const { child, done } = box.start(GOAL, ["set-relationships", "g", "--expected-resource-version", "1"]);
  await until(() => box.exists(lockFile) && box.read(lockFile) !== "");
  child.kill("SIGKILL");
  await done;
  reader.close();
  const { code, stderr } = await box.run("set-relationships g --expected-resource-version 1");
  assert.deepEqual([code, stderr], [0, ""]);
});

sandboxTest("a goals root that appears during the wait is searched for cycles too", async (box) => {
  await box.init("g");
  await box.ok("init --goal-id h --title H");
  await box.ok("set-relationships h --expected-resource-version 1 --depends-on g");
  await box.sh("mv .git/goal ../later");
  const other = hold(box.path(".git"));
  const { result } = await waiting(box, "set-relationships g --expected-resource-version 1 --depends-on h");
  await box.sh("rm -rf .git/goal; mv ../later .git/goal");
  other.close();
  assert.equal((await result).failure.code, "cycle");
});

sandboxTest("no link is made past a goal that cannot be read just now", async (box) => {
  await box.init("g");
  await box.init("h");
  await must(box, "set-relationships h --expected-resource-version 1 --depends-on g");
  const read = (path, limit) => {
    if (path.includes("/goals/h/")) throw new Error("Input/output error (os error 5)");
    return quickDisk.read(path, limit);
  };
  const link = "set-relationships g --expected-resource-version 1 --depends-on h";
  assert.equal((await call(box, link, { disk: { ...quickDisk, read } })).failure.code, "io-error");
  box.write("goals/h/.goal-publication.yaml", "");
  await box.refused(link, "publication-incomplete", /goals\/h/);
});

sandboxTest("a missing target draws a warning, and promotion cannot turn it into a cycle", async (box) => {
  await box.init("g");
  const { stderr } = await box.run("set-relationships g --expected-resource-version 1 --depends-on h");
  assert.match(stderr, /no goal "h" yet/);
  await box.ok("init --goals-root drafts --goal-id h --title H");
  await box.ok("set-relationships --goal-dir drafts/h --expected-resource-version 1 --depends-on g");
  await box.ok("pause --goal-dir drafts/h --reason ready");
  await box.refused("promote --goal-dir drafts/h --expected-resource-version 3", "cycle", /g, h/);
  assert.ok(!box.exists("goals/h"));
});
