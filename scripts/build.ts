// Leaves the bundle in dist/lib, and dist/goal, which runs it on this Deno from any folder.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launchLine, RUNTIME_FLAGS } from "../src/system/self.ts";
import { bundle } from "./build/bundle.ts";
import { ROOT } from "./paths.ts";

const lib = join(ROOT, "dist/lib");
rmSync(lib, { recursive: true, force: true });
mkdirSync(lib, { recursive: true });
await bundle(lib);

const command = [Deno.execPath(), "run", ...RUNTIME_FLAGS, join(lib, "cli.js")];
writeFileSync(join(ROOT, "dist/goal"), `#!/bin/sh\n${launchLine(command)}\n`, {
  mode: 0o755,
});
