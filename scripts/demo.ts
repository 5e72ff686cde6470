// The story of one goal, on a small real project in a temporary repository. It fails if any step goes otherwise.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { GOAL } from "./paths.ts";

const project = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "goal-demo-" }));

function write(name: string, text: string): void {
  mkdirSync(dirname(join(project, name)), { recursive: true });
  writeFileSync(join(project, name), text);
}

function run(program: string, args: string[]): boolean {
  return new Deno.Command(program, { args, cwd: project, stdout: "inherit", stderr: "inherit" }).outputSync()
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

// The project is in shell, so that the demo needs nothing installed.
const NAIVE = `echo "$1" | tr 'A-Z ' 'a-z-'\n`;
const FIXED = `echo "$1" | tr 'A-Z' 'a-z' | sed 's/[^a-z0-9][^a-z0-9]*/-/g; s/^-//; s/-$//'\n`;
const TEST = `expect() {
  got=$(sh slug.sh "$1")
  [ "$got" = "$2" ] || { echo "expected $2, got $got"; exit 1; }
}
expect "Hello World" hello-world
expect "Ready, set... go!" ready-set-go
`;

try {
  run("git", ["init", "-q"]);
  write("slug.sh", NAIVE);
  write("tests/slug.sh", TEST);

  chapter("Say what done means, and protect the tests");
  goal(
    "succeeds",
    "init",
    "--title",
    "Drop punctuation from slugs",
    "--item",
    "The slug tests pass",
    "--verify",
    "sh tests/slug.sh",
    "--protect",
    "tests",
  );

  chapter("The checks fail, so finishing is refused");
  goal("is refused", "finish");

  chapter("Fix the code");
  write("slug.sh", FIXED);
  goal("succeeds", "verify");

  chapter("A later edit makes the proof stale");
  write("slug.sh", FIXED.replace("; s/-$//", ""));
  goal("succeeds", "ledger", "list");

  chapter("That edit broke a test, and deleting the test is caught");
  write(
    "tests/slug.sh",
    readFileSync(join(project, "tests/slug.sh"), "utf8").replace(/expect "Ready.*\n/, ""),
  );
  goal("is refused", "finish");

  chapter("Restore the test, fix the code, and the goal is achieved");
  write("tests/slug.sh", TEST);
  write("slug.sh", FIXED);
  goal("succeeds", "finish");
} finally {
  rmSync(project, { recursive: true });
}
