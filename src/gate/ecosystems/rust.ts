import { type Ecosystem, named } from "./ecosystem.ts";
import { rustModules } from "./inline.ts";
import { iniSections } from "./mixed.ts";

export const rust: Ecosystem = {
  cases: named(/(?:[^/]+_)?tests?\.rs/),
  settings: named(/\.cargo\/config(?:\.toml)?/, /\.config\/nextest\.toml/),
  lintSettings: named(/\.?(?:clippy|rustfmt)\.toml/),
  mixed: [
    [
      named(/Cargo\.toml/),
      iniSections(/^test$|^profile\.test/, /^(?:test|doctest|harness|autotests|default-members)$/),
    ],
    [/\.rs$/, rustModules],
  ],
  manifests: named(/Cargo\.(?:toml|lock)/),
  outputs: /^target$/,
  declaration: /#\[(?:\w+::)?test\b/,

  suite: (project) => project.has("Cargo.toml") ? "cargo test" : undefined,
  summaries: [{ pattern: /^test result: \w+\. \d+ passed.*/gm }],
  nothingToRun: /no test target named/,
};
