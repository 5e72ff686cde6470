// The workflow that `goal setup github` writes: linted for each kind of project, and run as a runner would run it.
// `.ci/checks/workflows` provides actionlint and npm 12.
import assert from "node:assert/strict";
import { GOAL, sandboxTest } from "../../support/sandbox.ts";

const FILE = ".github/workflows/goal.yml";
const PYPROJECT = "[project]\nname = 'p'\n[project.optional-dependencies]\ndocs = []\ntest = []\n"
  + "[dependency-groups]\ntests = []\n";

const PROJECTS = [
  [{ "package.json": "{}", "package-lock.json": "", ".nvmrc": "18" }, /node-version-file: .nvmrc[^]*npm ci/],
  [
    { "package.json": `{"devDependencies": {"goal-ledger": "x"}}` },
    /node_modules\/.bin[^]*npm install --no-pack/,
  ],
  [{ "package.json": "{}", "pnpm-lock.yaml": "" }, /corepack enable[^]*pnpm install --frozen-lockfile/],
  [{ "package.json": `{"packageManager": "yarn@4.0.0"}` }, /corepack enable[^]*yarn install\n/],
  [{ "package.json": "{}", "bun.lock": "" }, /setup-bun[^]*bun install --frozen-lockfile/],
  [{ "deno.json": "{}" }, /setup-deno[^]*deno install/],
  [
    { "pyproject.toml": PYPROJECT, "uv.lock": "" },
    /.venv\/bin[^]*uv sync --frozen --extra test --group tests/,
  ],
  [{ "pyproject.toml": "[tool.poetry]\n" }, /VIRTUAL_ENV[^]*poetry install\n/],
  [{ "pyproject.toml": PYPROJECT.replaceAll("\n", "\r\n") }, /pip install -e '.\[test\]' --group tests\n/],
  [
    { "requirements-dev.txt": "", ".python-version": "3.12" },
    /python-version-file[^]*-r requirements-dev.txt/,
  ],
  [{ "go.mod": "", ".gitmodules": "[submodule]" }, /submodules: recursive[^]*go-version-file/],
  [{ "Gemfile": "" }, /setup-ruby[^]*bundle install/],
  [
    { "uv.lock": "", "goal.config.yaml": "setup: |\n  make a\n  make b" },
    /pipx install uv[^]*make a\n +make b\n +- env/,
  ],
];

sandboxTest("actionlint accepts the workflow of each kind of project", async (box) => {
  for (const [index, [files, expected]] of PROJECTS.entries()) {
    for (const [name, text] of Object.entries(files)) box.write(`${index}/${name}`, text);
    await box.sh("git init -q; goal setup github", { cwd: `${index}` });
    assert.match(box.read(`${index}/${FILE}`), expected);
  }
  await box.sh(`actionlint */${FILE}`);
});

/** Runs the `run` steps in a depth-1 clone of `pr`. The machine's own tools stand in for the actions. */
async function runWorkflow(box, { baseRef = "", queueBase = "" }) {
  await box.sh(
    `rm -rf ../ci ../runner; mkdir ../runner; git clone -q --depth 1 --branch pr "file://$PWD" ../ci`,
  );
  const [GITHUB_PATH, GITHUB_ENV] = ["path", "env"].map((name) => box.path(`../runner/${name}`));
  await box.sh(`touch ${GITHUB_PATH} ${GITHUB_ENV}`);
  const lines = (name) => box.read(`../runner/${name}`).split("\n").filter(Boolean);
  let result;
  for (const step of box.yaml(`../ci/${FILE}`).jobs.audit.steps.filter(({ run }) => run)) {
    const env = {
      ...{ GITHUB_PATH, GITHUB_ENV, GITHUB_BASE_REF: baseRef, RUNNER_TEMP: box.path("../runner") },
      ...Object.fromEntries(lines("env").map((line) => line.split("="))),
      ...step.env,
      ...step.env?.QUEUE_BASE && { QUEUE_BASE: queueBase },
      PATH: [...lines("path").reverse(), box.env.PATH].join(":"),
    };
    result = await box.start("bash", ["-e", "-c", step.run], { cwd: "../ci", env }).done;
    if (result.code !== 0) break;
  }
  return { code: result.code, output: result.stdout + result.stderr };
}

sandboxTest(
  "the steps install goal and audit a fresh clone with no goal, for a pull request and a merge queue",
  async (box) => {
    // `.ci/long/npm-package` installs the real package. This one only hands over to the build.
    box.write("../goal/package.json", `{"name": "goal-ledger", "version": "1.0.0", "bin": {"goal": "goal"}}`);
    box.write("../goal/goal", `#!/bin/sh\nexec ${GOAL} "$@"\n`);
    await box.sh("git init -q; git add -A; git commit -qm package", { cwd: "../goal" });
    box.write("answer", "41\n");
    box.write("goal.config.yaml", "setup: echo 42 > $HOME/expected\nchecks: [cmp answer $HOME/expected]\n");
    await box.ok(["setup", "github", "--from", `file://${box.base}/goal`]);
    await box.commit();
    await box.sh("git checkout -qb pr; echo 42 > answer");
    await box.commit();

    const passed = await runWorkflow(box, { baseRef: "main" });
    assert.match(passed.output, /Goal audit: passed/);
    box.write("answer", "43\n");
    await box.commit();
    const failed = await runWorkflow(box, { queueBase: (await box.sh("git rev-parse main")).trim() });
    assert.deepEqual([passed.code, failed.code], [0, 1]);
    assert.match(failed.output, /Goal audit: failed/);
  },
);
