import assert from "node:assert/strict";
import { GOAL, isAlive, sandboxTest, until } from "../support/sandbox.ts";

async function check(box, verify, flags = "", options = {}) {
  await box.init("g", { checks: [verify] });
  const { json } = await box.run(`verify ${flags}`, options);
  await box.ok("validate");
  return { ...json.items[0], output: (await box.ok(`log --item ${json.items[0].id}`)).items[0].output };
}

sandboxTest("a check that prints 1 GB passes in under 150 MB, and keeps its last 8 KiB", async (box) => {
  // The check's parent is goal itself, so the check can read goal's peak memory.
  const { result, output } = await check(
    box,
    "yes 0123456789 | head -c 1000000000; grep VmHWM /proc/$PPID/status",
  );
  assert.equal(result, "pass");
  assert.equal(output.length, 8192);
  assert.ok(Number(/(\d+) kB\n$/.exec(output)[1]) < 150_000, output.slice(-30));
}, { ignore: Deno.build.os !== "linux" });

sandboxTest("a check that hangs, and ignores SIGTERM, times out with its whole group", async (box) => {
  const { result } = await check(box, "trap '' TERM; sleep 600 & echo $! > ../pid; wait", "--timeout 1");
  assert.equal(result, "timeout");
  await until(() => !isAlive(box.read("../pid")));
});

sandboxTest(
  "a background child that holds the output open neither delays nor outlives its check",
  async (box) => {
    const { result, output } = await check(box, "sleep 600 & echo $! > ../pid; echo done");
    assert.deepEqual([result, output], ["pass", "done\n"]);
    await until(() => !isAlive(box.read("../pid")));
  },
);

sandboxTest("a check dies with goal", async (box) => {
  await box.init("g", { checks: ["echo $$ > ../tmp; mv ../tmp ../pid; sleep 600"] });
  const { child, done } = box.start(GOAL, ["verify"], { env: { TMPDIR: box.base } });
  await until(() => box.exists("../pid"));
  child.kill("SIGKILL");
  await done;
  await until(() => !isAlive(box.read("../pid")));
});

sandboxTest("invalid UTF-8, NUL and terminal escapes are stored as plain text", async (box) => {
  const { result, exitCode, output } = await check(
    box,
    String.raw`printf '\377\000\033[31mred\033[0m\033]0;title\007\rend' >&2; exit 3`,
  );
  assert.deepEqual([result, exitCode, output], ["fail", 3, "\ufffd␀red\nend"]);
});

sandboxTest("a program that is not installed is not-run, and does not count as seen failing", async (box) => {
  assert.equal((await check(box, "no-such-program")).result, "not-run");
  assert.equal((await box.ok("ledger list")).items[0].seenFailing, false);
});

sandboxTest(
  "a check runs in the workspace's root, with no stdin, and with this goal first on the PATH",
  async (box) => {
    box.write("sub/bin/goal", "#!/bin/sh\necho impostor\n");
    await box.sh("chmod +x sub/bin/goal");
    const options = { cwd: "sub", stdin: "typed", env: { PATH: `${box.path("sub/bin")}:${box.env.PATH}` } };
    assert.match(
      (await check(box, "cat; ls -d sub; goal --version", "", options)).output,
      /^sub\ngoal version/,
    );
  },
);

sandboxTest(
  "secrets and local paths are taken out of the output, so the goal can be promoted",
  async (box) => {
    const env = {
      MY_API_TOKEN: "hunter2-hunter2",
      OTHER: ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_"),
    };
    await box.ok([
      "init",
      "--title",
      "T",
      "--item",
      "x",
      "--verify",
      `echo "$MY_API_TOKEN $PWD/a $HOME/b file:/""/$PWD/c"; echo "$OTHER"`,
    ]);
    await box.ok("verify", { env });
    assert.equal(
      (await box.ok("log")).items[0].output,
      "[redacted] ./a ~/b file ./c\n[redacted]\n",
    );
    await box.ok("pause --reason done");
    await box.ok("promote --expected-resource-version 2");
  },
);

sandboxTest("a password inside a URL is a secret, whatever the variable is called", async (box) => {
  const env = { APP_DSN: "db://u:first-pw@db/x", APP_URL: "db://u:second-pw@db/x", DB_PWD: "third-pw" };
  assert.equal(
    (await check(box, "echo first-pw second-pw third-pw", "", { env })).output,
    "[redacted] [redacted] [redacted]\n",
  );
});
