// What belongs to no one language: test folders, make, and the Test Anything Protocol.
import { type Ecosystem, named } from "./ecosystem.ts";
import { makeRules } from "./mixed.ts";
import { NAME_SEPARATOR, type Result, type TestResult } from "./report.ts";

const TAP_POINT = /^( *)(not )?ok\b(?: \d+)?(?: -)?(?: (.*?))??(?: +# *(skip|todo|time=).*)?$/i;

/** The lines that explain a failure, without those that only say where it was or how long it took. */
function tapMessage(details: readonly string[]): string {
  const lines = details.map((line) => line.replace(/^\s*#?\s*/, ""));
  const end = lines.findIndex((line) => /^(?:stack:|code:|\.\.\.$)/.test(line));
  return lines.slice(0, end < 0 ? undefined : end)
    .filter((line) => !/^(?:---$|(?:duration_ms|type|location|failureType|at):|error: \|)/.test(line)).join(
      "\n",
    );
}

/** Each point is a test. Those of a subtest come before the point that names it, and are indented. */
function tapPoints(lines: readonly string[]): Result[] {
  const points: { depth: number; result: Result }[] = [];
  for (const [index, line] of lines.entries()) {
    const [isPoint, { length: depth } = "", not, title, directive] = TAP_POINT.exec(line) ?? [];
    if (!isPoint) continue;
    const after = lines.slice(index + 1, index + 40);
    const end = after.findIndex((it) => TAP_POINT.test(it) || !/^(?: |# (?!Subtest)|$)/.test(it));
    const details = after.slice(0, end < 0 ? undefined : end);
    const name = title?.replace(/^# *skip.*/i, "") || "unnamed";
    const message = not && tapMessage(details);
    for (const { result } of points.slice(points.findLastIndex((it) => it.depth <= depth) + 1)) {
      if ("name" in result) result.name = name + NAME_SEPARATOR + result.name;
    }
    const isSkipped = /skip|todo/i.test(directive ?? "") || /^# *skip/i.test(title ?? "");
    const status: TestResult["status"] = isSkipped ? "skip" : not ? "fail" : "pass";
    // node:test gives a point to a suite, and to a file that reported no test or failed outside its tests.
    const isFile = /^\S+\.[cm]?[jt]s$/.test(name) && details.some((it) => it.includes("duration_ms"));
    for (let at = points.length - 1; at >= 0 && points[at].depth > depth; at--) points[at].depth = depth;
    if (isFile) {
      if (not) points.push({ depth, result: { status: "unloaded", file: name, message: message || name } });
    } else if (!details.some((it) => it.trim() === "type: 'suite'")) {
      points.push({ depth, result: { name, status, message } });
    }
  }
  return points.map(({ result }) => result);
}

/** tape names a test in a comment, and gives a point to each of its assertions. */
function tapeTests(stream: string): Result[] {
  return stream.split(/^# /m).slice(1).flatMap((group): Result[] => {
    const [title, ...lines] = group.split("\n");
    const points = tapPoints(lines);
    const failure = points.find(({ status }) => status === "fail");
    const name = title.replace(/^(?:SKIP|TODO) /, "");
    if (name !== title) return [{ name, status: "skip" }];
    return points.length > 0 ? [{ name, status: failure ? "fail" : "pass", message: failure?.message }] : [];
  });
}

/** A plan or a version line tells TAP from other lines that start with "ok". */
function readTap(output: string): Result[][] {
  if (!/^(?:1\.\.\d+|TAP version \d+)/m.test(output)) return [];
  return output.replace(/^ok  \t.*/gm, "").split(/^(?=TAP version \d)/m)
    .filter((stream) => /^(?:not )?ok \d|^1\.\.0/m.test(stream))
    .map((stream) => /^# pass  \d/m.test(stream) ? tapeTests(stream) : tapPoints(stream.split("\n")));
}

export const common: Ecosystem = {
  support: named(
    /(?:[Tt]ests?|e2e|(?:unit|integration|acceptance|functional)[-_]?tests?)\//,
    /(?:fixtures?|test[-_]?(?:data|utils|helpers|fixtures|support)|goldens?)\//,
    // insta keeps `.snap` files in `src/snapshots/`, but other files there are code.
    /(?<!(?:src|lib|app|pkg|internal)\/(?:.*\/)?)snapshots\//,
    /[^/]+\.(?:snap|golden|expected|approved\.\w+)/,
  ),
  cases: named(
    /[^/]+\.(?:bats|feature)/,
    /t\/[^/]+\.t/,
    /(?:test[-_][^/]+|[^/]+[-_.]test)\.sh/,
    /[^/]+(?:Tests?|Spec)\.(?:cs|swift)/,
    /[^/]+_test\.(?:exs|dart)/,
  ),
  mixed: [[named(/(?:GNUm|[Mm])akefile/, /\.?[Jj]ustfile/), makeRules(/test|check|verify|lint|^ci$/i)]],
  dependencies: /^(?:vendor|deps|third_party)$/,
  outputs: /^(?:dist|build|_build|out|obj|coverage|tmp|logs?|\.cache|.*\.(?:log|pid|sock))$/,

  suite: (project) => /^test *:/m.test(project.read("Makefile")) ? "make test" : undefined,
  read: readTap,
};
