// Every command that writes, in each form that writes different files.
import assert from "node:assert/strict";
import { Trial } from "./crash-points.ts";
import { must } from "./in-process.ts";

const MIB = 1024 * 1024;
const lines = (line, bytes) => `${line}\n`.repeat(bytes / (line.length + 1));

const INPUTS = {
  "plan.md": "Try the short way.\n",
  "plan.yaml": "goals: [{id: g, title: G}, {id: h, title: H, dependsOn: [g]}]",
  "result.md": "It held.\n",
  "log.md": "All green.\n",
  "large-result.md": lines("The first result", 1.5 * MIB),
  "larger-result.md": lines("The second result", 2 * MIB),
  "large-log.md": lines("a line of the log", 5 * MIB),
  "review.yaml":
    "{decision: accept, criteria: [{criterionID: criterion-001, criterionRevision: 1, verdict: pass, evidenceRefs: [result.md]}]}",
  "criteria.yaml": "items: [{criterionID: fast, statement: It is fast, evidenceMethod: Time it}]",
};

const PLAIN = "init --scope project --goal-id g --title G --criterion Works";
const LEDGER = "init --scope project --goal-id g --title G --item Passes --verify true";
const NOTE = "note g --message first";
const PRIVATE = "init --goal-id g --title G --item Passes --verify true";
const inSandbox = (args) => ({ args, sandboxed: true });
const at = (version) => `checkpoint g --expected-resource-version ${version}`;

/** Fills an attempt with 256 evidence files. */
function fillAttempt(_box, inputs) {
  return [0, 1, 2, 3].map((batch) => {
    const names = Array.from({ length: 64 }, (_, index) => `${inputs}/e${batch}-${index}.md`);
    for (const name of names) Deno.writeTextFileSync(name, "seen\n");
    return `${at(batch + 1)} --evidence ${names.join(",")}`;
  });
}

function legacyNotes(box) {
  box.write("notes/g/README.md", "# G\n\n## Acceptance criteria\n\n- Works\n");
  box.write("notes/g/log.md", "Tried twice.\n");
  return [];
}

const shell = (script) => async (box) => void await box.sh(script);
const COMMITTED = [LEDGER, NOTE, shell("git add -A; git commit -qm one"), "note g --message second"];
const mending = (args, setup, ...precious) => ({ args, setup, precious, mends: true, harmlessTwice: true });

/** `@name` is an input file. `setup` lists commands, or functions that may give more. */
export const SCENARIOS = {
  "init": { args: "init --goal-id g --title G" },
  "init, outside git": { args: "init --goal-id g --title G", repository: false },
  "init, project goal with a ledger": { args: LEDGER },
  "checkpoint, state": { setup: [PLAIN], args: `${at(1)} --execution waiting` },
  "checkpoint, plan": { setup: [PLAIN], args: `${at(1)} --plan-only --plan-id p --plan-strategy Short` },
  "checkpoint, criteria": {
    setup: [PLAIN, `${at(1)} --execution paused`],
    args: `${at(2)} --criteria-file @criteria.yaml`,
    recover: true,
  },
  "checkpoint, new attempt": {
    setup: [PLAIN],
    args: `${at(1)} --plan-file @plan.md --evidence @log.md`,
    recover: true,
  },
  "checkpoint, after git dropped empty folders": {
    setup: [PLAIN, `${at(1)} --attempt-id a`, (box) => box.remove("goals/g/attempts/a/evidence")],
    args: `${at(2)} --result-file @result.md --evidence @log.md`,
    recover: true,
  },
  "checkpoint, open, close and achieve": {
    setup: [PLAIN, (box) => box.remove("goals/g/attempts")],
    args: `${at(1)} --result-file @result.md --close-attempt --review-file @review.yaml --outcome achieved`,
  },
  "checkpoint, 7 MiB of artifacts": {
    setup: [PLAIN, `${at(1)} --result-file @large-result.md`],
    args: `${at(2)} --result-file @larger-result.md --evidence @large-log.md`,
    heavy: true,
  },
  "note": { setup: [PLAIN, NOTE], args: "note g --message second", recover: true },
  "note, rolling over": { setup: [PLAIN, fillAttempt], args: NOTE, heavy: true },
  "pause": { setup: [PLAIN], args: "pause g --reason Lunch" },
  "unpause": { setup: [PLAIN, "pause g --reason Lunch"], args: "unpause g" },
  "abandon": { setup: [PLAIN, NOTE], args: "abandon g --reason Moot" },
  "ledger add": { setup: [LEDGER], args: "ledger add g --item More --verify false", harmlessTwice: true },
  "ledger add, first item": {
    setup: ["init --goal-id g --title G", NOTE],
    args: "ledger add g --item Passes --verify true",
    harmlessTwice: true,
  },
  "verify": { setup: [LEDGER], args: "verify g", observes: true },
  "finish": { setup: [LEDGER, NOTE], args: "finish g --already-met" },
  "start": { setup: [LEDGER], args: "start g --as ann", observes: true, harmlessTwice: true },
  "unclaim": { setup: [LEDGER, "start g --as ann"], args: "unclaim g" },
  "edit": { setup: [PLAIN], args: "edit g --priority 1 --label ui" },
  "approve": {
    setup: [
      LEDGER,
      "finish g --already-met",
      shell("git config user.name Ann; git config user.email ann@example.com"),
    ],
    args: "approve g",
  },
  "reopen": {
    setup: [LEDGER, "finish g --already-met"],
    args: "reopen g --reason Broke",
    harmlessTwice: true,
    severalCommits: true,
  },
  "import": mending("import @plan.yaml --scope project", []),
  "supersede": {
    setup: [LEDGER],
    args: "supersede g --reason Typo --item Other --verify :",
    severalCommits: true,
    // A successor that is made at the second try also takes over the old goal's last note.
    resumes: async (box) => assert.equal((await must(box, "ledger list g-v2")).total, 2),
  },
  "set-relationships": {
    setup: [PLAIN, "init --goal-id other --title Other"],
    args: "set-relationships g --expected-resource-version 1 --depends-on other",
  },
  "promote": {
    setup: ["init --goal-id g --title G", "pause g --reason Ready"],
    args: "promote g --expected-resource-version 2",
    harmlessTwice: true,
  },
  "migrate": { setup: [legacyNotes], args: "migrate --source-goal-dir notes/g", harmlessTwice: true },
  "attach": { setup: [PLAIN], args: "attach g --session-id desk", harmlessTwice: true },
  "attach, again": {
    setup: [PLAIN, "attach g --session-id desk", NOTE],
    args: "attach g --session-id desk",
    harmlessTwice: true,
  },
  "render": {
    setup: [PLAIN, (box) => box.write("goals/g/README.md", "stale\n")],
    args: "render g",
    harmlessTwice: true,
  },
  "catalog": { setup: [PLAIN, "catalog", NOTE], args: "catalog", harmlessTwice: true },
  "catalog, to a new folder": {
    setup: [PLAIN],
    args: "catalog --output out/deep/catalog.json",
    harmlessTwice: true,
  },
  // A goal that cannot be read just now is named as such on the page.
  "report": mending("report g --output out/g.html", [LEDGER, shell("echo out > .gitignore")]),
  "note, on a workspace goal": { setup: [PRIVATE], args: NOTE, recover: true },
  "note, with no safety copy": { setup: [PLAIN, NOTE, (box) => box.remove(".git/goal")], args: NOTE },
  "init, in a sandbox": inSandbox(PRIVATE),
  "note, in a sandbox, on a goal in the home": { setup: [PRIVATE], ...inSandbox(NOTE) },
  "folding a goal, its round and a session": mending(
    "list",
    [PRIVATE, NOTE, "verify g", "attach g --session-id desk"].map(inSandbox),
    "first",
    "durationMs",
  ),
  "folding a goal that has changed on both sides": mending(
    "list",
    [
      PRIVATE,
      inSandbox(NOTE),
      shell("mv .goal ../waiting"),
      "note g --message second",
      shell("mv ../waiting .goal"),
    ],
    "first",
    "second",
  ),
  "recover, after a tree-wide rename": mending(
    "recover g",
    [LEDGER, NOTE, shell("grep -rl first goals | xargs perl -pi -e s/first/renamed/")],
    "first",
    "renamed",
  ),
  "recover, after git checkout": mending(
    "recover g",
    [...COMMITTED, shell("git checkout -q .")],
    "first",
    "second",
  ),
  "recover, after git clean": mending(
    "recover g",
    [...COMMITTED, shell("git clean -fdq")],
    "first",
    "second",
  ),
  "recover, of a goal that is gone": mending("recover g", [LEDGER, NOTE, shell("git clean -fdq")], "first"),
  "run": {
    setup: ["init --goal-id g --title G"],
    args: [
      "run",
      "g",
      "--yes",
      "--agent",
      "touch done",
      "--planner",
      `echo '[{"item": "Done", "verify": "test -f done"}]'`,
    ],
    severalCommits: true,
    harmlessTwice: true,
    heavy: true,
    resumes: async (box) => assert.equal((await must(box, "show g")).goal.status.outcome, "achieved"),
  },
};

/** Sets a scenario up in `box`, and gives its trial to `use`. */
export async function withTrial(box, { setup = [], args, repository = true, ...options }, use) {
  const inputs = Deno.makeTempDirSync({ prefix: "goal-inputs-" });
  const fill = (line) =>
    typeof line !== "string" ? line : line.replace(/@(\S+)/g, (_, name) => {
      Deno.writeTextFileSync(`${inputs}/${name}`, INPUTS[name]);
      return `${inputs}/${name}`;
    });
  try {
    if (repository) await box.sh("git init -q -b main --template=");
    for (const step of setup) {
      for (const line of typeof step === "function" ? await step(box, inputs) ?? [] : [step]) {
        await must(box, fill(line.args ?? line), { sandboxed: line.sandboxed });
      }
    }
    return await use(await Trial.of(box, { args: fill(args), ...options }));
  } finally {
    Deno.removeSync(inputs, { recursive: true });
  }
}
