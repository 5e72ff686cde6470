// Leaves the npm package's files in dist/npm. npm runs this before it packs, and when it installs from git.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HIDE_RUNTIME_SETTINGS, RUNTIME_FLAGS } from "../../src/system/self.ts";
import { bundle } from "../build/bundle.ts";
import { ROOT } from "../paths.ts";

const folder = join(ROOT, "dist/npm");
rmSync(folder, { recursive: true, force: true });
await bundle(join(folder, "lib"));
const launcher = readFileSync(join(import.meta.dirname!, "launcher.sh"), "utf8")
  .replace("@HIDE_RUNTIME_SETTINGS@", () => HIDE_RUNTIME_SETTINGS)
  .replace("@RUNTIME_FLAGS@", RUNTIME_FLAGS.join(" "));
writeFileSync(join(folder, "goal"), launcher, { mode: 0o755 });
