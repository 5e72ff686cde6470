import { type Ecosystem, named, type Project } from "./ecosystem.ts";
import listener from "./listeners/cargo.sh" with { type: "text" };
import { bracedParts, fromParts, type Mixed, type Part, tomlKeys } from "./mixed.ts";
import { ENDED_EARLY, type Result } from "./report.ts";

const RUNNING = /^ +(?:Running (?:unittests )?(\S+) \(.*?([^/]+)-[\da-f]+\)|Doc-tests (\S+))$/;
const TEST_LINE =
  /^test (?:(\S+\.(?:rs|md)) - )?(.*?)( ?\(line \d+\))?(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ignored)?/gm;

/** The folder of a workspace's member, with its slash. Cargo gives paths from there, but prints only the crate. */
function folderOf(crate: string, project: Project): string {
  const names = [crate, crate.replaceAll("_", "-")];
  return names.flatMap((name) => [`crates/${name}/`, `${name}/`]).find((it) => project.has(`${it}Cargo.toml`))
    ?? "";
}

/** The file of the innermost module of `name` that has one. `root` is the file that the test binary is built from. */
function moduleFile(name: string, root: string, project: Project): string | undefined {
  const folder = root.replace(/[^/]+$/, "");
  const modules = name.split("::").slice(0, -1).map((_, index, all) =>
    folder + all.slice(0, index + 1).join("/")
  );
  return [root, ...modules.flatMap((path) => [`${path}.rs`, `${path}/mod.rs`])].findLast(project.has);
}

function readBinary(log: string, root: string, project: Project): Result[] {
  const results = [...log.matchAll(TEST_LINE)].map(([, source, title, line = "", ignored]): Result => {
    const printed = source ? `${source} - ${title}${line}` : title;
    const explained = log.split(`\n---- ${printed} stdout ----\n`)[1]?.split(
      /\n(?:note: |stack backtrace|---- |failures:)/,
    )[0];
    return {
      name: source ? `${title} (doc)`.trim() : title,
      file: source ?? moduleFile(title, root, project),
      status: ignored
        ? "skip"
        : log.includes(`\n    ${printed}\n`) || log.includes(`${printed} ... FAILED`)
        ? "fail"
        : "pass",
      message: explained?.replace(/^[^]*panicked at .*:\n/, ""),
    };
  });
  if (/^test result: /m.test(log)) return results;
  return [{
    status: "unloaded",
    file: project.has(root) ? root : undefined,
    message: ENDED_EARLY,
  }];
}

function read(output: string, project: Project): Result[][] {
  const runs: Result[][] = [];
  const pieces = output.split(/^running \d+ tests?$/m);
  let member = "";
  for (const [index, log] of pieces.slice(1).entries()) {
    const [, path = "src/lib.rs", crate] = RUNNING.exec(pieces[index].trimEnd().split("\n").at(-1)!) ?? [];
    if (crate && path.startsWith("src/")) member = folderOf(crate, project);
    const results = readBinary(log, member + path, project);
    // Dots name no test.
    if (results.length > 0 || / 0 passed; 0 failed/.test(log)) runs.push(results);
  }
  const errors = /^error: could not compile /m.test(output)
    ? [...output.matchAll(/^(error.*)\n +--> (\S+?):\d/gm)]
    : [];
  return [...runs, ...errors.map(([, message, file]): Result[] => [{ status: "unloaded", file, message }])];
}

/** Doc comments with examples, each placed by the name of what it documents. */
function rustDoctests(text: string): Part[] {
  return text.split(/((?:^[ \t]*\/\/[/!].*\n)+)/m).map((piece, index, pieces): Part => {
    if (index % 2 === 0 || !piece.includes("```")) return { text: piece };
    if (piece.trimStart().startsWith("//!")) {
      return { text: piece, place: "module", addTo: (file) => piece + file };
    }
    const name = /\b(?:fn|struct|enum|trait|mod|type|macro_rules!) (\w+)/.exec(pieces[index + 1])?.[1]
      ?? "item";
    return { text: piece, place: name, addTo: (file) => `${file}\n${piece}mod example_${file.length} {}\n` };
  });
}

const rustItems = fromParts((text) =>
  bracedParts(text, /^[ \t]*(?:#\[.*\]\s*)*?#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)/gm, "")
    .flatMap((part) => part.place === undefined ? rustDoctests(part.text) : [part])
);
const modulesOf = (text: string): string[] =>
  [...text.matchAll(/^(?:pub\S* )?mod (\w+);/gm)].map(([, name]) => name);

const rustModules: Mixed = {
  ...rustItems,
  isSource: true,
  // Tests in a new module are compiled only if the module is declared.
  backport(start, today) {
    const grafted = rustItems.graft(start, today);
    const added = modulesOf(today).filter((name) => !new RegExp(`\\bmod ${name}\\b`).test(grafted));
    return grafted + added.map((name) => `\nmod ${name};`).join("");
  },
};

export const rust: Ecosystem = {
  cases: named(/(?:[^/]+_)?tests?\.rs/),
  settings: named(/\.cargo\/config(?:\.toml)?/, /\.config\/nextest\.toml/),
  lintSettings: named(/\.?(?:clippy|rustfmt)\.toml/),
  mixed: [
    [
      named(/Cargo\.toml/),
      tomlKeys(
        /^(?:test|profile\.test|package\.autotests|workspace\.default-members|(?:lib|bin\.\d+)\.(?:test|doctest|harness))$/,
      ),
    ],
    [/\.rs$/, rustModules],
  ],
  manifests: named(/Cargo\.(?:toml|lock)/),
  outputs: /^target$/,
  declaration: /#\[(?:\w+::)?test\b/,

  suite: (project) => project.has("Cargo.toml") ? "cargo test" : undefined,
  ask: () => ({
    files: { "cargo.sh": listener },
    // A harness of the project's own may not know `--format`.
    shims: {
      cargo: `case " $* " in
*" nextest run "*) printf '[profile.default.junit]\\npath = "%s"\\n' "$(junit)" >"$folder/$$.toml"
  for word; do shift; set -- "$@" "$word"; [ "$word" != run ] || set -- "$@" --tool-config-file "goal:$folder/$$.toml"; done ;;
*" --format"* | *" --list "* | *" --no-run "* | *"-json"*) ;;
*" test "*) case " $* " in *" -q "* | *" --quiet "*) grep -rqs --include=Cargo.toml --exclude-dir=target 'harness *= *false' . ||
  exec sh "$folder/cargo.sh" "$real" "$@" ;; esac ;;
esac`,
    },
  }),
  read,
  locate({ classname, name }, project) {
    const [crate, binary] = classname.split("::");
    if (!project.has("Cargo.toml")) return undefined;
    return moduleFile(
      name,
      folderOf(crate, project) + (binary ? `tests/${binary}.rs` : "src/lib.rs"),
      project,
    );
  },
  summaries: [{ pattern: /^test result: \w+\. \d+ passed.*/gm }],
  nothingToRun: /no test target named/,
};
