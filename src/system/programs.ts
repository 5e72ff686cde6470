// Asking a helper program, such as git or find, and reading all of its answer. Users' commands go through process.ts.
import { encode } from "./text.ts";

export interface ProgramOptions extends Pick<Deno.CommandOptions, "cwd" | "env" | "signal" | "detached"> {
  input?: string;
}

export interface ProgramOutput {
  code: number;
  bytes: Uint8Array;
  stdout: string;
  stderr: string;
}

/** Reads the streams by hand, because `ChildProcess.output` leaks memory in a long-lived process. */
async function feed(child: Deno.ChildProcess, input = "") {
  const read = async (stream: ReadableStream) => new Uint8Array(await new Response(stream).arrayBuffer());
  const writer = child.stdin.getWriter();
  const [{ code }, stdout, stderr] = await Promise.all([
    child.status,
    read(child.stdout),
    read(child.stderr),
    // If the program stops reading, its exit status says why.
    writer.write(encode(input)).then(() => writer.close()).catch(() => {}),
  ]);
  return { code, stdout, stderr };
}

/** Throws only if the program cannot be started. */
export async function runProgram(
  [program, ...args]: readonly string[],
  { input, ...options }: ProgramOptions = {},
): Promise<ProgramOutput> {
  // `Command.output` is the quicker way, but takes no input and ignores `detached`.
  const isPlain = input === undefined && !options.detached;
  const stdin = isPlain ? "null" : "piped";
  const command = new Deno.Command(program, { ...options, args, stdin, stdout: "piped", stderr: "piped" });
  const { code, stdout, stderr } = await (isPlain ? command.output() : feed(command.spawn(), input));
  return {
    code,
    bytes: stdout,
    stdout: new TextDecoder().decode(stdout),
    stderr: new TextDecoder().decode(stderr),
  };
}

/** The entries of a list in which a NUL ends each. */
export const nulEnded = (printed: string): string[] => printed.split("\0").slice(0, -1);
