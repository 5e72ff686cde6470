// The verdict on a branch, as Markdown for its pull request.
import type {
  Audit,
  AuditedGoal,
  AuditFinding,
  CheckOutcome,
  NamedTest,
  TestAccount,
} from "../../../gen/types.ts";
import { amountsTo, CLASSES, countOf, testLabel } from "../../record/format/account.ts";
import { testWords } from "../../record/format/round.ts";
import { code } from "../../system/formats/markdown.ts";
import { fenced, listSome, plural, printable } from "../../system/text.ts";
import { probeLists, probeWords } from "./probe.ts";
import { plain, UNSEEN } from "./review.ts";

/** GitHub drops a summary of over 1 MiB whole, and nobody reads that far. */
const MOST = { findings: 100, goals: 25, rows: 25 };

const paths = (names: readonly string[]): string => listSome(names.map((name) => code(name, 120)));

function some<T>(entries: readonly T[], most: number, lines: (entry: T) => string[]): string[] {
  const rest = entries.length > most
    ? ["", `And ${entries.length - most} more, which \`--json\` gives.`]
    : [];
  return [...entries.slice(0, most).flatMap(lines), ...rest];
}

function findingLines({ goalID, kind, detail, blocking, caveat, remedy }: AuditFinding): string[] {
  const [first, ...rest] = detail.split("\n");
  const label = caveat ? `${caveat} caveat ${kind}` : kind;
  const quoted = rest.length > 0 ? fenced(printable(rest.join("\n")), "text").trimEnd().split("\n") : [];
  return [
    `- ${blocking ? `**Fails: ${label}**` : `**${label}**`}${goalID ? ` in ${code(goalID, 64)}` : ""}: ${
      plain(first, 1000)
    }${remedy ? `. To accept it: ${code(remedy, 300)}` : ""}`,
    ...quoted.map((line) => `  ${line}`),
  ];
}

function outcomeWords(outcome: CheckOutcome | undefined): string {
  return !outcome
    ? "not run"
    : outcome.tests
    ? `${outcome.result}: ${testWords(outcome.tests)}`
    : outcome.result;
}

function itemRow({ item, verify, role, without, with: after }: AuditedGoal["items"][number]): string[] {
  const before = role === "guard"
    ? `${without ? `${outcomeWords(without)}, so ` : ""}only a guard`
    : outcomeWords(without);
  return [
    `| ${plain(item, 200)} | ${code(verify, 300).replaceAll("|", "\\|")} | ${before} | ${
      outcomeWords(after)
    } |`,
  ];
}

function goalLines(
  { goalID, title, objective, type, proof, criteria, items, testFiles = {} }: AuditedGoal,
): string[] {
  const touched = Object.entries(testFiles).filter(([, names]) => names?.length).map(([how, names]) =>
    `${how} ${paths(names)}`
  );
  const table = ["| Promised | Command | Without the work | With it |", "| --- | --- | --- | --- |"];
  return [
    [`### ${plain(title, 200)} (${code(goalID, 64)})`],
    proof ? [`Type: ${type}. Its proof: ${proof}.`] : [],
    objective ? [plain(objective, 500)] : [],
    some(criteria, MOST.rows, (statement) => [`- ${plain(statement, 200)}`]),
    items.length > 0 ? [...table, ...some(items, MOST.rows, itemRow)] : [],
    touched.length > 0 ? [`Tests: ${touched.join("; ")}.`] : [],
  ].flatMap((block) => block.length > 0 ? ["", ...block] : []);
}

function accountLines(account: TestAccount): string[] {
  const names = (tests: NamedTest[]) => listSome(tests.map((test) => code(testLabel(test), 160)), MOST.rows);
  const classes = CLASSES.flatMap((list) =>
    account[list] ? `- ${countOf(account[list])} ${list}: ${names(account[list])}` : []
  );
  return [
    "",
    "### The tests",
    "",
    `The branch is ${amountsTo(account)}.`,
    ...classes.length > 0 ? ["", ...classes] : [],
  ];
}

function probeLines(audit: Audit): string[] {
  const lists = probeLists(audit).flatMap(({ title, places }) => [
    "",
    `${title}:`,
    "",
    ...some(places, MOST.findings, (place) => [`- ${plain(place, 300)}`]),
  ]);
  return audit.probe ? ["", "### What the tests notice", "", probeWords(audit)!, ...lists] : [];
}

export function auditMarkdown(audit: Audit): string {
  const { base, mergeBase, passed, ran, findings, tests, goals, others } = audit;
  const verdict = !passed ? "failed" : ran ? "passed" : "the records are sound, but nothing was run";
  const lines = [
    `## Goal audit: ${verdict}`,
    "",
    `Since ${code(base, 200)} (${mergeBase.slice(0, 12)}), this branch marks ${
      plural(goals.length, "goal")
    } achieved.`
    + (others.length > 0 ? ` It also changes ${paths(others)}.` : "")
    + (ran || goals.length === 0 ? "" : " The results below are the branch's own word."),
    ...findings.length > 0
      ? ["", "### Needs a reviewer", "", ...some(findings, MOST.findings, findingLines)]
      : [],
    ...tests
      ? accountLines(tests)
      : ran && passed && goals.length === 0
      ? ["", "No check was run. `goal setup` gives the project some."]
      : [],
    ...probeLines(audit),
    ...some(goals, MOST.goals, goalLines),
  ];
  // A runner obeys `::command` at the start of a line of its log, and `##[command]` anywhere.
  return `${lines.join("\n")}\n`.replace(/^\s*:(?=:)|##(?=\[)/gm, `$&${UNSEEN}`);
}
