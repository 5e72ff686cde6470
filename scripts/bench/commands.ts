// Every command and hook, through the command line.
import { COMMANDS } from "../../src/cli/commands/table.ts";
import { shellWord } from "../../src/system/text.ts";
import { HISTORY_ROWS } from "./history.ts";
import { type Call, measure, printHeader, printRow } from "./measure.ts";
import { VERSION, type Workbench } from "./workbench.ts";

interface Row {
  args: string;
  note?: string;
  stdin?: string;
  /** Whether it needs one. The time then includes that of `script`. */
  terminal?: boolean;
  prepare?(bench: Workbench): unknown;
}

const EVENT = JSON.stringify({ session_id: "desk" });
const AT = "--expected-resource-version";
const verified = (bench: Workbench) => (bench.write("done", ""), bench.goal("verify main"));
const started = (bench: Workbench) => bench.goal("start main");
const edited = async (bench: Workbench) => (await started(bench), bench.write("done", "Done\n"));
const achieved = async (bench: Workbench) => (await worked(bench), bench.goal("finish main"));
const paused = (bench: Workbench) => bench.goal("pause main --reason x");
const attached = (bench: Workbench) => bench.goal("attach main --session-id desk");
const withoutIndex = (bench: Workbench) => bench.remove(".git/goal/index");

/** The checks have been seen to fail, and would now pass. */
async function worked(bench: Workbench): Promise<void> {
  await bench.goal("verify main").catch(() => {});
  bench.write("done", "");
}

const reference = (id: string) => ({ kind: "artifact", id });
const PROPOSAL = JSON.stringify({
  apiVersion: "agents.alwaldend.com/v1alpha1",
  kind: "LearningProposal",
  ...Object.fromEntries(
    ["id", "owner", "defectSignature", "fallback", "retirementRule"].map((key) => [key, "text"]),
  ),
  ...Object.fromEntries(["reproducer", "regressionRef", "contractRef"].map((key) => [key, reference("a")])),
  validationRefs: [reference("a")],
  frictionRefs: [reference("a"), reference("b")],
});

const ROWS: Row[] = [
  { args: "init --title T --item I --verify true" },
  { args: "ledger add main --item I --verify true" },
  { args: "ledger list main", note: "with proofs", prepare: verified },
  { args: "verify main", prepare: (bench) => bench.write("done", "") },
  { args: "verify --all", note: "of all achieved goals", prepare: achieved },
  { args: "finish main", prepare: worked },
  {
    args: "finish main",
    note: "with a replay",
    prepare: edited,
  },
  {
    args: "approve met",
    terminal: true,
    stdin: "y\n",
    prepare: async (bench) => {
      await bench.goal("init --goal-id met --title T --item I --verify true");
      await bench.goal("finish met --already-met");
    },
  },
  { args: "review", note: "of the backlog", prepare: achieved },
  { args: "review main", prepare: edited },
  { args: "review main --probe", note: "with a probe", prepare: edited },
  { args: "reply main --message M" },
  { args: "restore main", prepare: async (bench) => (await started(bench), bench.write("conftest.py", "")) },
  { args: "log main", prepare: verified },
  { args: "start" },
  { args: "unclaim main", prepare: started },
  { args: "edit main --priority 1 --label L" },
  { args: "reopen main --reason R", prepare: achieved },
  {
    args: "import plan.yaml",
    note: "of one goal",
    prepare: (bench) => bench.write("plan.yaml", "goals: [{title: T}]"),
  },
  { args: "status" },
  { args: "fingerprint" },
  { args: "brief main" },
  { args: "brief main", note: "with proofs", prepare: verified },
  { args: "show main" },
  { args: "show task-000004", note: "of a goal with one attempt" },
  { args: "show main --text", note: "as text" },
  { args: "note main --message M" },
  { args: "pause main --reason R" },
  { args: "unpause main", prepare: paused },
  { args: "attach main --session-id desk" },
  { args: "supersede main --reason R" },
  { args: "abandon main --reason R" },
  { args: `checkpoint main ${AT} ${VERSION} --subject S --summary S --next-action N` },
  { args: `checkpoint main ${AT} ${VERSION} --evidence src/m0/f0.txt`, note: "with evidence" },
  { args: `set-relationships main ${AT} ${VERSION} --depends-on task-000002` },
  { args: "list" },
  { args: "list --text", note: "as text" },
  { args: "list", note: "with no index", prepare: withoutIndex },
  { args: "ready" },
  { args: "graph" },
  { args: "resume" },
  { args: "catalog" },
  { args: "report main --output report.html" },
  {
    args: `plan main --replan --agent echo+'[{"item":"I","verify":"true"}]'`,
  },
  { args: "run main --yes --agent touch+done" },
  { args: "validate" },
  { args: "doctor main" },
  {
    args: "recover main",
    note: "of a lost file",
    prepare: (bench) => bench.remove("goals/main/ledger.yaml"),
  },
  { args: "render main" },
  { args: `promote main ${AT} ${VERSION + 1} --destination-goals-root kept`, prepare: paused },
  {
    args: "migrate --source-goal-dir old/notes",
    prepare: (bench) => bench.write("old/notes/README.md", "# T\n\n## Definition of done\n\n- D\n"),
  },
  { args: "learning-proposal --input -", stdin: PROPOSAL },
  { args: "schema Goal" },
  { args: "completion bash" },
  { args: "setup claude --dry-run" },
  { args: "mcp", note: "started and closed" },
  { args: "hook session-start", stdin: EVENT },
  { args: "hook session-start", note: "attached", stdin: EVENT, prepare: attached },
  { args: "hook stop", stdin: EVENT },
  { args: "hook stop", note: "attached", stdin: EVENT, prepare: attached },
];

const nameOf = ({ args }: Row): string =>
  [...COMMANDS.keys()].find((name) => `${args} `.startsWith(`${name} `))!;

function onTerminal(call: Call): Call {
  // A person's shell, with none of the variables that an agent's host sets.
  const shell = ["env", "-i", ...["PATH", "HOME"].map((name) => `${name}=${Deno.env.get(name)}`)];
  return { ...call, argv: [...shell, "script", "-qec", call.argv.map(shellWord).join(" "), "/dev/null"] };
}

export async function benchCommands(benches: readonly Workbench[], empty: Call, only: RegExp): Promise<void> {
  const rows = [...ROWS, ...HISTORY_ROWS.map((args) => ({ args }))];
  const missing = [...COMMANDS.keys()].filter((name) => !rows.some((row) => nameOf(row) === name));
  if (missing.length > 0) throw new Error(`No benchmark for: ${missing.join(", ")}`);
  printHeader("Commands", "Command", "Small: ms", "starts", "MB", "Large: ms", "starts", "MB");
  for (const row of ROWS.filter((row) => only.test(nameOf(row)))) {
    const cells = [];
    for (const bench of benches) {
      const call = bench.call(row.args, row.stdin);
      const { ms, ratio, megabytes } = await measure(
        row.terminal ? onTerminal(call) : call,
        empty,
        () => (bench.reset(), row.prepare?.(bench)),
      );
      cells.push(ms, ratio, megabytes);
      bench.reset();
    }
    printRow(`\`${nameOf(row)}\`${row.note ? `, ${row.note}` : ""}`, ...cells);
  }
}
