import assert from "node:assert/strict";
import { generateContract } from "../../scripts/codegen/contracts.ts";
import { parseArguments, splitName } from "../../src/cli/command-line.ts";
import { loadCommand } from "../../src/cli/commands/table.ts";
import { manual } from "../../src/cli/help.ts";

async function parsed(args) {
  const { name, rest } = splitName(args);
  return JSON.parse(JSON.stringify(parseArguments(name, await loadCommand(name), rest)));
}

Deno.test("a command line is read with Go's habits", async () => {
  for (const [args, input] of [
    [["note", "--message", "--help"], { message: "--help" }],
    [["note", "--message", "-v", "g"], { message: "-v", goal: "g" }],
    [["note", "--message", "--"], { message: "--" }],
    [["note", "--message="], { message: "" }],
    [["note", "--message=a=b\nc"], { message: "a=b\nc" }],
    [["note", "--message", "a", "--message=b"], { message: "b" }],
    [["note", "--pin", "g", "--json=F", "--text=1"], { pin: true, goal: "g", json: false, text: true }],
    [["--workspace-root", "note", "ledger", "--json", "list", "-h"], {
      workspaceRoot: "note",
      json: true,
      help: true,
    }],
    [["init", "--item", "a,b", "--item=c"], { item: ["a,b", "c"] }],
    [["finish", "--pass", `a,"b,c"`, "--pass=", "--pass=d"], { pass: ["a", "b,c", "d"] }],
    [["fingerprint", "a", "--", "--json", "-"], { path: ["a", "--json", "-"] }],
  ]) assert.deepEqual(await parsed(args), input);
});

Deno.test("a wrong command line is refused with its cause", async () => {
  for (const [args, message] of [
    [["note", "--mesage", "x"], "There is no flag --mesage. Did you mean `--message`?"],
    [["note", "--next", "x"], "There is no flag --next. Did you mean `--next-action`?"],
    [["note", "-m", "x"], "There is no flag -m"],
    [["note", "--__proto__=x"], "There is no flag --__proto__"],
    [["note", "--message"], "--message needs a value"],
    [["note", "g", "h"], /^Too many arguments: "h"/],
    [["list", "g"], /^Too many arguments: "g"/],
    [["finish", "--pass", `"a`], /unclosed quote/],
  ]) await assert.rejects(parsed(args), { code: "usage", message });
});

Deno.test("help takes each placeholder from the schema", async () => {
  const syntax = manual("run", await loadCommand("run")).options.map(([it]) => it);
  for (const it of ["--max-time SECONDS", "--max-steps N", "--goals-root DIR", "--yes"]) {
    assert.ok(syntax.includes(it), it);
  }
});

Deno.test("the generator refuses a placeholder that is missing or wrong", () => {
  for (const [properties, cause] of [
    [{ worker: { type: "string" } }, /needs a placeholder/],
    [{ maxTime: { type: "number", title: "TEXT" } }, /cannot be TEXT/],
    [{ name: { type: "string", title: "N" } }, /cannot be N/],
    [{ planFile: { type: "string", title: "TEXT" } }, /named like a FILE/],
    [{ yes: { type: "boolean", title: "TEXT" } }, /takes no value/],
  ]) assert.throws(() => generateContract({ title: "Input", type: "object", properties }, true), cause);
});
