// The workflow that audits each pull request. It runs the goals' checks, so it first installs what they need.
import type { Workspace } from "../../system/workspace.ts";
import type { HostFiles } from "./hosts.ts";

/** For each ecosystem, the command that goes with each file. The first file that exists decides. */
const INSTALLS: Record<string, string>[] = [
  {
    "package-lock.json": "npm ci",
    "pnpm-lock.yaml": "corepack enable && pnpm install --frozen-lockfile",
    "yarn.lock": "corepack enable && yarn install",
    "package.json": "npm install --no-package-lock",
  },
  {
    "uv.lock": "pipx install uv && uv sync --frozen",
    "poetry.lock": "pipx install poetry && poetry install",
    "requirements.txt": "pip install -r requirements.txt",
  },
];

const FROM_PROJECT = `      - name: Use the project's own goal
        run: echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"`;

/** The install step. goal is in no registry, so installing it by name would fetch an unrelated package. */
const FROM_VARIABLE = `      - name: Install goal
        env:
          GOAL_PACKAGE: \${{ vars.GOAL_PACKAGE }}
        run: npm install --global --install-links "\${GOAL_PACKAGE:?Set this repository variable to the git URL of goal}"`;

function workflow(steps: readonly string[]): string {
  return `# Written by \`goal setup github\`. Add a step for anything else that your goals' checks need.
name: Goals

on: pull_request

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
${steps.join("\n")}
      - run: goal audit "origin/$GITHUB_BASE_REF"
`;
}

export function githubFiles({ root, disk }: Workspace): HostFiles {
  const has = (name: string) => disk.stat(`${root}/${name}`);
  const installs = INSTALLS.flatMap((commands) =>
    Object.entries(commands).find(([file]) => has(file))?.[1] ?? []
  );
  const isDependency = has("node_modules/goal-ledger");
  const steps = [
    ...installs.map((command) => `      - run: ${command}`),
    isDependency ? FROM_PROJECT : FROM_VARIABLE,
  ];
  return {
    settings: [],
    pages: { ".github/workflows/goal.yml": workflow(steps) },
    next: `Check that the workflow installs what your checks need, and commit it.${
      isDependency
        ? ""
        : " Set the repository variable GOAL_PACKAGE to the git URL that goal is installed from."
    }`,
  };
}
