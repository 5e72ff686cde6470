// Only macOS refuses a full sync, so the refusal is played here. The ordinary sync that follows is real.
import assert from "node:assert/strict";
import { realDisk } from "../../../src/system/disk.ts";

function syncFailingWith(message, path) {
  const { syncSync } = Deno.FsFile.prototype;
  Deno.FsFile.prototype.syncSync = () => {
    throw new Error(message);
  };
  try {
    realDisk.sync(path);
  } finally {
    Deno.FsFile.prototype.syncSync = syncSync;
  }
}

Deno.test("a file system that refuses a full sync gets an ordinary one", () => {
  syncFailingWith("Operation not supported (os error 45)", import.meta.filename);
  syncFailingWith("Inappropriate ioctl for device (os error 25)", import.meta.dirname);
});

Deno.test("a sync that really fails is not tried again", () => {
  assert.throws(() => syncFailingWith("Input/output error (os error 5)", import.meta.filename), /os error 5/);
});

Deno.test("the refusal stands if the ordinary sync fails too", { ignore: Deno.build.os !== "linux" }, () => {
  assert.throws(() => syncFailingWith("Operation not supported (os error 45)", "/dev/null"), /os error 45/);
});
