import type { TestCounts } from "../../../gen/types.ts";
import { type Ecosystem, named, type Project, wordFirst } from "./ecosystem.ts";
import { pythonDoctests } from "./inline.ts";
import listener from "./listeners/python.py" with { type: "text" };
import { iniSections, tomlKeys } from "./mixed.ts";

function suite(project: Project): string | undefined {
  const settings = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
  const usesPytest = ["pytest.ini", "conftest.py", "tests/conftest.py"].some(project.has)
    || settings.some((file) => project.read(file).includes("pytest"));
  if (!usesPytest && !project.list("tests").some((name) => name.endsWith(".py"))) return undefined;
  const launcher = project.has("uv.lock") ? "uv run " : project.has("poetry.lock") ? "poetry run " : "";
  return launcher + (usesPytest ? "pytest" : "python3 -m unittest discover -s tests");
}

/** Each failing subtest is counted as a failure, but not as a test. */
function unittestCounts(summary: string): TestCounts {
  const { failed, skipped } = wordFirst(
    summary.replace("errors=", "failed=").replace("expected failures", "skip"),
  );
  const ran = Math.max(0, parseInt(summary.slice("Ran ".length)) - skipped);
  return { passed: Math.max(0, ran - failed), failed: Math.min(ran, failed), skipped };
}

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
