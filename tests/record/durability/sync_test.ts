// The way of syncing on macOS. Deno's sync, which empties the drive's cache there, is played. The ordinary one is real.
import assert from "node:assert/strict";
import { realDisk, syncWithOneFlush } from "../../../src/system/disk.ts";
import { callCommand } from "../../support/in-process.ts";
import { sandboxTest } from "../../support/sandbox.ts";

async function withFlush(flush, action) {
  const { syncSync } = Deno.FsFile.prototype;
  Deno.FsFile.prototype.syncSync = flush;
  try {
    await action();
  } finally {
    Deno.FsFile.prototype.syncSync = syncSync;
  }
}

const failingWith = (message, ...paths) =>
  withFlush(() => assert.fail(message), () => syncWithOneFlush(...paths));

sandboxTest("a note has the drive empty its cache four times", async (box) => {
  await box.init("g");
  await box.ok("note g --message first");
  let flushes = 0;
  const disk = { ...realDisk, sync: syncWithOneFlush };
  await withFlush(
    () => flushes++,
    () => callCommand(box, "note", { goal: "g", message: "second" }, { disk }),
  );
  assert.equal(flushes, 4);
});

Deno.test("a file system that refuses a full sync gets an ordinary one", async () => {
  await failingWith("Operation not supported (os error 45)", import.meta.filename);
  await failingWith("Inappropriate ioctl for device (os error 25)", import.meta.dirname);
});

Deno.test("a sync that really fails is not tried again", () =>
  assert.rejects(failingWith("Input/output error (os error 5)", import.meta.filename), /os error 5/));

Deno.test("an ordinary sync that fails is reported", () =>
  assert.throws(() => syncWithOneFlush("/absent", import.meta.filename), /Cannot sync '\/absent'/));
