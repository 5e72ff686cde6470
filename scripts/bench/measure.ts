import { encode } from "../../src/system/text.ts";

export interface Call {
  argv: string[];
  cwd: string;
  stdin?: string;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** Runs a program, which must succeed, and gives its wall time in milliseconds and its stderr. */
export async function timed(
  { argv: [program, ...args], cwd, stdin = "" }: Call,
): Promise<{ ms: number; stderr: string }> {
  const started = performance.now();
  const child = new Deno.Command(program, { args, cwd, stdin: "piped", stdout: "null", stderr: "piped" })
    .spawn();
  const writer = child.stdin.getWriter();
  const fed = writer.write(encode(stdin)).then(() => writer.close()).catch(() => {});
  const { success, stderr } = await child.output();
  const ms = performance.now() - started;
  await fed;
  const text = new TextDecoder().decode(stderr);
  if (!success) throw new Error(`${args.join(" ")} failed: ${text}`);
  return { ms, stderr: text };
}

/** Peak resident memory in MB, which needs GNU time. */
async function peakMemory(call: Call): Promise<string> {
  const measured = await timed({ ...call, argv: ["/usr/bin/time", "-f", "%M", ...call.argv] }).catch(() =>
    undefined
  );
  return measured ? (Number(measured.stderr.trim().split("\n").at(-1)) / 1024).toFixed(0) : "-";
}

const ROUNDS = 11;
const FEWEST_ROUNDS = 3;
const PATIENCE_MS = 3000;

/** The median time of `call`, and of `baseline` run in turn with it, so that their ratio holds on a noisy machine. */
export async function measure(
  call: Call,
  baseline: Call,
  prepare?: () => unknown,
): Promise<{ ms: number; ratio: number; megabytes: string }> {
  await prepare?.();
  await timed(call);
  const [ours, theirs]: number[][] = [[], []];
  for (
    let spent = 0;
    ours.length < ROUNDS && (spent < PATIENCE_MS || ours.length < FEWEST_ROUNDS);
    spent += ours.at(-1)!
  ) {
    await prepare?.();
    ours.push((await timed(call)).ms);
    theirs.push((await timed(baseline)).ms);
  }
  await prepare?.();
  return { ms: median(ours), ratio: median(ours) / median(theirs), megabytes: await peakMemory(call) };
}

export function printRow(...cells: (string | number)[]): void {
  console.log(
    `| ${
      cells.map((cell) => typeof cell === "number" ? cell.toFixed(cell < 10 ? 1 : 0) : cell).join(" | ")
    } |`,
  );
}

export function printHeader(title: string, ...columns: string[]): void {
  console.log(`\n## ${title}\n`);
  printRow(...columns);
  printRow(...columns.map((_, index) => index === 0 ? "---" : "--:"));
}
