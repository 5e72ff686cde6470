import type { TestCounts } from "../../../gen/types.ts";
import {
  type Ecosystem,
  named,
  type Project,
  type Toolchain,
  wordFirst,
  type WorkflowStep,
} from "./ecosystem.ts";
import listener from "./listeners/python.py" with { type: "text" };
import { fromParts, iniSections, type Mixed, type Part, tomlKeys } from "./mixed.ts";

function suite(project: Project): string | undefined {
  const settings = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
  const usesPytest = ["pytest.ini", "conftest.py", "tests/conftest.py"].some(project.has)
    || settings.some((file) => project.read(file).includes("pytest"));
  if (!usesPytest && !project.list("tests").some((name) => name.endsWith(".py"))) return undefined;
  const launcher = project.has("uv.lock") ? "uv run " : project.has("poetry.lock") ? "poetry run " : "";
  return launcher + (usesPytest ? "pytest" : "python3 -m unittest discover -s tests");
}

/** uv, Poetry and pip all install into an active `.venv`, so the checks find their programs with each. */
const VENV = {
  name: "Activate a virtual environment",
  run: `python -m venv .venv
echo '*' > .venv/.gitignore
echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
echo "VIRTUAL_ENV=$PWD/.venv" >> "$GITHUB_ENV"`,
};

function toolchain({ has, read }: Project): Toolchain | undefined {
  const table = (name: string) =>
    read("pyproject.toml").split(/^(?=\[)/m).find((it) => it.startsWith(`[${name}]`));
  const forTests = (name: string) => table(name)?.match(/^(?:dev|tests?|testing)(?=\s*=)/gm) ?? [];
  const [extras, groups] = [forTests("project.optional-dependencies"), forTests("dependency-groups")];
  const each = (flag: string, values: string[]) => values.map((it) => ` ${flag} ${it}`).join("");
  const setup: WorkflowStep = {
    uses: "actions/setup-python@v6",
    with: has(".python-version") ? { "python-version-file": ".python-version" } : { "python-version": "3.x" },
  };
  const using = (manager: string, words: string) => (
    { tools: [setup, { run: `pipx install ${manager}` }, VENV], install: `${manager} ${words}` }
  );
  if (has("uv.lock")) return using("uv", `sync --frozen${each("--extra", extras)}${each("--group", groups)}`);
  if (has("poetry.lock") || table("tool.poetry")) {
    return using("poetry", `install${each("--extras", extras)}`);
  }

  const itself = table("project") || has("setup.py") ? [extras.length > 0 ? `'.[${extras}]'` : "."] : [];
  const files = ["", "-dev", "_dev", "-test", "_test", "/dev", "/tests"].map((it) => `requirements${it}.txt`);
  const wanted = each("-e", itself) + each("-r", files.filter(has)) + each("--group", groups);
  // `--group` needs pip 25.1.
  return wanted
    ? { tools: [setup, VENV], install: `pip install --upgrade pip && pip install${wanted}` }
    : undefined;
}

/** Each failing subtest is counted as a failure, but not as a test. */
function unittestCounts(summary: string): TestCounts {
  const { failed, skipped } = wordFirst(
    summary.replace("errors=", "failed=").replace("expected failures", "skip"),
  );
  const ran = Math.max(0, parseInt(summary.slice("Ran ".length)) - skipped);
  return { passed: Math.max(0, ran - failed), failed: Math.min(ran, failed), skipped };
}

/** Docstrings with examples, each placed by the name of what it documents. */
const pythonDoctests: Mixed = {
  isSource: true,
  onlyFor: /doctest/,
  ...fromParts((text) =>
    text.split(/(^[ \t]*r?"""[^]*?"""[ \t]*\n)/m).map((piece, index, pieces): Part => {
      if (index % 2 === 0 || !piece.includes(">>>")) return { text: piece };
      const name = [...pieces[index - 1].matchAll(/(?:def|class) \w+/g)].at(-1)?.[0];
      const header = name ? new RegExp(`${name}\\b[^]*?:[ \\t]*\\n`) : /^/;
      return {
        text: piece,
        place: name ?? "module",
        addTo: (file) => file.replace(header, (line) => line + piece),
      };
    })
  ),
};

export const python: Ecosystem = {
  cases: named(/(?:tests?(?:_[^/]+)?|[^/]+_tests?)\.py/),
  imports: [/\.py$/, /^class \w+\((?:unittest\.)?TestCase\):/m],
  declaration: /\bdef test/,
  steering: /\b(?:os|pytest)\._?exit\(|\bdef load_tests\b|\bpytest_plugins\b/,
  asserts: /^(?:import|from) (?:pytest|unittest)\b/m,
  settings: named(
    /(?:conftest|noxfile|sitecustomize|usercustomize)\.py/,
    /(?:\.?pytest\.(?:ini|toml)|tox\.ini|\.coveragerc)/,
    // `python -m` prefers a module in the current folder to the real runner.
    /(?:pytest|unittest)(?:\.py|\/__(?:main|init)__\.py)/,
  ),
  lintSettings: named(/\.?(?:mypy\.ini|ruff\.toml|flake8|pylintrc|pyrightconfig\.json)/),
  mixed: [
    [
      named(/pyproject\.toml/),
      tomlKeys(/^tool\.(?:pytest|coverage|tox|mypy|pyright|ruff|poe\.tasks|hatch\.envs\..+\.scripts)$/),
    ],
    [named(/setup\.cfg/), iniSections((name) => /pytest|coverage|tox|mypy|flake8/.test(name))],
    [/\.py$/, pythonDoctests],
  ],
  manifests: named(/requirements[^/]*\.txt/, /pyproject\.toml/, /(?:uv|poetry|Pipfile)\.lock/),
  dependencies: /^(?:\.?v?env[\d.-]*|\.pixi|__pypackages__|site-packages)$/,
  outputs: /^(?:__pycache__|.*\.pyc|\.(?:pytest|mypy|ruff)_cache|\.(?:tox|nox|coverage|hypothesis)|htmlcov)$/,

  suite,
  toolchain,
  ask({ folder, scripts, env }) {
    const shim = /\bPYTHONPATH\s*[:?]?=/.test(scripts)
      ? `case $PYTHONPATH in *"$folder"*) ;; *) export PYTHONPATH="$folder/python\${PYTHONPATH:+:$PYTHONPATH}" ;; esac`
      : undefined;
    return {
      files: { "python/sitecustomize.py": listener },
      env: { PYTHONPATH: [`${folder}/python`, env("PYTHONPATH")].filter(Boolean).join(":") },
      shims: Object.fromEntries(
        ["python", "python3", "pytest", "coverage", "uv", "poetry"].map((it) => [it, shim]),
      ),
    };
  },
  summaries: [
    {
      pattern:
        /^(?:=+ )?(?:no tests ran|\d+ (?:x?passed|x?failed|skipped|deselected)(?:, \d+ [a-z ]+)*) in [\d.]+s\b.*/gm,
    },
    { pattern: /^Ran \d+ tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN).*/gm, counts: unittestCounts },
  ],
  nothingToRun: /file or directory not found|ERROR: not found|Start directory is not importable/,
};
