// Deno's own runner and settings. Its test files are JavaScript's.
import { type Ecosystem, named } from "./ecosystem.ts";
import { jsonScripts } from "./mixed.ts";
import { NAME_SEPARATOR, type Result } from "./report.ts";

const DENO_LINE = /^(?:(\S+) => )?( *)(.+?) \.\.\.(?: (ok|FAILED|ignored|INCOMPLETE)\b.*)?$/;
const DENO_STATUSES = { ok: "pass", ignored: "skip" } as Record<string, "pass" | "skip">;

/** `deno task` starts Deno by its full path, so that only its output is left to read. Steps are indented. */
function readDeno(output: string): Result[][] {
  if (!/^running \d+ tests? from |^\S+ => .+ \.\.\. |^Uncaught error from /m.test(output)) return [];
  const results: Result[] = [];
  const titles: string[] = [];
  let file: string | undefined;
  for (
    const line of output.replace(/^-+ (?:[\w-]+ )?output -+$[^]*?^-+ (?:[\w-]+ )?output end -+$/gm, "").split(
      "\n",
    )
  ) {
    if (/^(?:ok|FAILED) \| /.test(line)) file = undefined;
    file = /^running \d+ tests? from (.+)/.exec(line)?.[1] ?? file;
    const broken = /^Uncaught error from (.+) FAILED/.exec(line)?.[1];
    if (broken) results.push({ status: "unloaded", file: broken, message: "" });
    const [, where = file, indent, title, word] = DENO_LINE.exec(line) ?? [];
    if (!title || !where) continue;
    titles.splice(indent.length / 2, Infinity, title.replaceAll(" ... ", NAME_SEPARATOR));
    if (!word) continue;
    const heading = `\n${titles.join(NAME_SEPARATOR).replaceAll(NAME_SEPARATOR, " ... ")} => `;
    const message = word === "FAILED"
      ? /^error: ([^]*?)\n +at /m.exec(output.split(heading)[1] ?? "")?.[1]
      : undefined;
    results.push({
      name: titles.join(NAME_SEPARATOR),
      file: where,
      status: DENO_STATUSES[word] ?? "fail",
      message,
    });
  }
  return [results];
}

export const deno: Ecosystem = {
  mixed: [[named(/deno\.jsonc?/), jsonScripts("tasks", ["test", "exclude"])]],

  suite(project) {
    const settings = project.read("deno.json") + project.read("deno.jsonc");
    if (settings) return /"test"\s*:\s*"/.test(settings) ? "deno task test" : "deno test";
  },
  toolchain: ({ has }) =>
    ["deno.json", "deno.jsonc", "deno.lock"].some(has)
      ? { tools: [{ uses: "denoland/setup-deno@v2" }], install: "deno install" }
      : undefined,
  ask: () => ({
    shims: {
      deno: `case "$1 $* " in *" --junit-path"*) ;;
"test "*) shift; set -- test --junit-path "$(junit)" "$@"; claim ;; esac`,
    },
  }),
  read: readDeno,
  summaries: [{ pattern: /^(?:ok|FAILED) \| \d+ passed.*/gm }],
};
