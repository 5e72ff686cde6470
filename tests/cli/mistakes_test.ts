// Each common mistake prints a command, and running that command gets past it.
import assert from "node:assert/strict";
import { cutShortNote } from "../support/in-process.ts";
import { sandboxTest } from "../support/sandbox.ts";

const firstCommand = ({ hint }) => /`(goal [^`]+)`/.exec(hint)[1];

sandboxTest("a stale version", async (box) => {
  await box.init("g");
  const failure = await box.refused(
    "note --message x --expected-resource-version 7",
    "stale-resource-version",
    /expected 7, current is 1/,
  );
  await box.sh(firstCommand(failure));
  await box.ok(`note --message x ${/`(--[^`]+)`/.exec(failure.hint)[1]}`);
});

sandboxTest("a paused goal, even one outside the default places", async (box) => {
  box.write("sub/x", "");
  await box.ok(["init", "--title", "T", "--goal-id", "g", "--goals-root", "my goals"]);
  const named = ["--goal-dir", "../my goals/g"];
  await box.ok(["pause", "--reason", "x", ...named], { cwd: "sub" });
  await box.sh(
    firstCommand(
      await box.refused(["note", "--message", "x", ...named], "goal-not-active", /paused/, { cwd: "sub" }),
    ),
    { cwd: "sub" },
  );
  await box.ok(["note", "--message", "x", ...named], { cwd: "sub" });
});

sandboxTest("an open attempt", async (box) => {
  await box.init("g");
  await box.ok("note --message x");
  await box.sh(
    firstCommand(await box.refused("set-relationships --expected-resource-version 2", "attempt-open")),
  );
  await box.versioned("set-relationships", "g");
});

sandboxTest("an ambiguous goal", async (box) => {
  for (const id of ["one", "two"]) await box.init(id);
  const command = firstCommand(await box.refused("ledger list", "ambiguous-goal", /one, two/));
  assert.equal(command, "goal ledger list one");
  await box.sh(command);
});

sandboxTest("a pending publication", async (box) => {
  await box.init("g");
  await cutShortNote(box, "kept");
  await box.sh(firstCommand(await box.refused("show", "publication-incomplete")));
  assert.equal((await box.ok("show")).continuation.notes[0].text, "kept");
});

sandboxTest("a mistyped name", async (box) => {
  await box.refused("finsh", "usage", /Did you mean `finish`/);
  await box.refused("ledger ad", "usage", /Did you mean `ledger add`/);
  await box.refused("list --limt 3", "usage", /Did you mean `--limit`/);
});
