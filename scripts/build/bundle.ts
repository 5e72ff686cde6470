import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type OutputChunk, type Plugin, rolldown } from "rolldown";
import { ROOT } from "../paths.ts";

export interface BundleOptions {
  entry?: string;
  /** For Deno 1.41, which the offline executable runs on. */
  oldRuntime?: boolean;
}

/** The parser copies every built-in method as it loads, which takes a quarter of an empty start. This finds its few. */
const PRIMORDIALS = `module.exports = new Proxy({}, {
  get(_, name) {
    const [, type, isMethod, first, rest, spreads] = /^(Array|Object|String)(Prototype)?(.)(.*?)(Apply)?$/.exec(name);
    const found = (isMethod ? globalThis[type].prototype : globalThis[type])[first.toLowerCase() + rest];
    return isMethod ? found[spreads ? "apply" : "call"].bind(found) : found;
  },
});`;

/** Modules that exist only as the text given here. */
function madeUp(modules: Record<string, string>): Plugin {
  return {
    name: "made-up",
    resolveId: (id) => Object.hasOwn(modules, id) ? `\0${id}` : null,
    load: (id) => id[0] === "\0" ? modules[id.slice(1)] : null,
  };
}

/**
 * At each start Deno reads every module that a literal `import()` could reach. It does not follow a computed one, which
 * saves `show` a quarter of an empty start, and `checkpoint` half of one.
 */
function hideImports(code: string): string {
  return code.replace(/\bimport\((["`]\.\/[\w.-]+\.js["`])\)/g, "import(String($1))");
}

/** The program as `cli.js` and the chunks that it loads on demand. */
export async function build({ entry = "cli.ts", oldRuntime }: BundleOptions = {}): Promise<OutputChunk[]> {
  const first = [...oldRuntime ? ["scripts/compile/old-runtime.js"] : [], "src/system/prelude.ts", entry];
  await using bundler = await rolldown({
    cwd: ROOT,
    input: { cli: "entry" },
    plugins: [
      madeUp({
        entry: first.map((file) => `import ${JSON.stringify(resolve(ROOT, file))};`).join(""),
        // secretlint's profiler keeps every mark for ever and searches them all at each new one. Nothing reads it.
        "@secretlint/profiler": "export const secretLintProfiler = { mark() {} };",
        "./internal/primordials": PRIMORDIALS,
        "./primordials": PRIMORDIALS,
      }),
      {
        name: "listeners-as-text",
        load: (id) =>
          id.includes("/ecosystems/listeners/")
            ? { code: readFileSync(id, "utf8"), moduleType: "text" }
            : null,
      },
    ],
    // Libraries' browser builds import nothing from `node:`, and each such import costs milliseconds at start.
    platform: "browser",
    resolve: {
      conditionNames: ["worker", "browser", "import", "default"],
      alias: { "node:path": "path-browserify" },
    },
    external: oldRuntime ? /^node:(buffer|crypto|process)$/ : [],
    transform: oldRuntime ? { target: "es2022", define: { "Deno.build.standalone": "true" } } : {},
    // Without this, a command that only writes YAML would load the library's parser too, and every command's validator.
    treeshake: { moduleSideEffects: [{ test: /node_modules\/yaml\/|\/gen\/commands/, sideEffects: false }] },
    preserveEntrySignatures: false,
    checks: { ineffectiveDynamicImport: false, pluginTimings: false },
  });
  const { output } = await bundler.generate({
    minify: true,
    comments: { legal: true },
  });
  return output.filter((file) => file.type === "chunk");
}

export async function bundle(outdir: string, options?: BundleOptions): Promise<void> {
  mkdirSync(outdir, { recursive: true });
  for (const { fileName, code } of await build(options)) {
    writeFileSync(join(outdir, fileName), hideImports(code));
  }
}
