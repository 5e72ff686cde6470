import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { bundle } from "../../scripts/build/bundle.ts";
import { compile } from "../../scripts/compile/executable.ts";
import { RUNTIME_FLAGS } from "../../src/system/self.ts";
import { PROJECT, sandboxTest } from "../support/sandbox.ts";

const OLD_DENO = join(PROJECT, "dist/old-runtime/bin/deno");

/** Runs `body` with a loopback server that refuses whatever it is asked, and counts its callers. */
async function withListener(body) {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const server = { url: `http://127.0.0.1:${listener.addr.port}`, callers: 0 };
  const serving = (async () => {
    for await (const connection of listener) {
      server.callers++;
      await connection.read(new Uint8Array(4096));
      await connection.write(new TextEncoder().encode("HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n"));
      connection.close();
    }
  })();
  try {
    await body(server);
  } finally {
    listener.close();
    await serving;
  }
}

const task = (box, args, env) =>
  box.start(Deno.execPath(), ["run", "-A", join(PROJECT, "scripts/compile.ts"), ...args], {
    env: { DENO_NO_UPDATE_CHECK: "1", ...env },
  }).done;

sandboxTest("compile names the platforms when given another", async (box) => {
  const { code, stderr } = await task(box, ["windows"]);
  assert.equal(code, 1);
  assert.match(stderr, /"windows": choose from linux-x64, linux-arm64, darwin-x64, darwin-arm64/);
});

sandboxTest("when the runtime cannot be downloaded, compile points to the offline build", async (box) => {
  // Deno takes this variable's file in place of a download, so a missing one fails at the same step, and at once.
  const { code, stderr } = await task(box, ["darwin-arm64"], { DENORT_BIN: box.path("missing") });
  assert.equal(code, 1);
  assert.match(stderr, /Could not find denort[^]*aarch64-apple-darwin.*deno task compile:offline/);
});

// goal has no code that could try the network, so a probe that has is built in the same way.
const PROBE = `console.log(await fetch(Deno.args[0]).then((it) => it.status, (error) => error.name));`;

sandboxTest("the bundle has no network permission", (box) =>
  withListener(async (server) => {
    box.write("probe.js", PROBE);
    await bundle(box.path("lib"), { entry: box.path("probe.js") });
    const run = (file) =>
      box.sh(`NO_COLOR=1 "${Deno.execPath()}" run ${RUNTIME_FLAGS.join(" ")} ${file} ${server.url}`, {
        env: { DENO_NO_UPDATE_CHECK: "1" },
      });
    assert.deepEqual([await run("lib/cli.js"), server.callers], ["NotCapable\n", 0]);
    assert.deepEqual([await run("probe.js"), server.callers], ["403\n", 1]);
  }));

sandboxTest("the executable has no network permission", (box) =>
  withListener(async (server) => {
    box.write("probe.js", PROBE);
    await compile({ entry: box.path("probe.js"), output: box.path("probe"), oldDeno: OLD_DENO });
    assert.deepEqual([await box.sh(`./probe ${server.url}`), server.callers], ["PermissionDenied\n", 0]);
  }), { ignore: !fs.existsSync(OLD_DENO) });

sandboxTest("a release executable keeps no code cache in the shared temporary folder", async (box) => {
  // Deno adds the program and its settings to whichever runtime it is given. The result is read, never run.
  const options = JSON.stringify({ entry: box.path("probe.js"), output: box.path("probe") });
  box.write("probe.js", PROBE);
  const script = `import { compile } from "./scripts/compile/executable.ts"; await compile(${options});`;
  await box.sh(`cd "${PROJECT}"; "${Deno.execPath()}" eval '${script}'`, {
    env: { DENORT_BIN: "/bin/true", DENO_NO_UPDATE_CHECK: "1" },
  });
  assert.match(box.read("probe"), /"code_cache_key":null/);
}, { ignore: Deno.build.os !== "linux" });
