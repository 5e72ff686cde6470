// Leaves the bundle in dist/lib, and dist/goal, which runs it on this Deno from any folder.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../src/domain/base/text.ts";
import { RUNTIME_FLAGS } from "../src/proof/self.ts";
import { bundle, ROOT } from "./build/bundle.ts";

const lib = join(ROOT, "dist/lib");
rmSync(lib, { recursive: true, force: true });
mkdirSync(lib, { recursive: true });
await bundle(lib);

const command = [Deno.execPath(), "run", ...RUNTIME_FLAGS, join(lib, "cli.js")].map(shellWord).join(" ");
writeFileSync(join(ROOT, "dist/goal"), `#!/bin/sh\nDENO_NO_UPDATE_CHECK=1 exec ${command} "$@"\n`, {
  mode: 0o755,
});
