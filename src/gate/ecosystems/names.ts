// Asks the runners in a check for their tests' names, without changing the check, and reads their answers.
import { dirname, normalize, relative } from "node:path";
import type { TestCounts } from "../../../gen/types.ts";
import { PROJECT_ROOT } from "../../record/format/layout.ts";
import { entriesOf, lstat, startOf } from "../../system/files.ts";
import { nulEnded, runProgram } from "../../system/programs.ts";
import { plainText } from "../../system/secrets/leaks.ts";
import { pathWithSelf } from "../../system/self.ts";
import { clip, shellWord } from "../../system/text.ts";
import { numberFirst, type Project } from "./ecosystem.ts";
import { ECOSYSTEMS } from "./ecosystems.ts";
import type { JunitFile } from "./junit.ts";
import { NAME_SEPARATOR, type Result, tally, type TestReport } from "./report.ts";

const LONGEST_MESSAGE = 300;
const FIRST_ERROR = /(?:\w*Error|\berror)\b.*: .+/;
/** An object's address, as Ruby, Python and Java print it. */
const ADDRESS = /(?<=\b0x)[\da-f]{12,}|(?<=[\w;]@)[\da-f]{6,8}\b(?![.-])/g;
const SCRIPT_FILES = ["package.json", "Makefile", "justfile", "pyproject.toml"];

export function projectAt(root: string): Project {
  return {
    has: (path) => !!lstat(`${root}/${path}`),
    read: (path) => startOf(`${root}/${path}`, 1 << 18),
    list: (folder) =>
      lstat(`${root}/${folder}`)?.isDirectory
        ? entriesOf(`${root}/${folder}`).map(({ name }) => name).sort()
        : [],
  };
}

/** Stands in for a program on the PATH. A runner that a test starts is left alone. */
function shim(folder: string, program: string, lines: string): string {
  return `#!/bin/sh
folder=${shellWord(folder)}
real=$(PATH=\${PATH#*"$folder/bin:"}; command -v ${program})
junit() { pwd -P >"$folder/$$.xml.cwd"; echo "$folder/logs/$$.xml"; }
claim() { export GOAL_LISTENING="$folder"; }
[ "$GOAL_LISTENING" = "$folder" ] || { ${lines}
}
exec "$real" "$@"
`;
}

/**
 * Puts the listeners in `folder`. Gives the variables through which the runners of `command` find them, and a program
 * to start its shell through.
 */
export function askForNames(
  command: string,
  folder: string,
  root: string,
  given: Record<string, string>,
): { env: Record<string, string>; wrap: string[] } {
  const project = projectAt(root);
  const env = (name: string) => given[name] ?? Deno.env.get(name) ?? "";
  const scripts = [command, ...SCRIPT_FILES.map(project.read)].join("\n");
  const isInstalled = (program: string) => env("PATH").split(":").some((bin) => lstat(`${bin}/${program}`));
  function write(path: string, text: string): void {
    Deno.mkdirSync(dirname(`${folder}/${path}`), { recursive: true });
    Deno.writeTextFileSync(`${folder}/${path}`, text, { mode: 0o755 });
  }
  write("journal", "");
  write("start", "");
  // File times are coarse, and a check may write its results within the same tick.
  const start = new Date(Deno.statSync(`${folder}/start`).mtime!.getTime() - 1);
  Deno.utimeSync(`${folder}/start`, start, start);
  Deno.mkdirSync(`${folder}/logs`);
  const wrap: string[] = [];
  const variables = { PATH: pathWithSelf(`${folder}/bin`, given.PATH) };
  for (const { ask } of ECOSYSTEMS) {
    const request = ask?.({ folder, project, scripts, env }) ?? {};
    Object.assign(variables, request.env);
    if (request.before) wrap.push("/bin/sh", "-c", `${request.before}; exec "$@"`, "sh");
    for (const [path, text] of Object.entries(request.files ?? {})) write(path, text);
    for (const [program, lines] of Object.entries(request.shims ?? {})) {
      if (lines && isInstalled(program)) write(`bin/${program}`, shim(folder, program, lines));
    }
  }
  return { env: variables, wrap };
}

/** What a run left behind. */
export interface Traces {
  /** As plain text. */
  output: string;
  hasFailed: boolean;
  /** Lines of JSON from the listeners. Each has a `key`, and replaces an earlier line with that key. */
  journal: string;
  /** What runners would have printed, had they been verbose. */
  logs: string[];
  junit: JunitFile[];
  /** Each path that the project's root had for the check. */
  roots: string[];
}

/** The JUnit files under `root` that were written since `askForNames`. An older one says nothing of this run. */
async function freshJunit(folder: string, root: string): Promise<JunitFile[]> {
  // A goals root has these settings only if it holds no source, and it may hold many thousands of folders.
  const goals = lstat(`${root}/${PROJECT_ROOT}/.prettierrc`) ? ` -o -path */./${PROJECT_ROOT}` : "";
  const search =
    `( -name node_modules -o -name .git -o -name .venv${goals} ) -prune -o -name *.xml -type f -newer`;
  const { stdout } = await runProgram([
    "find",
    `${root}/.`,
    ...search.split(" "),
    `${folder}/start`,
    "-print0",
  ]);
  return nulEnded(stdout).filter((path) => startOf(path, 4096).includes("<testsuite"))
    .sort().map((path) => ({ path: relative(root, path), text: Deno.readTextFileSync(path) }));
}

/** `writesTo` is where the files that the check wrote in the project are now, if any could hold results. */
export async function gatherTraces(
  folder: string,
  writesTo?: string,
): Promise<Pick<Traces, "journal" | "logs" | "junit">> {
  const read = (path: string) => lstat(`${folder}/${path}`) ? Deno.readTextFileSync(`${folder}/${path}`) : "";
  const logs: string[] = [];
  const junit = writesTo ? await freshJunit(folder, writesTo) : [];
  for (const { name } of entriesOf(`${folder}/logs`)) {
    if (name.endsWith(".xml")) junit.push({ text: read(`logs/${name}`), cwd: read(`${name}.cwd`).trimEnd() });
    else logs.push(plainText(read(`logs/${name}`)));
  }
  return { journal: read("journal"), logs: logs.sort(), junit };
}

function readJournal(journal: string): Result[][] {
  const entries = new Map<string, Partial<Result>>();
  for (const line of journal.split("\n")) {
    try {
      const { key, ...entry } = JSON.parse(line);
      entries.set(key, entry);
    } catch { /* A kill or a full disk cut it short. */ }
  }
  return entries.size > 0 ? [[...entries.values()].filter((entry): entry is Result => !!entry.status)] : [];
}

/** pnpm and turbo announce each task, and then put its name before each of its lines. Gives each task's own output. */
function splitByTask(output: string): string[] {
  const announced = output.matchAll(/^(\S+ [\w:.-]+)\$ |^(\S+:\S+): cache (?:bypass|miss|hit)/gm);
  const tasks = new Map([...announced].map(([, pnpm, turbo]) => [`${pnpm ?? turbo}:`, ""]));
  if (tasks.size === 0) return [output];
  for (const line of output.split("\n")) {
    const task = [...tasks.keys()].find((prefix) => prefix && line.startsWith(prefix)) ?? "";
    tasks.set(task, `${tasks.get(task) ?? ""}${line.slice(task && task.length + 1 || 0)}\n`);
  }
  return [...tasks.keys()].sort().map((task) => tasks.get(task)!).filter((text) =>
    !text.startsWith("cache hit")
  );
}

/**
 * Adds those of `runs` that are not known yet. One runner may be heard by a listener, print its tests and write them
 * to a file too, each time with other suites before a test's own title.
 */
function withNew(known: Result[][], runs: Result[][]): Result[][] {
  const titles = new Set(
    known.flat().map((it) => "name" in it ? it.name.split(NAME_SEPARATOR).at(-1) : undefined),
  );
  const isKnown = (name: string) =>
    [...name.matchAll(/^|[ .:]/g)].some(({ index, 0: gap }) => titles.has(name.slice(index + gap.length)));
  return [
    ...known,
    ...runs.filter((run) => {
      const names = run.flatMap((it) => "name" in it ? [it.name] : []);
      return names.length === 0 || names.filter(isKnown).length < names.length / 2;
    }),
  ];
}

function printedCounts(outputs: readonly string[]): TestCounts | undefined {
  const all = ECOSYSTEMS.flatMap(({ summaries }) => summaries ?? []).flatMap((
    { pattern, counts = numberFirst },
  ) => outputs.flatMap((output) => output.match(pattern) ?? []).map((summary) => counts(summary)));
  const sum = (kind: "passed" | "failed" | "skipped") => all.reduce((total, it) => total + it[kind], 0);
  return all.length > 0
    ? { passed: sum("passed"), failed: sum("failed"), skipped: sum("skipped") }
    : undefined;
}

async function readRuns(
  { journal, logs, junit }: Traces,
  outputs: string[],
  project: Project,
): Promise<Result[][]> {
  const readAll = (texts: readonly string[]) =>
    texts.flatMap((text) => ECOSYSTEMS.flatMap(({ read }) => read?.(text, project) ?? []));
  const { readJunit } = junit.length > 0 ? await import("./junit.ts") : {};
  const asked = junit.flatMap((file) => file.path ? [] : readJunit!(file, project));
  const found = junit.flatMap((file) => file.path ? readJunit!(file, project) : []);
  return withNew(withNew([...readJournal(journal), ...readAll(logs), ...asked], found), readAll(outputs));
}

export async function readReport(traces: Traces, project: Project): Promise<TestReport> {
  const { output, hasFailed, roots } = traces;
  const outputs = splitByTask(output);
  const runs = await readRuns(traces, outputs, project);
  const unrooted = (text: string) => roots.reduce((rest, root) => rest.replaceAll(`${root}/`, ""), text);
  const brief = (text: string) =>
    clip(plainText(unrooted(text)).replace(/\s+/g, " ").trim(), LONGEST_MESSAGE);
  const report: TestReport = { unloaded: [] };
  const tests: TestReport["tests"] = [];
  const occurrences = new Map<string, number>();
  for (const result of runs.flat()) {
    const file = result.file ? normalize(unrooted(result.file)) : undefined;
    if (result.status === "unloaded") {
      const isKnown = report.unloaded.some((it) => it.file === file);
      if (!isKnown) {
        report.unloaded.push({
          ...file && { file },
          message: brief(result.message || (FIRST_ERROR.exec(output)?.[0] ?? "It cannot be loaded")),
        });
      }
      continue;
    }
    const title = unrooted(result.name).replace(ADDRESS, "…");
    const count = (occurrences.get(`${file}\0${title}`) ?? 0) + 1;
    occurrences.set(`${file}\0${title}`, count);
    const message = result.status === "fail" && result.message && brief(result.message);
    const name = count > 1 ? `${title} (${count})` : title;
    tests.push({ name, ...file && { file }, status: result.status, ...message && { message } });
  }

  const printed = tests.length > 0 ? undefined : printedCounts(outputs);
  const ran = (counts?: TestCounts) => counts && counts.passed + counts.failed;
  if (runs.length > 0 && (!ran(printed) || report.unloaded.length > 0)) report.tests = tests;
  report.counts = report.tests ? tally(tests) : printed;
  const saysNothing = hasFailed && ECOSYSTEMS.some(({ nothingToRun }) => nothingToRun?.test(output));
  report.foundNothing = report.counts
    ? ran(report.counts) === 0 && report.unloaded.length === 0
    : saysNothing;
  return report;
}
