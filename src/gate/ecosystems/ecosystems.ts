// What goal knows of each ecosystem's files. To support another, add a row here and a runner to summary.ts.
import { braced, pythonDoctests, rustModules, vitestBlocks } from "./inline.ts";
import { iniSections, jsonKeys, jsonOptions, makeRules, type Mixed } from "./mixed.ts";

interface Ecosystem {
  /** Paths of files that hold tests. */
  cases?: RegExp;
  /** Text that marks a file as holding tests, whatever it is called. */
  imports?: RegExp;
  /** Paths of fixtures, snapshots and helpers. */
  support?: RegExp;
  /** Text that marks a file in a top-level `support/` or `helpers/` as a helper of tests. Others there are code. */
  asserts?: RegExp;
  /** Paths of files that tell a runner what to run, or that it loads unasked. */
  settings?: RegExp;
  /** Paths of files that tell a linter or a type checker what to accept. */
  lintSettings?: RegExp;
  /** Files that hold both tests or their settings and other things. */
  mixed?: [path: RegExp, Mixed][];
  /** Paths of files that say which dependencies to install. */
  manifests?: RegExp;
  /** Names of ignored folders that hold installed dependencies. */
  dependencies?: RegExp;
  /** Names of ignored files and folders that building or testing makes again. */
  outputs?: RegExp;
}

/** Matches a path that ends with one of `names`. A name that ends in a slash matches all in that folder. */
function named(...names: RegExp[]): RegExp {
  const endings = names.map(({ source }) => source.endsWith("/") ? source : `${source}$`);
  return new RegExp(`(?:^|/)(?:${endings.join("|")})`);
}

export const ECOSYSTEMS: Record<string, Ecosystem> = {
  common: {
    support: named(
      /(?:[Tt]ests?|e2e|(?:unit|integration|acceptance|functional)[-_]?tests?)\//,
      /(?:fixtures?|test[-_]?(?:data|utils|helpers|fixtures|support)|goldens?|snapshots)\//,
      /[^/]+\.(?:snap|golden|expected|approved\.\w+)/,
    ),
    cases: named(
      /[^/]+\.(?:bats|feature)/,
      /t\/[^/]+\.t/,
      /(?:test[-_][^/]+|[^/]+[-_.]test)\.(?:sh|c|cc|cpp)/,
    ),
    mixed: [[named(/(?:GNUm|[Mm])akefile/, /\.?[Jj]ustfile/), makeRules(/test|check|verify|lint|^ci$/i)]],
    dependencies: /^(?:vendor|deps|third_party)$/,
    outputs: /^(?:dist|build|_build|out|obj|coverage|tmp|logs?|\.cache|.*\.(?:log|o|pid|sock))$/,
  },
  javascript: {
    cases: named(/(?:[^/]+[._-](?:test|spec)|test(?:[-_][^/]+|s)?|[^/]+\.(?:test-d|cy))\.[cm]?[jt]sx?/),
    imports:
      /^(?:import\b|const\b|var\b|let\b|require\(|\} from).*["'](?:node:test|@jest\/globals|tape|ava)["']/m,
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
      [named(/package\.json/), jsonKeys("scripts", ["jest", "mocha", "ava", "tap", "nyc", "c8", "config"])],
      [
        named(/tsconfig[\w.-]*\.json/),
        jsonOptions("compilerOptions", /^(?:(?:in|ex)clude$|files$|strict|no(?!Emit$)|skip|check)/),
      ],
      [named(/deno\.jsonc?/), jsonKeys("tasks", ["test", "exclude"])],
      [named(/vite\.config\.\w+/), braced(/\b(?:test|resolve)\s*:\s*(?=\{)/g)],
      [/\.[cm]?[jt]sx?$/, vitestBlocks],
    ],
    manifests: named(/package(?:-lock)?\.json/, /(?:yarn|deno|bun)\.lockb?/, /pnpm-lock\.yaml/),
    dependencies: /^(?:node_modules|\.yarn|\.pnp\..*)$/,
    outputs: /^(?:\.(?:next|nuxt|turbo|vite|vite-temp|nyc_output|eslintcache|parcel-cache)|.*\.tsbuildinfo)$/,
  },
  python: {
    cases: named(/(?:tests?(?:_[^/]+)?|[^/]+_tests?)\.py/),
    imports: /^class \w+\((?:unittest\.)?TestCase\):/m,
    asserts: /^(?:import|from) (?:pytest|unittest)\b/m,
    settings: named(
      /(?:conftest|noxfile|sitecustomize|usercustomize)\.py/,
      /(?:\.?pytest\.(?:ini|toml)|tox\.ini|\.coveragerc)/,
      // `python -m` prefers a module in the current folder to the real runner.
      /(?:pytest|unittest)(?:\.py|\/__(?:main|init)__\.py)/,
    ),
    lintSettings: named(/\.?(?:mypy\.ini|ruff\.toml|flake8|pylintrc|pyrightconfig\.json)/),
    mixed: [
      [named(/pyproject\.toml/, /setup\.cfg/), iniSections(/pytest|coverage|tox|poe\.tasks|envs\..*scripts/)],
      [/\.py$/, pythonDoctests],
    ],
    manifests: named(/requirements[^/]*\.txt/, /pyproject\.toml/, /(?:uv|poetry|Pipfile)\.lock/),
    dependencies: /^(?:\.?v?env[\d.-]*|\.pixi|__pypackages__|site-packages)$/,
    outputs:
      /^(?:__pycache__|.*\.pyc|\.(?:pytest|mypy|ruff)_cache|\.(?:tox|nox|coverage|hypothesis)|htmlcov)$/,
  },
  go: {
    cases: named(/[^/]+_test\.go/),
    manifests: named(/go\.(?:mod|sum)/),
  },
  rust: {
    cases: named(/(?:[^/]+_)?tests?\.rs/),
    settings: named(/\.cargo\/config(?:\.toml)?/, /\.config\/nextest\.toml/),
    lintSettings: named(/\.?(?:clippy|rustfmt)\.toml/),
    mixed: [
      [
        named(/Cargo\.toml/),
        iniSections(/^test$|^profile\.test/, /^(?:test|doctest|harness|autotests|default-members)$/),
      ],
      [/\.rs$/, rustModules],
    ],
    manifests: named(/Cargo\.(?:toml|lock)/),
    outputs: /^target$/,
  },
  others: {
    cases: named(
      /[^/]+(?:Tests?|IT|Spec)\.(?:java|kt|scala|cs|php|swift)/,
      /[^/]+_(?:spec|test)\.(?:rb|exs|dart)/,
    ),
    support: named(/spec\/.*\.rb/),
    settings: named(/\.rspec/, /phpunit\.xml(?:\.dist)?/),
    outputs: /^\.gradle$/,
  },
};
