import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { compile } from "../../scripts/compile/executable.ts";
import { PROJECT, sandboxTest } from "../support/sandbox.ts";

const OLD_DENO = join(PROJECT, "dist/old-runtime/bin/deno");
const OFFLINE = join(PROJECT, "dist/offline/goal");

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
  box.start(Deno.execPath(), ["run", "-A", join(PROJECT, "scripts/compile.ts"), ...args], { env }).done;

sandboxTest("compile names the platforms when given another", async (box) => {
  const { code, stderr } = await task(box, ["windows"]);
  assert.equal(code, 1);
  assert.match(stderr, /"windows": choose from linux-x64, linux-arm64, darwin-x64, darwin-arm64/);
});

sandboxTest(
  "when the runtime cannot be downloaded, compile points to the offline build",
  (box) =>
    withListener(async (proxy) => {
      const { code, stderr } = await task(box, ["darwin-arm64"], { HTTPS_PROXY: proxy.url });
      assert.ok(proxy.callers > 0, stderr);
      assert.equal(code, 1);
      assert.match(stderr, /aarch64-apple-darwin.*deno task compile:offline/);
    }),
);

// goal has no code that could try the network, so a probe that has is built in the same way.
sandboxTest("the executable has no network permission", (box) =>
  withListener(async (server) => {
    box.write(
      "probe.js",
      `console.log(await fetch(Deno.args[0]).then((it) => it.status, (error) => error.name));`,
    );
    await compile({ entry: box.path("probe.js"), output: box.path("probe"), oldDeno: OLD_DENO });
    assert.deepEqual([await box.sh(`./probe ${server.url}`), server.callers], ["PermissionDenied\n", 0]);
    const control = await box.sh(`NO_COLOR=1 "${OLD_DENO}" run -A probe.js ${server.url}`, {
      env: { DENO_NO_UPDATE_CHECK: "1" },
    });
    assert.deepEqual([control, server.callers], ["403\n", 1]);

    const permissions = (file) =>
      /"permissions":(\{.*?\})/.exec(fs.readFileSync(file).subarray(-65536).toString())[1];
    assert.equal(permissions(OFFLINE), permissions(box.path("probe")));
    assert.deepEqual(JSON.parse(permissions(OFFLINE)).deny_net, []);
  }), { ignore: !fs.existsSync(OLD_DENO) || !fs.existsSync(OFFLINE) });
