import { parse as parseToml } from "@decimalturn/toml-patch";
import { parse as parseJsonc } from "jsonc-parser";
import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname } from "node:path";
import * as prettier from "prettier";
import { digest } from "../../../src/system/digest.ts";
import { GOAL, sandboxTest } from "../../support/sandbox.ts";
import { withClient } from "./support.ts";

const HOSTS = {
  claude: { hooks: ".claude/settings.json", stop: "Stop", mcp: ".mcp.json", skills: ".claude/skills" },
  codex: { hooks: ".codex/hooks.json", stop: "Stop", mcp: ".codex/config.toml", skills: ".agents/skills" },
  gemini: {
    hooks: ".gemini/settings.json",
    stop: "AfterAgent",
    mcp: ".gemini/settings.json",
    skills: ".gemini/skills",
  },
  cursor: { hooks: ".cursor/hooks.json", stop: "stop", mcp: ".cursor/mcp.json", skills: ".cursor/skills" },
};

const USER_JSON = `\ufeff// Team settings\r
{\r
\t"permissions": { "allow": ["Bash(ls)"] }, // keep short\r
\t"hooks": {\r
\t\t"Stop": [\r
\t\t\t{ "hooks": [{ "type": "command", "command": "say done" }] } // ours\r
\t\t],\r
\t\t/* more to come */\r
\t},\r
\t"mcpServers": {"db": {"command": "db", "env": {"PORT": 1.0}}}\r
}`;
const USER_TOML =
  `\ufeff# Team settings\r\nmodel = 'o' # cheap\r\n\r\n[mcp_servers.db]\r\ncommand="db" # local\r\n\r\n[tui]\r\nratio = 1.0\r\n`;

const withGoal = (box) => void (box.env.PATH = `${dirname(GOAL)}:${box.env.PATH}`);
const everything = (box) => [fs.readdirSync(box.root, { recursive: true }).sort(), box.snapshot()];

function settings(box, file) {
  const text = box.read(file).replace(/^\ufeff/, "");
  if (file.endsWith(".toml")) return parseToml(text);
  const errors = [];
  const value = parseJsonc(text, errors, { allowTrailingComma: true });
  assert.deepEqual(errors, [], text);
  return value;
}

function stopCommand(box, { hooks, stop }) {
  const entry = settings(box, hooks).hooks[stop].at(-1);
  return (entry.hooks?.[0] ?? entry).command;
}

/** Starts the hook and the server as a host would, from what the settings say. */
async function assertWired(box, host) {
  await box.ok("attach g --session-id s");
  const reply = await box.start("sh", ["-c", stopCommand(box, host)], { stdin: `{"session_id": "s"}` }).done;
  assert.match(reply.stdout, /is not done/, reply.stderr);
  const { mcpServers, mcp_servers } = settings(box, host.mcp);
  const { command, args } = (mcpServers ?? mcp_servers).goal;
  await withClient(
    box,
    { command, args: args.map((arg) => arg.replace("${workspaceFolder}", box.root)) },
    async (_, call) => {
      assert.match((await call("brief")).content[0].text, /^# Goal g/);
    },
  );
}

sandboxTest("setup: it installs once, and --remove leaves nothing", async (box) => {
  const [name, host] = ["cursor", HOSTS.cursor];
  withGoal(box);
  const empty = everything(box);
  const planned = await box.ok(`setup ${name} --dry-run`);
  assert.deepEqual(everything(box), empty);
  assert.deepEqual((await box.ok(`setup ${name}`)).changes, planned.changes);
  assert.match(stopCommand(box, host), /^goal hook stop/);
  assert.match(box.read(`${host.skills}/goal-ledger/SKILL.md`), /^---\nname: goal-ledger/);
  assert.doesNotMatch(await box.sh("git status --porcelain -uall"), /goal-local/);

  const installed = everything(box);
  assert.deepEqual((await box.ok(`setup ${name}`)).changes, []);
  await box.ok(`setup ${name} --remove --dry-run`);
  assert.deepEqual(everything(box), installed);
  await box.ok(`setup ${name} --remove`);
  assert.deepEqual(everything(box), empty);
  assert.deepEqual((await box.ok(`setup ${name} --remove`)).changes, []);
});

for (const [name, host] of Object.entries(HOSTS)) {
  sandboxTest(`setup ${name}: the user's settings survive, and come back byte for byte`, async (box) => {
    withGoal(box);
    const files = [...new Set([host.hooks, host.mcp])];
    const original = (file) => file.endsWith(".toml") ? USER_TOML : USER_JSON;
    for (const file of files) box.write(file, original(file));
    fs.chmodSync(box.path(host.mcp), 0o600);
    fs.mkdirSync(box.path(host.skills), { recursive: true });
    const before = everything(box);

    await box.ok(`setup ${name}`);
    for (const file of files) {
      assert.match(box.read(file), /^\ufeff.. ?Team settings\r\n[^]*( \/\/ keep short| # cheap)\r\n[^]*1\.0/);
      assert.doesNotMatch(box.read(file), /[^\r]\n/);
    }
    assert.equal(fs.statSync(box.path(host.mcp)).mode & 0o777, 0o600);
    await box.ok(`setup ${name} --remove`);
    assert.deepEqual(everything(box), before);

    // The same again, with edits made in between, which must stay.
    await box.ok(`setup ${name}`);
    for (const file of files) box.edit(file, "Team", "Our");
    await box.ok(`setup ${name} --remove`);
    for (const file of files) {
      assert.equal(box.read(file).replace(/,\s*"version": 1/, ""), original(file).replace("Team", "Our"));
    }
  });

  sandboxTest(`setup ${name}: the hook and the server start with no goal on the PATH`, async (box) => {
    box.env.PATH = "/usr/bin:/bin";
    await box.init("g", { checks: ["false"] });
    assert.match((await box.run(`setup ${name}`)).stderr, /not on the PATH/);
    assert.match(box.read(`${host.skills}/goal-ledger/SKILL.md`), /^---\nname: goal-ledger/);
    await assertWired(box, host);
  });
}

sandboxTest("setup: what it wrote with no goal on the PATH still works in a clone", async (box) => {
  const path = box.env.PATH;
  box.env.PATH = "/usr/bin:/bin";
  await box.init("g", { checks: ["false"] });
  await box.ok("setup codex");
  await box.commit();
  await box.sh(`! git grep -qF -e '${box.base}' -e '${dirname(GOAL)}'; git clean -qfdx`);
  box.env.PATH = `${dirname(GOAL)}:${path}`;
  await assertWired(box, HOSTS.codex);
  assert.deepEqual((await box.ok("setup codex")).changes, []);
  await box.ok("setup codex --remove");
  assert.deepEqual(fs.readdirSync(box.root).sort(), [".git", "goals"]);
});

sandboxTest("setup: with no host it gives the settings the test command, and keeps the rest", async (box) => {
  await box.refused("setup", "not-found", /runs this project's tests/);
  box.write("package.json", `{"scripts": {"test": "node --test"}}`);
  assert.deepEqual((await box.ok("setup --dry-run")).checks, ["npm test"]);
  assert.ok(!box.exists("goal.config.yaml"));
  assert.match(await box.ok("setup --text"), /created goal.config.yaml\nEvery goal must pass `npm test`/);
  assert.deepEqual(box.yaml("goal.config.yaml"), { checks: ["npm test"] });
  await assertPrettierAccepts(box, /\.yaml$/);
  assert.deepEqual((await box.ok("setup")).changes, []);

  box.write("goal.config.yaml", "\ufeffagent: codex # ours\r\n");
  await box.ok("setup");
  assert.match(box.read("goal.config.yaml"), /agent: codex # ours\r\nchecks:\r\n  - npm test\r\n$/);
}, { git: false });

sandboxTest("setup: files that it cannot parse are all named, and nothing is written", async (box) => {
  box.write(".codex/hooks.json", `{\n"hooks": }`);
  box.write(".codex/config.toml", "model = \nkey = 'secret'");
  const before = everything(box);
  for (const flag of ["", "--remove"]) {
    const { message } = await box.refused(
      `setup codex ${flag}`,
      "invalid-input",
      /hooks.json: line 2 [^]*config.toml: line 2/,
    );
    assert.doesNotMatch(message, /secret/);
  }
  assert.deepEqual(everything(box), before);
});

sandboxTest("setup: it does not overwrite what has another shape or owner", async (box) => {
  const cases = [
    ["[]", /it must be a mapping/],
    [`{"hooks": null}`, /hooks must be a mapping/],
    [`{"hooks": {"AfterAgent": {}}}`, /hooks.AfterAgent must be a list/],
    [`{"mcpServers": {"goal": {"command": "football"}}}`, /mcpServers.goal is already another program/],
  ];
  for (const [text, pattern] of cases) {
    box.write(".gemini/settings.json", text);
    await box.refused("setup gemini", "invalid-input", pattern);
    await box.ok("setup gemini --remove");
    assert.deepEqual(box.snapshot(), { ".gemini/settings.json": text });
  }
});

sandboxTest("setup: an empty file is filled, and comes back empty", async (box) => {
  for (
    const text of ["", "{}", "// nothing yet", `{"mcpServers": {}}`, `{"mcpServers": {}, "mcpServers": {}}`]
  ) {
    box.write(".mcp.json", text);
    await box.ok("setup claude");
    assert.ok(settings(box, ".mcp.json").mcpServers.goal);
    await box.ok("setup claude --remove");
    assert.deepEqual(box.snapshot(), { ".mcp.json": text });
  }
});

sandboxTest("setup: the user's changes to our own entries and pages are kept", async (box) => {
  withGoal(box);
  const page = ".claude/skills/goal-ledger/SKILL.md";
  await box.ok("setup claude");
  box.edit(".mcp.json", `"mcp"`, `"mcp", "--allow-exec"`);
  box.edit(
    ".claude/settings.json",
    `"goal hook stop"`,
    `"goal hook stop", "timeout": 5 }, { "command": "say done"`,
  );
  box.edit(page, "# Goal ledger", "# Our way");
  const again = await box.run("setup claude");
  assert.deepEqual(again.json.changes, []);
  assert.match(again.stderr, /Kept .*SKILL.md/);

  await box.ok("setup claude --remove");
  assert.deepEqual(Object.keys(box.snapshot()), [".claude/settings.json", page]);
  assert.deepEqual(settings(box, ".claude/settings.json"), {
    hooks: { Stop: [{ hooks: [{ command: "say done" }] }] },
  });
});

sandboxTest("setup: it restores a lost entry, and --remove then takes out all of them", async (box) => {
  await box.ok("setup claude");
  const { hooks } = settings(box, ".claude/settings.json");
  box.write(".claude/settings.json", JSON.stringify({ model: "m", hooks: { Stop: hooks.Stop } }));
  await box.ok("setup claude");
  assert.deepEqual(settings(box, ".claude/settings.json").hooks, hooks);
  await box.ok("setup claude --remove");
  assert.deepEqual(box.snapshot(), { ".claude/settings.json": `{"model":"m"}` });
});

sandboxTest("setup: it writes through a symlink, but not out of the workspace", async (box) => {
  box.write("shared.json", "{}");
  fs.symlinkSync("shared.json", box.path(".mcp.json"));
  await box.ok("setup claude");
  assert.ok(fs.lstatSync(box.path(".mcp.json")).isSymbolicLink() && settings(box, "shared.json").mcpServers);
  fs.symlinkSync(box.env.HOME, box.path(".cursor"));
  await box.refused("setup cursor", "outside-workspace", /\.cursor/);
  assert.deepEqual(fs.readdirSync(box.env.HOME), []);
});

sandboxTest("setup: it updates a page that an older version wrote", async (box) => {
  const page = ".claude/skills/goal-ledger/SKILL.md";
  await box.ok("setup claude");
  const current = box.read(page);
  box.write(page, "Older advice");
  box.edit(".claude/goal-local/receipt.json", digest(current), digest("Older advice"));
  await box.ok("setup claude");
  assert.equal(box.read(page), current);
  await box.ok("setup claude --remove");
  assert.deepEqual(box.snapshot(), {});
});

async function assertPrettierAccepts(box, files = /\.(json|md|yml)$/) {
  for (const [filepath, text] of Object.entries(box.snapshot())) {
    if (files.test(filepath)) {
      assert.equal(text, await prettier.format(text, { filepath }), filepath);
    }
  }
}

sandboxTest("setup: every file that it creates passes Prettier's default check", async (box) => {
  for (const path of [`${dirname(GOAL)}:${box.env.PATH}`, "/usr/bin:/bin"]) {
    box.env.PATH = path;
    for (const name of [...Object.keys(HOSTS), "github"]) await box.ok(`setup ${name}`);
    await assertPrettierAccepts(box);
    await box.sh("git clean -qfdx");
  }
});

sandboxTest(
  "setup: removing one host leaves the files that another shares through a symlink",
  async (box) => {
    withGoal(box);
    await box.sh("mkdir -p .agents/skills .claude .cursor; ln -s ../.agents/skills .claude/skills");
    await box.sh("echo '{}' > .mcp.json; ln -s ../.mcp.json .cursor/mcp.json");
    for (const name of ["claude", "codex", "cursor"]) await box.ok(`setup ${name}`);
    for (const name of ["codex", "cursor"]) await box.ok(`setup ${name} --remove`);
    assert.deepEqual((await box.ok("setup claude")).changes, []);

    await box.ok("setup codex");
    await box.ok("setup claude --remove");
    assert.deepEqual((await box.ok("setup codex")).changes, []);
    await box.ok("setup codex --remove");
    assert.deepEqual(
      [box.snapshot(), fs.readdirSync(box.path(".agents/skills"))],
      [{ ".mcp.json": "{}\n" }, []],
    );
  },
);

sandboxTest(
  "setup github: the workflow keeps its address and a person's edits, and can be removed",
  async (box) => {
    const file = ".github/workflows/goal.yml";
    assert.match((await box.ok("setup github")).next, /--from GIT_URL/);
    await box.refused("setup github --from https://me:secret@example.com/goal.git", "usage", /holds a login/);
    await box.ok("setup github --from git@example.com:tools/goal.git");
    box.write("goal.config.yaml", "setup: make deps\n");
    assert.doesNotMatch((await box.ok("setup github")).next, /--from/);
    const [, install, setup] = box.yaml(file).jobs.audit.steps;
    assert.deepEqual(
      [install.env.GOAL_PACKAGE, setup.run],
      ["git+ssh://git@example.com/tools/goal.git", "make deps"],
    );
    await box.ok("setup github --remove");
    assert.deepEqual(fs.readdirSync(box.root).sort(), [".git", "goal.config.yaml"]);

    await box.ok("setup github");
    box.edit(file, "ubuntu-24.04", "macos-15");
    assert.deepEqual((await box.ok("setup github")).changes, []);
  },
);

sandboxTest("setup: run again after goal has left the PATH, it repairs the hooks", async (box) => {
  withGoal(box);
  await box.ok("setup claude");
  assert.doesNotMatch(box.read(".claude/settings.json"), /PATH=/);
  box.env.PATH = "/usr/bin:/bin";
  await box.ok("setup claude");
  assert.match(box.read(".claude/settings.json"), /PATH=.* goal hook stop/);
  assert.deepEqual((await box.ok("setup claude")).changes, []);
});
