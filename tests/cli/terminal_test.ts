import assert from "node:assert/strict";
import stringWidth from "string-width";
import stripAnsi from "strip-ansi";
import { parseArguments } from "../../src/cli/command-line.ts";
import { checkInput } from "../../src/cli/commands/command.ts";
import { COMMANDS, loadCommand } from "../../src/cli/commands/table.ts";
import { hasProgram, sandboxTest } from "../support/sandbox.ts";
import { NO_TERMINAL, onTerminal } from "../support/terminal.ts";

const CJK = "表計算ソフトが書き出すファイルを、速度を落とさずに正しく読み込めるようにする😀";

sandboxTest("every view fits 80 columns, with long titles and wide characters", async (box) => {
  const long =
    "Make the importer accept every file that a spreadsheet might write, and say clearly what is wrong otherwise";
  await box.ok([
    "init",
    "--title",
    CJK,
    "--goal-id",
    "wide",
    "--objective",
    CJK.repeat(3),
    "--item",
    CJK.repeat(2),
    "--verify",
    `echo ${CJK}${CJK}; false`,
  ]);
  const { goalID } = await box.ok(["init", "--title", long, "--criterion", long]);
  await box.versioned("set-relationships", goalID, "--depends-on wide,ghost");
  await box.ok(["note", "wide", "--message", long, "--next-action", CJK.repeat(2)]);
  for (const args of [
    "verify wide",
    "show wide",
    `show ${goalID}`,
    "ledger list wide",
    "list",
    "ready",
    "graph",
    "resume",
    "doctor wide",
    "--help",
  ]) {
    const { stdout } = await box.run(`${args} --text`, { env: { COLUMNS: "80" } });
    assert.ok(stdout.length > 20, args);
    for (const line of stdout.split("\n")) assert.ok(stringWidth(line) <= 80, `goal ${args}:\n${line}`);
  }
  assert.match(await box.ok("graph --format text"), /unknown.*\n├─ ghost  missing\n└─ wide  ready  表計算/);
});

sandboxTest(
  "a terminal gets colour and live progress, unless NO_COLOR or --json say otherwise",
  async (box) => {
    await box.init("g", { checks: ["sleep 0.5"] });
    const { screen } = await onTerminal(box, ["verify"]);
    assert.match(stripAnsi(screen), /0s Check 1\/1: `sleep 0.5` passes[^]*█{20}  1 of 1 passed/);
    assert.ok(screen.includes("\x1b[32m✓"));
    assert.match(
      (await onTerminal(box, ["list"], { env: { NO_COLOR: "1" } })).screen,
      /^GOAL  STATE  PASSED  TITLE\ng     ready  1\/1     Goal g\n$/,
    );
    assert.equal(JSON.parse((await onTerminal(box, ["list", "--json"])).screen).total, 1);
  },
  { ignore: NO_TERMINAL },
);

sandboxTest(
  "a terminal gets errors broken between words, and long IDs cut to a prefix that works",
  async (box) => {
    for (const first of ["Make", "Have"]) {
      await box.ok([
        "init",
        "--title",
        `${first} the importer accept every file that a spreadsheet might write`,
      ]);
    }
    const env = { NO_COLOR: "1" };
    assert.match(
      (await onTerminal(box, ["show"], { env })).screen,
      /open:\n  have-[^]*\n  `goal show have-\S+`\n/,
    );
    const [, prefix] = /^(make\S+)…  ready  -       Make the/m.exec(
      (await onTerminal(box, ["list"], { env })).screen,
    );
    await box.ok(`show ${prefix}`);
  },
  { ignore: NO_TERMINAL },
);

sandboxTest("a closed pipe ends quietly", async (box) => {
  await box.init("g");
  assert.equal(await box.sh("{ { sleep 0.2; goal show 2>&3; echo $? >&3; } | true; } 3>&1"), "0\n");
});

sandboxTest("every command has help, and examples that it accepts", async (box) => {
  const overview = await box.ok("--help --all");
  assert.ok((await box.ok("--help")).trimEnd().split("\n").length <= 24);
  for (const name of COMMANDS.keys()) {
    const command = await loadCommand(name);
    assert.ok(overview.includes(`\n  ${name} `) && command.examples.length > 0, name);
    for (const example of command.examples) {
      const args = (await box.sh(`for word in ${example.replace(/ [>|<] .*/, "")}; do echo "$word"; done`))
        .split("\n").slice(0, -1);
      const { workspaceRoot: _root, json: _json, ...given } = parseArguments(name, command, args);
      checkInput(command, given, { hint: "", spell: (key) => `${name} ${key}` });
    }
  }
  assert.match(await box.ok("help ledger add"), /Examples\n  goal ledger add --item/);
});

const ASK = {
  bash: (line) =>
    `source <(goal completion bash); COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _goal; echo "\${COMPREPLY[@]}"`,
  // Outside a line editor, the completion system's own commands are stood in for.
  zsh: (line) =>
    `compdef() {}; compadd() { echo \${(P)2} }; source <(goal completion zsh); words=(${line}); CURRENT=$#words; _goal`,
  fish: (line) => `goal completion fish | source; echo (complete -C '${line}')`,
};

for (const [shell, ask] of Object.entries(ASK)) {
  sandboxTest(`${shell} completes commands, flags, choices and goal IDs`, async (box) => {
    for (const id of ["fix-a", "fix-b", "ship"]) await box.init(id);
    const expected = {
      "goal fin": "fingerprint finish",
      "goal ledger l": "list",
      "goal pause --u": "--until",
      "goal pause --as b": "blocked",
      "goal ledger list fi": "fix-a fix-b",
    };
    for (const [line, words] of Object.entries(expected)) {
      const answer = await box.sh(`${shell} -c "$SCRIPT"`, { env: { SCRIPT: ask(line) } });
      assert.equal(answer.trim().split(" ").sort().join(" "), words);
    }
  }, { ignore: !hasProgram(shell) });
}
