import * as esbuild from "esbuild";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname!, "../..");

/** secretlint's profiler keeps every mark for ever and searches them all at each new one. Nothing reads it. */
const withoutProfiler: esbuild.Plugin = {
  name: "without-profiler",
  setup(build) {
    build.onResolve({ filter: /^@secretlint\/profiler$/ }, ({ path }) => ({ path, namespace: "stub" }));
    build.onLoad({ filter: /./, namespace: "stub" }, () => ({
      contents: "export const secretLintProfiler = { mark() {} };",
    }));
  },
};

/** Bundles the program into `outdir`, as `cli.js` and the chunks that it loads on demand. */
export async function bundle(outdir: string, options: esbuild.BuildOptions = {}): Promise<void> {
  await esbuild.build({
    absWorkingDir: ROOT,
    entryPoints: ["cli.ts"],
    outdir,
    bundle: true,
    splitting: true,
    format: "esm",
    // Libraries' browser builds import nothing from `node:`, and each such import costs milliseconds at start.
    platform: "browser",
    conditions: ["worker"],
    alias: { "node:path": "path-browserify" },
    minify: true,
    legalComments: "external",
    plugins: [withoutProfiler],
    logLevel: "warning",
    ...options,
  });
  await esbuild.stop();
}
