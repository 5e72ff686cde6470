// Read-only and full file systems, made in a private namespace. Where the system allows none, these are ignored.
import assert from "node:assert/strict";
import { sandboxTest } from "../../support/sandbox.ts";

const UNSHARE = "unshare --map-root-user --mount --net";
const ignore = !new Deno.Command("sh", { args: ["-c", `${UNSHARE} mount -t tmpfs none /mnt`] }).outputSync()
  .success;

function inNamespace(box, script, options) {
  box.write("../script", `readonly_() { mount --bind "$1" "$1"; mount -o remount,bind,ro "$1"; }\n${script}`);
  return box.sh(`${UNSHARE} sh -e ../script`, options);
}

sandboxTest(
  "init to finish works with no network, no runtime folder, and a read-only home and .git",
  async (box) => {
    box.write("code.txt", "old\n");
    await box.commit();
    await inNamespace(
      box,
      `readonly_ "$HOME"; readonly_ .git
    unset XDG_CACHE_HOME
    if touch "$HOME/probe" || touch .git/probe; then exit 1; fi
    goal init --goal-id g --title G --item "It is new" --verify "grep -q new code.txt"
    if goal verify; then exit 1; fi
    goal note --message "Working on it"
    goal ledger add --item More --verify true
    goal attach --session-id desk
    goal brief
    echo new > code.txt
    goal finish`,
    );
    assert.equal(box.yaml(".goal/goals/g/goal.yaml").status.outcome, "achieved");
    assert.equal((await box.ok("show g")).goal.status.outcome, "achieved");
    assert.ok(box.exists(".git/goal/goals/g") && !box.exists(".goal"));
  },
  { ignore },
);

sandboxTest("a read-only workspace can be read, and a write says why it cannot", async (box) => {
  await box.init("g");
  const output = await inNamespace(
    box,
    `readonly_ "$PWD"; cd "$PWD"
    for command in show brief doctor validate list graph; do goal $command; done
    goal note --message hi 2>&1 || true`,
  );
  assert.match(output, /goal: Read-only file system.*Nothing was changed/);
}, { ignore });

sandboxTest(
  "a disk that really fills up changes nothing, and the write works once there is room",
  async (box) => {
    box.write("../log.md", "a line of the log\n".repeat(4000));
    const output = await inNamespace(
      box,
      `mkdir small; mount -t tmpfs -o size=256k none small; cd small
    git init -q --template=
    goal init --goal-id g --title G
    cp -R .git/goal ../before
    cat /dev/zero > filler || true
    until goal checkpoint --expected-resource-version 1 --evidence ../../log.md 2>&1; do
      diff -r -x index .git/goal ../before
      truncate -s -12K filler
    done
    goal doctor`,
    );
    assert.ok(output.match(/No space left on device.*Nothing was changed/g).length >= 5, output);
    assert.match(output, /"resourceVersion": "2"[^]*"stable"/);
  },
  { ignore },
);
