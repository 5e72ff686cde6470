// Every command and hook, through the command line.
import { COMMANDS } from "../../src/commands/table.ts";
import { type Call, measure, printHeader, printRow } from "./measure.ts";
import { VERSION, type Workbench } from "./workbench.ts";

interface Row {
  args: string;
  note?: string;
  stdin?: string;
  prepare?(bench: Workbench): unknown;
}

const EVENT = JSON.stringify({ session_id: "desk" });
const AT = "--expected-resource-version";
const verified = (bench: Workbench) => bench.goal("verify main");
const paused = (bench: Workbench) => bench.goal("pause main --reason x");
const attached = (bench: Workbench) => bench.goal("attach main --session-id desk");
const withoutIndex = (bench: Workbench) => bench.remove(".git/goal/index");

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
  { args: "verify main" },
  { args: "finish main" },
  { args: "fingerprint" },
  { args: "brief main" },
  { args: "brief main", note: "with proofs", prepare: verified },
  { args: "show main" },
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
  { args: "run main --yes --agent true" },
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

export async function benchCommands(benches: readonly Workbench[], empty: Call, only: RegExp): Promise<void> {
  const missing = [...COMMANDS.keys()].filter((name) => !ROWS.some((row) => nameOf(row) === name));
  if (missing.length > 0) throw new Error(`No benchmark for: ${missing.join(", ")}`);
  printHeader("Commands", "Command", "Small: ms", "starts", "MB", "Large: ms", "starts", "MB");
  for (const row of ROWS.filter((row) => only.test(nameOf(row)))) {
    const cells = [];
    for (const bench of benches) {
      const { ms, ratio, megabytes } = await measure(
        bench.call(row.args, row.stdin),
        empty,
        () => (bench.reset(), row.prepare?.(bench)),
      );
      cells.push(ms, ratio, megabytes);
      bench.reset();
    }
    printRow(`\`${nameOf(row)}\`${row.note ? `, ${row.note}` : ""}`, ...cells);
  }
}
