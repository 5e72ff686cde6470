import { shellWord } from "../../system/text.ts";
import {
  type Asking,
  type Ecosystem,
  named,
  type Project,
  type Request,
  type Toolchain,
  wordFirst,
  type WorkflowStep,
} from "./ecosystem.ts";
import listener from "./listeners/node.cjs" with { type: "text" };
import { bracedParts, fromParts, jsonKeys, jsonScripts, type Mixed } from "./mixed.ts";

const LOCKS = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};

function managerOf({ has, read }: Project): keyof typeof LOCKS {
  const isUsed = (name: keyof typeof LOCKS) =>
    LOCKS[name].some(has) || new RegExp(`"packageManager":\\s*"${name}@`).test(read("package.json"));
  return (["pnpm", "yarn", "bun"] as const).find(isUsed) ?? "npm";
}

function suite(project: Project): string | undefined {
  if (!/"test"\s*:\s*"(?!echo \\"Error: no test)/.test(project.read("package.json"))) return undefined;
  const manager = managerOf(project);
  return manager === "bun" ? "bun run test" : `${manager} test`;
}

function toolchain(project: Project): Toolchain | undefined {
  if (!project.has("package.json")) return undefined;
  const pinned = [".nvmrc", ".node-version"].find(project.has);
  const node: WorkflowStep = {
    uses: "actions/setup-node@v7",
    with: pinned ? { "node-version-file": pinned } : { "node-version": "24" },
  };
  const manager = managerOf(project);
  const isLocked = LOCKS[manager].some(project.has);
  if (manager === "npm") {
    const unlocked = project.has("deno.lock") ? undefined : "npm install --no-package-lock";
    return { tools: [node], install: isLocked ? "npm ci" : unlocked };
  }
  const tool = manager === "bun"
    ? { uses: "oven-sh/setup-bun@v2" }
    : { run: "npm install --global corepack && corepack enable" };
  return { tools: [node, tool], install: `${manager} install${isLocked ? " --frozen-lockfile" : ""}` };
}

const viteSettings = fromParts((text) =>
  bracedParts(text, /\b(?:test|resolve)\s*:\s*(?=\{)/g, "defineConfig({")
);

const vitestBlocks: Mixed = {
  ...fromParts((text) => bracedParts(text, /^if \(import\.meta\.vitest\)/gm, "")),
  isSource: true,
};

function ask({ folder, project, scripts, env }: Asking): Request {
  // The daemon would outlive the listener that its NODE_OPTIONS names.
  const uncached = { TURBO_FORCE: "true", NX_SKIP_NX_CACHE: "true", NX_DAEMON: "false" };
  // Node's permission model may forbid it to read the listener.
  if (/--(?:experimental-)?permission\b/.test(scripts)) return { env: uncached };
  const preload = `--require ${JSON.stringify(`${folder}/node.cjs`)}`;
  // Scripts often set NODE_OPTIONS outright.
  const node = `case $NODE_OPTIONS in *"$folder"*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS "${
    shellWord(preload)
  } ;; esac`;
  const bun = `case "$1 $* " in *" --reporter"[-=\\ ]*) ;;
"test "*) shift; set -- test --reporter=junit --reporter-outfile="$(junit)" "$@"; claim ;; esac`;
  return {
    files: { "node.cjs": listener },
    env: { ...uncached, NODE_OPTIONS: `${env("NODE_OPTIONS")} ${preload}`.trim() },
    shims: { bun, node: project.has("package.json") ? node : undefined },
  };
}

export const javascript: Ecosystem = {
  cases: named(/(?:[^/]+[._-](?:test|spec)|test(?:[-_][^/]+|s)?|[^/]+\.(?:test-d|cy))\.[cm]?[jt]sx?/),
  imports: [
    /\.[cm]?[jt]sx?$/,
    /^(?:import\b|const\b|var\b|let\b|require\(|\} from).*["'](?:node:test|@jest\/globals|tape|ava)["']/m,
  ],
  declaration:
    /(?<![.\w])(?:[xf]?(?:it|describe)|test|specify|(?:Deno|s*t)\.test)(?:\.\w+)*\s*\(\s*["'`{]|node:test["']\)[.\w]*\(/,
  steering:
    /\b(?:it|test|describe|context|suite)\.only\b|\bonly:\s*true|(?<![.\w])f(?:it|describe)\(["'`]|\b(?:process|Deno)\.exit\(/,
  asserts: /(?:\bfrom |\brequire\()["'](?:(?:node:)?assert(?:\/strict)?|chai|expect|sinon|vitest)["']/,
  support: named(/__(?:tests?|snapshots|fixtures)__\//, /cypress\//, /specs?\/.*\.[cm]?[jt]sx?/),
  settings: named(
    /(?:jest|vitest|ava|playwright|cypress|karma|node)[.-](?:[\w-]+\.)?(?:conf|config|setup|workspace)\.[\w.]+/,
    /\.(?:mocha|nyc|c8|tap|npm|yarn)rc(?:\.\w+)?/,
    /(?:mocha\.opts|jasmine\.json|bunfig\.toml|setupTests\.\w+)/,
    /__mocks__\//,
  ),
  lintSettings: named(
    /\.(?:eslint|prettier)(?:rc(?:\.\w+)?|ignore)/,
    /(?:eslint|prettier)\.config\.\w+/,
    /biome\.jsonc?/,
  ),
  mixed: [
    [named(/package\.json/), jsonScripts("scripts", ["jest", "mocha", "ava", "tap", "nyc", "c8", "config"])],
    [
      named(/tsconfig[\w.-]*\.json/),
      jsonKeys(/^(?:include|exclude|files|compilerOptions\.(?:strict|no(?!Emit$)|skip|check)\w*)$/),
    ],
    [named(/vite\.config\.\w+/), viteSettings],
    [/\.[cm]?[jt]sx?$/, vitestBlocks],
  ],
  manifests: named(/package(?:-lock)?\.json/, /(?:yarn|deno|bun)\.lockb?/, /pnpm-lock\.yaml/),
  dependencies: /^(?:node_modules|\.yarn|\.pnp\..*)$/,
  outputs: /^(?:\.(?:next|nuxt|turbo|vite|vite-temp|nyc_output|eslintcache|parcel-cache)|.*\.tsbuildinfo)$/,

  suite,
  toolchain,
  ask,
  summaries: [
    { pattern: /^[#ℹ] tests +\d+\n(?:[#ℹ] \w+ +[\d.]+\n)+/gm, counts: wordFirst },
    { pattern: /^Tests: +(?:\d+ \w+, )*\d+ total$/gm },
    { pattern: /^ +Tests +(?:\d+ .*\(\d+\)|no tests)$/gm },
    { pattern: /^ +\d+ passing \(\w+\)\n(?: +\d+ (?:pending|failing)\n)*/gm },
    { pattern: /^ \d+ pass\n(?: \d+ (?:skip|todo)\n)* \d+ fail$/gm },
  ],
  nothingToRun: /^Could not find '|No test(?:s| files| modules) found|no test specified/m,
};
