// The shell that runs checks. It is also the one to say whether a check parses, and where its lines end.
import { lstat } from "../../system/files.ts";

/** Bash where there is one, since `sh` is bash on some systems and dash on others. */
function defaultShell(): string[] {
  const bash = Deno.env.get("PATH")?.split(":").filter((folder) => folder.startsWith("/"))
    .map((folder) => `${folder}/bash`).find((file) => lstat(file));
  // Without --norc, bash reads ~/.bashrc when it seems to run under ssh.
  return bash ? [bash, "--norc"] : ["/bin/sh"];
}

/** The first line of what the shell finds wrong with `script`, or "". Nothing is run. */
export function syntaxProblem(script: string): string {
  const [program, ...flags] = defaultShell();
  const args = [...flags, "-n", "-c", "--", script];
  const { success, stderr } = new Deno.Command(program, { args, stdin: "null" }).outputSync();
  return success ? "" : new TextDecoder().decode(stderr).replace(/^.*?(?:line |: )(\d+:.*)[^]*/, "line $1");
}

/** Splits a check at each line end that closes a command. A loop or a here-document stays whole. */
function statementsOf(command: string): string[] {
  const statements: string[] = [];
  let open: string[] = [];
  for (const line of command.split("\n")) {
    open.push(line);
    if (syntaxProblem(`{ ${open.join("\n")}\n}`)) continue;
    statements.push(open.join("\n"));
    open = [];
  }
  return open.length > 0
    ? [...statements.slice(0, -1), [...statements.slice(-1), ...open].join("\n")]
    : statements;
}

/**
 * The script to run for a check: one of several lines stops at the first that fails, unless the next reads `$?`.
 * `set -e` alone would overlook lines such as `! grep x file` and `a && b`, so it serves only inside blocks.
 */
function scriptOf(command: string): string {
  if (!command.includes("\n") || /\bset \+e/.test(command)) return command;
  const stopsItself = /\bset -\w*e/.test(command);
  return statementsOf(command).map((statement, index, all) => {
    if (/^(?:\s|#.*\n)*[^;&|\n]*\$\?/.test(all[index + 1] ?? "")) return statement;
    const stopping = `${statement}\n(exit $?) || exit`;
    const isBlock = /^(?:\s|#.*\n)*(?:for|while|until|if|case|[{(])\s[^]*\n/.test(statement);
    return isBlock && !stopsItself && !statement.includes("$?") ? `set -e\n${stopping}\nset +e` : stopping;
  }).join("\n");
}

/** `shell` is a command that takes the check as its last argument. */
export function argvOf(command: string, shell?: string): string[] {
  const script = scriptOf(command);
  return shell ? ["/bin/sh", "-c", `${shell} "$1"`, "sh", script] : [...defaultShell(), "-c", script];
}
