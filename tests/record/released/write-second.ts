// Writes second.jsonl with the second release (commit 156819e), given the `dist` folder of a build of it:
//   deno run -A tests/record/released/write-second.ts DIST
import fs from "node:fs";
import { join, resolve } from "node:path";
import { Sandbox } from "../../support/sandbox.ts";
import { SECOND } from "./fixture.ts";

const box = new Sandbox();
const sh = (script) => box.sh(script, { env: { PATH: `${resolve(Deno.args[0])}:${box.env.PATH}` } });

box.write("tests/has.sh", `test -f "src/$1"\n`);
box.write("tests/fee.sh", "grep -qx 5 src/fee\n");
box.write("src/fee", "5\n");
await sh(`git init -q -b main --template=; save() { git add -A; git commit -qm "$1"; }; save start
  init() { id=$1; shift; goal init --goal-id $id --title "The goal $id" --item "It holds" "$@"; }
  has() { init "$@" --verify "sh tests/has.sh $1"; }

  init changed --scope project --verify "sh tests/fee.sh"
  echo 6 > src/fee; echo "grep -qx 6 src/fee" > tests/fee.sh; goal finish changed --despite "The fee rose"; save changed
  init flaky --verify "test -f ../luck"; goal verify flaky || true; touch ../luck; goal finish flaky
  has parked --scope project; save parked
  goal run --all --jobs 2 --yes --max-steps 1 --agent "echo half > src/half" || true

  echo "grep -qx 7 src/fee" > tests/fee.sh
  init open --verify "sh tests/fee.sh"; goal start open --as desk; goal verify open || true; goal note open --message "Café"`);

const entries = [];
for (const id of ["changed", "flaky", "parked", "open"]) {
  entries.push({ command: `show ${id}`, output: JSON.parse(await sh(`goal show ${id}`)) });
}
await sh("git gc -q");
for (const path of fs.readdirSync(box.base, { recursive: true })) {
  if (!fs.lstatSync(join(box.base, path)).isFile() || /\/(?:index|\.?cache|logs)(?:\/|$)/.test(path)) {
    continue;
  }
  entries.push({ path, bytes: fs.readFileSync(join(box.base, path), "latin1") });
}
fs.writeFileSync(
  SECOND,
  entries.map((entry) => `${JSON.stringify(entry).replaceAll(box.base, "$BASE")}\n`).join(""),
);
fs.rmSync(box.base, { recursive: true });
