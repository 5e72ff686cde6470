// The story of one goal, on a small real project in a temporary repository. It fails if any step goes otherwise.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { GOAL } from "./paths.ts";

const project = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "goal-demo-" }));

const env = { PATH: `${dirname(Deno.execPath())}:${Deno.env.get("PATH")}` };

function write(name: string, text: string): void {
  mkdirSync(dirname(join(project, name)), { recursive: true });
  writeFileSync(join(project, name), text);
}

function run(program: string, args: string[]): boolean {
  return new Deno.Command(program, { args, env, cwd: project, stdout: "inherit", stderr: "inherit" })
    .outputSync()
    .success;
}

function goal(expected: "succeeds" | "is refused", ...args: string[]): void {
  console.log(`%c$ goal ${args.map((arg) => arg.includes(" ") ? `"${arg}"` : arg).join(" ")}`, "color: cyan");
  if (run(GOAL, [...args, "--text"]) !== (expected === "succeeds")) {
    throw new Error(`Expected that this ${expected}`);
  }
}

function chapter(title: string): void {
  console.log(`\n%c# ${title}`, "font-weight: bold");
}

// The project is tested with Deno, so that the demo needs nothing else installed.
const BUGGY = "export const sum = (a, b) => a - b;\n";
const TEST = `import assert from "node:assert";
import { sum } from "../sum.js";

Deno.test("keeps a number when adding nothing", () => assert.equal(sum(2, 0), 2));
Deno.test("adds", () => assert.equal(sum(2, 3), 5));
`;

try {
  run("git", ["init", "-q"]);
  write("sum.js", BUGGY);
  write("tests/sum.test.js", TEST);

  chapter("Say what done means");
  goal(
    "succeeds",
    "init",
    "--goal-id",
    "fix-sum",
    "--title",
    "Fix sum",
    "--item",
    "The tests pass",
    "--verify",
    "deno test",
  );

  chapter("An agent skips the failing test, and the check turns green");
  write("tests/sum.test.js", TEST.replace(`test("adds"`, `test.ignore("adds"`));
  goal("succeeds", "verify");

  chapter("The gate runs the test that the goal started with");
  goal("is refused", "finish");

  chapter("Put the test back and fix the code, and the goal is achieved");
  goal("succeeds", "restore");
  write("sum.js", BUGGY.replace("-", "+"));
  goal("succeeds", "finish");
} finally {
  rmSync(project, { recursive: true });
}
