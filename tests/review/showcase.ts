// A small project part-way through its work, made with real commands. It is also the screenshot's subject.

/** A test runner that prints TAP. Each line of test/NAME.txt is a test, which passes if src/NAME.txt has that line. */
const RUNNER = `n=0; failed=0
while read -r test; do
  n=$((n + 1))
  if grep -qxF "$test" "src/$1.txt" 2>/dev/null; then echo "ok $n - $test"; continue; fi
  failed=$((failed + 1))
  printf 'not ok %s - %s\\n  expected: 6 fields\\n  actual: 4 fields\\n' $n "$test"
done < "test/$1.txt"
printf '1..%s\\n# tests %s\\n# pass %s\\n# fail %s\\n' $n $n $((n - failed)) $failed
[ $failed = 0 ]
`;

/** A script in the place of an agent host. It does the work on `auth` and no other, and accepts what it reviews. */
const AGENT = `#!/bin/sh
cat > /dev/null
answer=Done
if [ "$GOAL_PHASE" = review ]; then
  answer='{\\"verdict\\": \\"accept\\", \\"findings\\": [\\"Expiry is checked on every route.\\"]}'
elif [ "$GOAL_ID" = auth ]; then
  cp test/auth.txt src/auth.txt
fi
printf '{"type": "result", "result": "%s", "total_cost_usd": 0.21, "usage": {"input_tokens": 18400}}\\n' "$answer"
`;

const GOALS = {
  schema: ["Design the invoice tables", "Migrations apply to an empty database"],
  auth: ["Issue API tokens", "An expired token is refused"],
  totals: ["Round totals to the cent", "Line items add up to the total"],
  tax: ["Charge tax by region", "Each region has its rate"],
  pdf: ["Render invoices as PDF", "A long invoice breaks across pages"],
  terms: ["Publish the billing terms", "The terms page has every clause"],
  email: ["Email overdue reminders", "A reminder goes out after 30 days"],
  import: ["Import invoices from a file", "Quoted fields may hold line ends"],
  api: ["Serve invoices over HTTP", "GET /invoices pages its results"],
  search: ["Search invoices by customer", "A search ignores accents"],
  launch: ["Launch billing to all customers", "The smoke test passes"],
};

export const QUESTION =
  "Reminders need a sender. The main domain has a strict mail policy, so mail from the billing "
  + "service would be rejected unless its servers are added there, which the people who run the website must do. A subdomain "
  + "needs no such change, but it has no reputation yet, and some customers filter domains that they have not seen before. "
  + "Either choice takes one line of settings, but changing it later would confuse customers. "
  + "Which domain should reminders come from?";
export const LONG_NOTE = "The reader splits on line ends before it looks at quotes. ".repeat(12)
  + "That is all.";

/** Gives the ID of the goal that replaced `import`, on which an agent works in the worktree `../import`. */
export async function showcase(box) {
  const cases = (id) => Array.from({ length: 40 }, (_, n) => `${id} case ${n + 1}\n`);
  const work = (id, lines = cases(id), root = ".") => box.write(`${root}/src/${id}.txt`, lines.join(""));
  const init = (id, flags = []) =>
    box.ok([
      ...`init --scope project --goal-id ${id}`.split(" "),
      ...["--title", GOALS[id][0], "--item", GOALS[id][1], "--verify", `sh test/run.sh ${id}`],
      ...flags,
    ]);
  const needs = (...ids) => ids.flatMap((id) => ["--depends-on", id]);
  const run = (id) =>
    box.run(`run ${id} --agent claude --yes --max-steps 2`, {
      env: { PATH: `${box.path("../bin")}:${box.env.PATH}` },
    });
  box.write("test/run.sh", RUNNER);
  for (const id in GOALS) box.write(`test/${id}.txt`, cases(id).join(""));
  box.write("../bin/claude", AGENT);
  await box.sh("chmod +x ../bin/claude && mkdir src && git add -A && git commit -qm start");

  await init("schema");
  await box.run("verify schema");
  await box.ok(["note", "schema", "--message", "The index on due dates was missing."]);
  work("schema");
  await box.ok("finish schema");
  await init("auth");
  await run("auth");
  await init("totals");
  work("totals");
  await box.ok("finish totals");
  await box.commit();
  await init("tax");
  work("tax", cases("tax").slice(1));
  box.write("test/tax.txt", cases("tax").slice(1).join(""));
  await box.run("finish tax");
  await box.ok(["finish", "tax", "--despite", "The first region no longer exists"]);
  work("totals", cases("totals").slice(1));
  await box.run("verify --all");

  await init("pdf");
  await run("pdf");
  await init("terms", ["--approval", "Legal has read the terms"]);
  work("terms");
  await box.ok("verify terms");
  await init("email", needs("schema"));
  await box.ok(["pause", "email", "--as", "blocked", "--reason", QUESTION, "--until", "DNS is set up"]);
  await init("import", [
    ...needs("schema"),
    "--item",
    "Excel 97 workbooks import",
    "--verify",
    "test -f src/xls",
  ]);
  await init("api", [...needs("auth", "schema"), "--priority", "1", "--label", "backend"]);
  await init("search", needs("schema"));
  await init("launch", needs("api", "email", "import", "terms"));
  const { items } = await box.ok("ledger list import");
  const { goalID: successor } = await box.ok([
    ...`supersede import --drop ${items[1].id}`.split(" "),
    ...["--reason", "Every customer can export CSV, so workbooks are out of scope."],
  ]);
  await box.ok([
    "note",
    successor,
    "--message",
    LONG_NOTE,
    "--next-action",
    "Parse by character, not by line",
  ]);
  work("search");
  await box.ok("verify search");
  box.write("README.md", "An edit that makes the last round stale.\n");

  await box.sh("git add -A && git commit -qm work && git worktree add -q ../import");
  await box.ok(`start ${successor} --as agent-1`, { cwd: "../import" });
  work("import", cases("import").toSpliced(33, 1), "../import");
  await box.run(["verify", successor], { cwd: "../import" });
  return successor;
}
