// C and C++, with CMake and ctest.
import { type Ecosystem, named, type Project } from "./ecosystem.ts";
import type { Result } from "./report.ts";

const PRINTED = /^ *\d+\/\d+ +Test +#\d+: (.+?) \.*(?: +(Passed)|\*\*\*(.+?)) +[\d.]+ sec$/gm;
const COMPILER_ERROR = /^(\/\S+\.(?:c|cc|cpp|cxx)):\d+:\d+: (?:fatal )?(error: .*)/gm;

/** A test program is usually named after its source. */
function sourceOf(name: string, project: Project): string | undefined {
  return ["tests", "test"].flatMap((folder) => ["c", "cc", "cpp"].map((it) => `${folder}/${name}.${it}`))
    .find(project.has);
}

/** `make test` starts ctest by its full path, so that only its output is left to read. */
function read(output: string, project: Project): Result[][] {
  const tests = [...output.matchAll(PRINTED)].map(([, name, passed, message]): Result => ({
    name,
    file: sourceOf(name, project),
    status: passed ? "pass" : /Skipped|Disabled/.test(message) ? "skip" : "fail",
    message,
  }));
  const errors = project.has("CMakeLists.txt") && /^(?:g?make.*: \*\*\*|ninja: build stopped)/m.test(output)
    ? [...output.matchAll(COMPILER_ERROR)].map(([, file, message]): Result => ({
      status: "unloaded",
      file,
      message,
    }))
    : [];
  return [tests, errors].filter((run) => run.length > 0);
}

export const c: Ecosystem = {
  cases: named(/(?:test[-_][^/]+|[^/]+[-_.]test)\.(?:c|cc|cpp)/),
  outputs: /^(?:cmake-build-.*|Testing|.*\.o)$/,

  suite: (project) =>
    /enable_testing|include\(CTest/i.test(project.read("CMakeLists.txt"))
      ? "cmake -B build && cmake --build build && ctest --test-dir build"
      : undefined,
  ask: () => ({
    shims: {
      ctest:
        `case " $* " in *" --output-junit"* | *" --build-and-test "* | *" -"[NS]" "* | *" --show-only"*) ;;
*) set -- "$@" --output-junit "$(junit)"; claim ;; esac`,
    },
  }),
  read,
  locate: ({ classname, name }, project) => classname === name ? sourceOf(name, project) : undefined,
  summaries: [{ pattern: /^No tests were found!!!/gm }],
};
