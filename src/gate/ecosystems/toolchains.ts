// What a fresh CI machine needs before a project's checks can run.

/** A step of a GitHub workflow. */
export type Step = { name?: string; run: string } | { uses: string; with?: Record<string, string | boolean> };

export interface Toolchain {
  /** Provide the language and its package manager. */
  tools: Step[];
  /** Install the project's dependencies. The settings' `setup` takes their place. */
  install: string[];
}

/** The text of a file at the project's root, if there is one. */
export type ReadFile = (name: string) => string | undefined;

const COREPACK = { run: "npm install --global corepack && corepack enable" };

function javascript(read: ReadFile): Toolchain | undefined {
  const has = (...names: string[]) => names.find((name) => read(name) !== undefined);
  const manifest = read("package.json");
  const pinned = has(".nvmrc", ".node-version");
  const node: Step = {
    uses: "actions/setup-node@v7",
    with: pinned ? { "node-version-file": pinned } : { "node-version": "24" },
  };
  const uses = (manager: string, ...locks: string[]) =>
    has(...locks) || new RegExp(`"packageManager":\\s*"${manager}@`).test(manifest ?? "");
  const frozen = (...locks: string[]) => has(...locks) ? " --frozen-lockfile" : "";
  const deno = has("deno.json", "deno.jsonc", "deno.lock") ? [{ uses: "denoland/setup-deno@v2" }] : [];
  if (manifest === undefined) return deno.length > 0 ? { tools: deno, install: ["deno install"] } : undefined;
  const managers: [name: string, tool: Step, locks: string[]][] = [
    ["pnpm", COREPACK, ["pnpm-lock.yaml"]],
    ["yarn", COREPACK, ["yarn.lock"]],
    ["bun", { uses: "oven-sh/setup-bun@v2" }, ["bun.lock", "bun.lockb"]],
  ];
  const [name, tool, locks] = managers.find(([name, , locks]) => uses(name, ...locks)) ?? [];
  if (name) return { tools: [node, ...deno, tool!], install: [`${name} install${frozen(...locks!)}`] };
  const install = has("package-lock.json", "npm-shrinkwrap.json")
    ? "npm ci"
    : has("deno.lock")
    ? "deno install"
    : "npm install --no-package-lock";
  return { tools: [node, ...deno], install: [install] };
}

/** uv, Poetry and pip all install into an active `.venv`, so the checks find the same programs with each. */
const VENV = {
  name: "Activate a virtual environment",
  run: `python -m venv .venv
echo '*' > .venv/.gitignore
echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
echo "VIRTUAL_ENV=$PWD/.venv" >> "$GITHUB_ENV"`,
};

const REQUIREMENTS = ["", "-dev", "_dev", "-test", "_test", "/dev", "/test", "/tests"].map((it) =>
  `requirements${it}.txt`
);

function python(read: ReadFile): Toolchain | undefined {
  const has = (name: string) => read(name) !== undefined;
  const tables = (read("pyproject.toml") ?? "").split(/^(?=\[)/m);
  const table = (name: string) => tables.find((it) => it.startsWith(`[${name}]`));
  const forTests = (name: string) => table(name)?.match(/^(?:dev|tests?|testing)(?=\s*=)/gm) ?? [];
  const [extras, groups] = [forTests("project.optional-dependencies"), forTests("dependency-groups")];
  const flags = (flag: string, values: string[]) => values.map((it) => ` ${flag} ${it}`).join("");
  const requirements = REQUIREMENTS.filter(has);
  const isPackage = table("project") || has("setup.py");
  const pinned = has(".python-version");
  const tools = (...more: Step[]): Step[] => [
    {
      uses: "actions/setup-python@v6",
      with: pinned ? { "python-version-file": ".python-version" } : { "python-version": "3.x" },
    },
    ...more,
    VENV,
  ];
  if (has("uv.lock")) {
    const install = `uv sync --frozen${flags("--extra", extras)}${flags("--group", groups)}`;
    return { tools: tools({ run: "pipx install uv" }), install: [install] };
  }
  if (has("poetry.lock") || table("tool.poetry")) {
    return {
      tools: tools({ run: "pipx install poetry" }),
      install: [`poetry install${flags("--extras", extras)}`],
    };
  }
  const itself = isPackage ? [extras.length > 0 ? `'.[${extras}]'` : "."] : [];
  const wanted = flags("-e", itself) + flags("-r", requirements) + flags("--group", groups);
  if (!wanted) return undefined;
  // `--group` needs pip 25.1.
  return {
    tools: tools(),
    install: [...groups.length > 0 ? ["pip install --upgrade pip"] : [], `pip install${wanted}`],
  };
}

function go(read: ReadFile): Toolchain | undefined {
  if (read("go.mod") === undefined) return undefined;
  return { tools: [{ uses: "actions/setup-go@v6", with: { "go-version-file": "go.mod" } }], install: [] };
}

function ruby(read: ReadFile): Toolchain | undefined {
  if (read("Gemfile") === undefined) return undefined;
  const version = read(".ruby-version") === undefined ? "ruby" : ".ruby-version";
  return {
    tools: [{ uses: "ruby/setup-ruby@v1", with: { "ruby-version": version } }],
    install: ["bundle install"],
  };
}

export const TOOLCHAINS = [javascript, python, go, ruby];
