// The workflow that audits each pull request. It runs the project's checks, so it first installs what they need.
import { stringify } from "yaml";
import type { Project, WorkflowStep } from "../../gate/ecosystems/ecosystem.ts";
import { ECOSYSTEMS } from "../../gate/ecosystems/ecosystems.ts";
import { projectAt } from "../../gate/ecosystems/names.ts";
import { readSettings } from "../../record/settings.ts";
import { GoalError } from "../../system/errors.ts";
import type { Workspace } from "../../system/workspace.ts";
import type { HostFiles } from "./hosts.ts";

const FILE = ".github/workflows/goal.yml";

const USE_DEPENDENCY = {
  name: "Use the project's own goal",
  run: `echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"`,
};

/**
 * goal is in no registry, so installing it by name would fetch an unrelated package. Its address stands in the file,
 * because pull requests from forks get no repository variables.
 */
const installFrom = (address: string) => ({
  name: "Install goal",
  env: { GOAL_PACKAGE: address },
  run: `npm install --global --prefix "$RUNNER_TEMP/goal" --install-links --allow-git=root \\
  "\${GOAL_PACKAGE:?Put the git URL of goal in this workflow}"
echo "$RUNNER_TEMP/goal/bin" >> "$GITHUB_PATH"`,
});

/** A merge queue has no base branch, only the commit that it builds on. */
const AUDIT = {
  env: { QUEUE_BASE: "${{ github.event.merge_group.base_sha }}" },
  run: `goal audit "\${QUEUE_BASE:-origin/$GITHUB_BASE_REF}"`,
};

function checkout({ read }: Project): WorkflowStep {
  const needs = {
    ...read(".gitmodules") && { submodules: "recursive" },
    ...read(".gitattributes").includes("filter=lfs") && { lfs: true },
  };
  return { uses: "actions/checkout@v7", with: Object.keys(needs).length > 0 ? needs : undefined };
}

/** The address as npm wants it. With none given, the one in the workflow stands. */
function packageAddress(from: string | undefined, { read }: Project): string | undefined {
  if (from === undefined) return /^ +GOAL_PACKAGE: "?([^\s"$]+)/m.exec(read(FILE))?.[1];
  if (/^(git\+)?https?:\/\/[^/]*@/.test(from)) {
    throw new GoalError(
      "usage",
      "--from holds a login, and the workflow gets committed",
      "Leave the login out",
    );
  }
  if (from.endsWith(".tgz")) return from;
  return from.replace(/^(\w+@[\w.-]+):/, "ssh://$1/").replace(/^(https?|ssh|file):/, "git+$&");
}

export async function githubFiles(ws: Workspace, from?: string): Promise<HostFiles> {
  const project = projectAt(ws.root);
  const { setup } = await readSettings(ws);
  const toolchains = ECOSYSTEMS.flatMap(({ toolchain }) => toolchain?.(project) ?? []);
  const isDependency = !from && /"goal-ledger"\s*:/.test(project.read("package.json"));
  const address = packageAddress(from, project);
  const steps = [
    checkout(project),
    // This comes before the project's own Node, which may be too old to install it.
    isDependency ? USE_DEPENDENCY : installFrom(address ?? ""),
    ...toolchains.flatMap(({ tools }) => tools),
    ...(setup ? [setup] : toolchains.flatMap(({ install }) => install ?? [])).map((run) => ({ run })),
    AUDIT,
  ];
  const workflow = {
    name: "Goals",
    on: ["pull_request", "merge_group"],
    permissions: { contents: "read" },
    jobs: { audit: { "runs-on": "ubuntu-24.04", steps } },
  };
  const heading = "# Written by `goal setup github`. Add a step for anything else that your checks need.\n";
  return {
    settings: [],
    pages: { [FILE]: heading + stringify(workflow, { lineWidth: 0 }) },
    next: address || isDependency
      ? "Check that the workflow installs what your checks need, and commit it."
      : "The workflow cannot install goal yet. Run `goal setup github --from GIT_URL` with the address of goal's repository.",
  };
}
