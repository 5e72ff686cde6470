// Writes workspace.jsonl with the first release (commit ebd4233), given the `dist` folder of a build of it:
//   deno run -A tests/record/released/write-fixture.ts DIST
import assert from "node:assert/strict";
import fs from "node:fs";
import { resolve } from "node:path";
import { Sandbox } from "../../support/sandbox.ts";
import { FIXTURE } from "./fixture.ts";

const dist = resolve(Deno.args[0]);
const box = new Sandbox();
const sh = (script) => box.sh(script, { env: { PATH: `${dist}:${box.env.PATH}` } });
const ask = async (command) => JSON.parse(await sh(`goal ${command}`));

// Dies once a write has been announced, and before its goal.yaml is in place.
box.write(
  "../dying-goal.js",
  `const { renameSync } = Deno;
  Deno.renameSync = (from, to) => to.endsWith("/goal.yaml") ? Deno.kill(Deno.pid, "SIGKILL") : renameSync(from, to);
  await import("${dist}/lib/cli.js");`,
);
box.write("tests/has.sh", `test -f "src/$1"\n`);
box.write("src/main", "");
await sh("git init -q -b main");

for (const scope of ["project", "workspace"]) {
  await sh(`
    init() { id=${scope}-$1; shift; goal init --scope ${scope} --goal-id $id --title "The goal $id" "$@"; }
    item() { init "$@" --item "It is built" --verify "sh tests/has.sh ${scope}-$1"; }

    item achieved --protect tests
    goal verify $id || true
    touch src/$id
    goal finish $id

    item stalled
    goal run $id --yes --max-steps 1 --agent "goal note --message 'Tried once'" || true

    item superseded --item "It has a typo" --verify "sh tests/hsa.sh"
    goal supersede $id --reason "A check had a typo" --drop $(goal ledger list $id | grep '"id"' | head -1 | cut -d'"' -f4)

    item pending
    goal verify $id || true
    "${Deno.execPath()}" run -A ../dying-goal.js note $id --message "Cut short" || true

    item open --protect tests --objective "Build it, *well*"
    goal verify $id || true
    echo "A log" > ../log.txt
    goal note $id --message "Café, first try" --next-action "Try again"
    goal checkpoint $id --expected-resource-version 3 --evidence ../log.txt
    goal attach $id --session-id ${scope}-desk

    item proven
    goal verify $id || true
    touch src/$id`);
}
await sh("goal verify project-proven; goal verify workspace-proven");

const files = {
  ...box.snapshot(),
  ...Object.fromEntries(
    Object.entries(box.snapshot("../home/.local")).map(([name, text]) => [`~/.local/${name}`, text]),
  ),
};
const ids = Object.keys(files).flatMap((name) =>
  /^(?:\.goal\/)?goals\/([\w-]+)\/goal.yaml$/.exec(name)?.[1] ?? []
);
const entries = Object.entries(files).filter(([name]) => !/^\.goal\/(index|cache)/.test(name))
  .map(([path, text]) => ({ path, text }));
await sh("goal recover project-pending; goal recover workspace-pending");
for (const command of ["fingerprint", ...ids.flatMap((id) => [`show ${id}`, `ledger list ${id}`])]) {
  entries.push({ command, output: await ask(command) });
}
const text = entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
assert.ok(!text.includes(box.base));
fs.writeFileSync(FIXTURE, text);
fs.rmSync(box.base, { recursive: true });
