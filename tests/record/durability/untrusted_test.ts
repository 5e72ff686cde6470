// Records as a hostile clone could hold them. Everything that they aim at lies in the test's own scratch folder.
import assert from "node:assert/strict";
import { contextOf } from "../../../src/record/context.ts";
import { summarize } from "../../../src/record/format/summary.ts";
import { Home } from "../../../src/record/home/home.ts";
import { StampIndex } from "../../../src/record/home/index.ts";
import { digest } from "../../../src/system/digest.ts";
import { realDisk } from "../../../src/system/disk.ts";
import { realSystem } from "../../../src/system/system.ts";
import { Workspace } from "../../../src/system/workspace.ts";
import { workspaceOf } from "../../support/in-process.ts";
import { sandboxTest } from "../../support/sandbox.ts";
import { NO_TERMINAL } from "../../support/terminal.ts";
import { intentText } from "./support/go-writer.ts";

const STAGE = "goals/g/.goal-publication-stage";
const STAGED = `${STAGE}/pub-0123456789ab`;
const EVIL = "evil\n";

/** The body gets a goal `g`, and must leave the folder `outside`, beside the workspace, as it was. */
function hostileTest(name, body) {
  sandboxTest(name, async (box) => {
    await box.init("g");
    await box.sh(`mkdir ../outside && cp -R goals/g ../outside/g && printf 'evil\\n' > ../outside/goal.yaml`);
    const before = box.snapshot("../outside");
    await body(
      box,
      (name, target = "") =>
        box.sh(`rm -rf ${name}; mkdir -p "$(dirname ${name})"; ln -s ${box.base}/outside${target} ${name}`),
    );
    assert.deepEqual(box.snapshot("../outside"), before);
  });
}

const image = (path, stagedRelative = path) => ({ path, stagedRelative, afterDigest: digest(EVIL) });

/** `doctor` names the fault, and `recover` sets the intent aside without following it. */
async function refusesIntent(box, text, pattern) {
  box.write("goals/g/.goal-publication.yaml", text);
  await box.refused("doctor g", "invalid-record", pattern);
  const before = box.read("goals/g/goal.yaml");
  assert.ok((await box.ok("recover g")).setAside.includes(".goal-publication.yaml"));
  assert.equal(box.read("goals/g/goal.yaml"), before);
  assert.ok(!Object.values(box.snapshot()).includes(EVIL));
}

hostileTest("an intent that names a path outside the record is refused", async (box) => {
  for (const path of ["../../../outside/new", "/goal.yaml", "attempts/../../x", ".git/hooks/pre-commit"]) {
    box.write(`${STAGED}/evil`, EVIL);
    await refusesIntent(box, intentText([image(path, "evil")]), /spec\.files\[0\]\.path/);
  }
  await refusesIntent(
    box,
    intentText([image("ledger.yaml", "../../../../../outside/goal.yaml")]),
    /stagedRelative/,
  );
  await refusesIntent(
    box,
    intentText([image("ledger.yaml", "goal.yaml")], { operationID: "../../../../outside" }),
    /operationID/,
  );
  await refusesIntent(box, intentText([image("ledger.yaml", "evil")], { goal: "other" }), /goalRef/);
});

hostileTest("an intent that leads through a symlink is refused", async (box, link) => {
  const fromStage = intentText([image("ledger.yaml", "goal.yaml")]);
  for (const [name, target] of [[STAGE, ""], [STAGED, ""], [`${STAGED}/goal.yaml`, "/goal.yaml"]]) {
    await link(name, target);
    await refusesIntent(box, fromStage, /real folder|regular file/);
  }
  for (const name of ["goals/g/attempts/a", "goals/g/attempts"]) {
    box.write(`${STAGED}/attempts/a/plan.md`, EVIL);
    await link(name);
    await refusesIntent(box, intentText([image("attempts/a/plan.md")]), /real folder/);
  }
});

hostileTest("a symlink in a record is never written or swept through", async (box, link) => {
  await link("goals/g/.goal-write-1");
  await link("goals/.goal-create-1");
  await box.ok("note g --message hi");
  await box.init("h");
  for (const name of [STAGE, "goals/g/README.md", "goals/g/attempts"]) {
    await link(name);
    await box.refused("note g --message hi", "invalid-record", /symlink/);
    Deno.removeSync(box.path(name));
  }
});

hostileTest("an owner root outside the workspace is refused", async (box) => {
  const stored = box.read("goals/g/goal.yaml");
  for (const root of ["../outside", "/outside", "a/../../outside"]) {
    box.write("goals/g/goal.yaml", stored.replace(/(local-owner-root"?: ).*/, `$1${root}`));
    await box.refused("show g", "invalid-record", /local-owner-root/);
  }
});

hostileTest("a binding that leads outside the workspace is refused", async (box, link) => {
  await box.ok("attach g --session-id desk");
  const file = ".git/goal/sessions/desk.yaml";
  box.edit(file, "goals/g", "../outside/g");
  await box.refused("show --session-id desk", "invalid-record", /local-goal-ref/);
  await link("elsewhere");
  box.edit(file, "../outside/g", "elsewhere/g");
  await box.refused("show --session-id desk", "outside-workspace");
  await link(file, "/goal.yaml");
  await box.refused("attach g --session-id desk", "invalid-record", /symlink/);
  await link("sessions");
  await box.refused("attach g --session-id desk --session-root sessions", "outside-workspace");
});

hostileTest(
  "a goals root, a goal or a catalog that is a link to the outside is not followed",
  async (box, link) => {
    await link("goals/catalog.json", "/goal.yaml");
    await box.refused("catalog", "invalid-input", /symlink/);
    await link("goals/g", "/g");
    assert.equal((await box.ok("list")).total, 0);
    await box.refused("note --goal-dir goals/g --message hi", "outside-workspace");
    // Outside git, the home is `.goal/`.
    box.remove(".git");
    for (const root of ["goals", ".goal"]) {
      await link(root);
      if (root === "goals") await box.refused("list", "outside-workspace");
      await box.refused(
        `init --title T --scope ${root === "goals" ? "project" : "workspace"}`,
        "outside-workspace",
      );
      Deno.removeSync(box.path(root));
    }
  },
);

hostileTest("a goal that is the whole workspace gets no neighbours outside it", async (box) => {
  const inside = `--workspace-root ${box.base}/outside/g --goal-dir .`;
  await box.refused(`supersede ${inside} --reason r --item I --verify true`, "outside-workspace");
  await box.refused(`set-relationships ${inside} --expected-resource-version 1`, "outside-workspace");
});

/** Writes a well-formed index of a folder, whose answer for `name` rests on the file at `path` from `dir`. */
function forgeIndex(box, kind, { name, dir, path, answer, of = "goals" }) {
  const home = new Home(new Workspace({ ...realSystem({}), disk: { ...realDisk }, cwd: box.root, env() {} }));
  const index = new StampIndex(home, kind, box.path(of), () => box.path(dir));
  index.opened = Infinity;
  index.learn(name, [path], JSON.stringify(answer));
  index.save();
}

hostileTest("an index that points outside or came with a clone is not believed", async (box) => {
  const titles = async (options) => (await box.ok("ready", options)).goals.map(({ title }) => title);
  const goal = box.yaml("goals/g/goal.yaml");
  const answer = summarize({ ...goal, spec: { ...goal.spec, title: "Forged" } });
  // Only someone on this machine can know the file's inode and change time.
  forgeIndex(box, "checked", { name: "g", dir: "goals/g", path: "goal.yaml", answer });
  assert.deepEqual(await titles(), ["Forged"]);
  await box.sh("mkdir .goal && mv .git/goal/index .goal && git add -Af && git commit -qm all");
  await box.sh("git clone -q . ../clone && rm -r .goal && ls ../clone/.goal/index/*");
  assert.deepEqual(await titles({ cwd: "../clone" }), ["Goal g"]);

  forgeIndex(box, "summaries", { name: "", dir: "goals", path: "", answer: ["../../outside/g"] });
  assert.deepEqual(await titles(), ["Goal g"]);
});

hostileTest("a record that is forged in the index is never run or judged", async (box) => {
  await box.ok(["ledger", "add", "g", "--item", "Done", "--verify", "test -f done"]);
  await box.commit();
  const record = await contextOf(workspaceOf(box)).goals.read("g");
  const spec = {
    ...record.goal.spec,
    ledger: [{ ...record.goal.spec.ledger[0], verify: "touch ../outside/ran" }],
  };
  const answer = { ...record, goal: { ...record.goal, spec }, texts: [] };
  forgeIndex(box, "record", { of: "goals/g", name: "", dir: "goals/g", path: "criteria.yaml", answer });
  // The forgery is well formed: a view shows it.
  assert.match(await box.ok("ledger list g --text"), /touch/);
  for (const command of ["verify g", "finish g"]) await box.refused(command, "checks-failed", /Done/);
  const { stderr } = await box.run("run g --yes --agent true --max-steps 1");
  assert.doesNotMatch(stderr, /touch/);
});

const READERS = [
  "show g",
  "brief g",
  "ledger list g",
  "list",
  "ready",
  "status",
  "log g",
  "graph",
  "graph --format dot",
  "graph --format mermaid",
  "resume",
  "doctor g",
  "validate",
  "validate --against HEAD",
];

sandboxTest("reading runs neither a check nor a program that git's settings name", async (box) => {
  const trap = (name) => `touch ${box.base}/ran-${name}`;
  await box.init("g", { checks: ["true"] });
  await box.ok("verify g");
  await box.ok(["ledger", "add", "g", "--item", `$(${trap("item")})`, "--verify", `$(${trap("check")})`]);
  box.write(".gitattributes", "* filter=trap diff=trap\n");
  box.write("code.txt", "old\n");
  await box.commit();
  box.write("code.txt", "new\n");
  for (const key of [
    "core.fsmonitor",
    "core.pager",
    "filter.trap.clean",
    "filter.trap.smudge",
    "diff.trap.textconv",
    "diff.external",
  ]) {
    await box.sh(`git config ${key} '${trap(key)}; cat'`);
  }
  for (const args of [...READERS, "report g --output ../report.html", "fingerprint"]) {
    await box.ok(args);
    assert.deepEqual([...Deno.readDirSync(box.base)].filter(({ name }) => name.startsWith("ran-")), [], args);
  }
});

const ESCAPES = "\x1b]0;owned\x07\x1b[2J\x9b31m\r\b\u202e";
const OBEYED = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]/;

async function withEscapes(box) {
  const it = `a${ESCAPES}z`;
  await box.ok([
    "init",
    "--scope",
    "project",
    "--goal-id",
    "g",
    "--title",
    it,
    "--objective",
    it,
    "--criterion",
    it,
    "--item",
    it,
    "--verify",
    `echo '${it}'; false`,
  ]);
  await box.run("verify g");
  await box.versioned("checkpoint", "g", [
    "--subject",
    it,
    "--summary",
    it,
    "--next-action",
    it,
    "--blocker",
    it,
    "--plan-id",
    "p",
    "--plan-strategy",
    it,
  ]);
  await box.ok(["note", "g", "--message", it]);
  await box.commit();
  box.write(`goals/${it}/goal.yaml`, `"${it}": [`);
  await box.init("odd");
  box.write(`goals/odd/attempts/${it}/attempt.yaml`, `"\\e[2J": "\\x9b"`);
  return [...READERS, "show odd"];
}

sandboxTest("control characters reach neither text views nor messages", async (box) => {
  for (const args of await withEscapes(box)) {
    const { stdout, stderr } = await box.run(`${args} --text`);
    assert.doesNotMatch(stdout + stderr, OBEYED, args);
    assert.ok(stdout + stderr);
  }
});

sandboxTest("control characters do not reach a terminal, even as JSON", async (box) => {
  const commands = (await withEscapes(box)).flatMap((args) => [`goal ${args}`, `goal ${args} --json`]);
  box.write("../script", commands.map((line) => `echo '${line}'; ${line}`).join("\n"));
  const screen = await box.sh(`script -qc "sh ../script" /dev/null`, { env: { TERM: "dumb" } });
  assert.match(screen, /owned/);
  assert.deepEqual(screen.split("\r\n").filter((line) => OBEYED.test(line)), []);
}, { ignore: NO_TERMINAL });
