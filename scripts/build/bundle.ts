import * as esbuild from "esbuild";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../paths.ts";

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

/** At each start Deno reads every module that a literal `import()` could reach. It does not follow a computed one. */
function hideImports(code: string): string {
  return code.replace(/\bimport\(("\.\/[\w.-]+\.js")\)/g, "import(String($1))");
}

/** Bundles the program into `outdir`, as `cli.js` and the chunks that it loads on demand. */
export async function bundle(
  outdir: string,
  options: esbuild.BuildOptions = {},
  entry = join(ROOT, "cli.ts"),
): Promise<void> {
  const { outputFiles } = await esbuild.build({
    absWorkingDir: ROOT,
    stdin: { contents: `import "./src/exec/prelude.ts"; import ${JSON.stringify(entry)};`, resolveDir: ROOT },
    entryNames: "cli",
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
    write: false,
  });
  for (const { path, text } of outputFiles) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, hideImports(text));
  }
  await esbuild.stop();
}
