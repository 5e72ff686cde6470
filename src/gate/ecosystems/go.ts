import { type Ecosystem, named, type Project } from "./ecosystem.ts";
import listener from "./listeners/go.sh" with { type: "text" };
import { ENDED_EARLY, type Result, type TestResult } from "./report.ts";

const STATUSES: Record<string, TestResult["status"]> = { PASS: "pass", FAIL: "fail", SKIP: "skip" };
/** The listener starts its log with the package's tests, as `grep` finds them. */
const DECLARED = /^(\/.*_test\.go):func (\w+)/gm;

/** Go prints `t.Log` and `t.Error` alike, so go by the words, and else take the last. */
function failureIn(log: string): string | undefined {
  const entries = log.split(/^goroutine \d/m)[0].split(/^ +(?=\S+\.go:\d+: )|^(?=panic: )/m).filter((entry) =>
    entry.trim()
  );
  return entries.find((entry) => /error|expect|want|got|fail|panic/i.test(entry)) ?? entries.at(-1);
}

/** What one package's tests print under `-v`. */
function readPackage(log: string): Result[] {
  const files = new Map([...log.matchAll(DECLARED)].map(([, file, name]) => [name, file]));
  const tests = new Map<string, TestResult & { log: string }>();
  let current: { log: string } = { log: "" };
  const outside = current;
  for (const line of log.replace(DECLARED, "").replaceAll("\u2416", "").split("\n")) {
    const [, word, name] = /(?:===|---) (RUN|CONT|NAME|PASS|FAIL|SKIP):? +(\S+)(?: \([\d.]+s\))?$/.exec(line)
      ?? [];
    if (word === "RUN") {
      tests.set(name, { name, file: files.get(name.split("/")[0]), status: "fail", log: "" });
    }
    const test = tests.get(name);
    if (test) current = Object.assign(test, { status: STATUSES[word] ?? test.status });
    else if (!/^(?:=== |PASS$|FAIL\b|ok  )/.test(line)) current.log += `${line}\n`;
  }
  const results = [...tests.values()].map(({ log, ...test }): Result => ({
    ...test,
    message: failureIn(log),
  }));
  if (/(?:PASS|FAIL)$/m.test(log)) return results;
  const message = /^panic: .*/m.exec(log)?.[0] ?? (outside.log.trim() || ENDED_EARLY);
  const unfinished = new Set([...files].filter(([name]) => !tests.has(name)).map(([, file]) => file));
  return [...results, ...[...unfinished].map((file): Result => ({ status: "unloaded", file, message }))];
}

/** The folders of the packages that do not compile. */
function unbuilt(output: string, project: Project): Result[] {
  const module = /^module +"?([^\s"]+)/m.exec(project.read("go.mod"))?.[1] ?? "";
  const message = /^\S+\.go:\d+:\d+: .*/m.exec(output)?.[0] ?? "The package cannot be built";
  return [...output.matchAll(/^FAIL\t(\S+) \[(?:build|setup) failed\]/gm)].map(([, path]) => {
    const file = `${path}/`.startsWith(`${module}/`) ? `.${path.slice(module.length)}` : undefined;
    return { status: "unloaded", file, message };
  });
}

function read(output: string, project: Project): Result[][] {
  const runs = output.split(/(?<=^(?:ok  |FAIL)\t.*\n)/m)
    .filter((log) => /^\u2416?=== RUN |^\/.*_test\.go:func /m.test(log) && !/^ok  \t.*\(cached\)/m.test(log));
  return [...runs.map(readPackage), ...[unbuilt(output, project)].filter((it) => it.length > 0)];
}

export const go: Ecosystem = {
  cases: named(/[^/]+_test\.go/),
  manifests: named(/go\.(?:mod|sum)/),
  declaration: /\bfunc (?:Test|Example|Fuzz)/,
  steering: /\bfunc (?:TestMain|init)\(|\bos\.Exit\(/,

  suite: (project) => project.has("go.mod") ? "go test ./..." : undefined,
  toolchain: ({ has }) =>
    has("go.mod")
      ? { tools: [{ uses: "actions/setup-go@v6", with: { "go-version-file": "go.mod" } }] }
      : undefined,
  // GOFLAGS is set this late because makefiles often pass it on to `go build`, which knows neither flag.
  // Older versions of Go have no way to quote a space.
  ask: ({ folder }) =>
    /\s/.test(folder) ? {} : {
      files: { "go.sh": listener },
      shims: {
        go:
          `case " $1 $3 " in *" test "*) export GOFLAGS="-count=1 -exec=$folder/go.sh $("$real" env GOFLAGS)" ;; esac`,
      },
    },
  read,
  // Matches if a package has no tests, and no other ran any.
  summaries: [{
    pattern: /(?<![^])(?![^]*^(?:ok  |FAIL)\t[^[\n]*$)(?=[^]*\[no test(?: files|s to run)\]$)/gm,
  }],
};
