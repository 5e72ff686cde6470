// A small project part-way through its work, made with real commands. It is also the screenshot's subject.
export async function showcase(box) {
  const init = (id, title, items = [], flags = []) =>
    box.ok([
      ...`init --scope project --goal-id ${id} --title`.split(" "),
      title,
      ...items.flatMap(([item, name]) => ["--item", item, "--verify", `sh test/${name}.sh`]),
      ...flags,
    ]);
  const check = (name, failure) =>
    box.write(`test/${name}.sh`, failure ? `echo '${failure}'; exit 1\n` : "echo ok\n");
  const needs = (id, ...ids) =>
    box.versioned("set-relationships", id, ids.flatMap((it) => ["--depends-on", it]));

  for (const [id, title, item] of [
    ["schema", "Design the invoice tables", "Migrations apply to an empty database"],
    ["auth", "Issue API tokens", "An expired token is refused"],
  ]) {
    check(id, "not written yet");
    await init(id, title, [[item, id]]);
    await box.run(["verify", id]);
    check(id);
    await box.ok(["finish", id]);
  }

  const items = [
    ["A file with a BOM and CRLF imports cleanly", "encoding"],
    ["Importing a file twice adds no rows", "repeat"],
    ["Quoted fields may hold line ends", "quotes"],
    ["Excel 97 workbooks import", "xls"],
  ];
  for (const [, name] of items) check(name, "importer: not found");
  await init("import", "Import invoices from a file", items);
  await needs("import", "schema");
  const { items: ledger } = await box.ok("ledger list import");
  const { goalID: successor } = await box.ok([
    ...`supersede import --drop ${ledger[3].id}`.split(" "),
    "--reason",
    "Every customer can export CSV, so workbooks are out of scope.",
  ]);
  await init("api", "Serve invoices over HTTP", [["GET /invoices pages its results", "paging"]]);
  await needs("api", "auth", "schema");
  await init("email", "Email overdue reminders");
  await needs("email", "schema");
  await box.ok(["pause", "email", "--as", "blocked", "--reason", "The sending domain is not verified"]);
  await init("launch", "Launch billing to all customers", [["The smoke test passes", "smoke"]]);
  await needs("launch", "api", "email", successor);

  await box.run(["verify", successor]);
  check("encoding");
  check("repeat");
  check("quotes", "row 14: expected 6 fields, got 4\n  1043,\"Flat 2");
  await box.ok([
    "note",
    successor,
    "--message",
    "The reader splits on line ends before it looks at quotes.",
    "--next-action",
    "Parse by character, not by line",
  ]);
  await box.run(["verify", successor]);
  return successor;
}
