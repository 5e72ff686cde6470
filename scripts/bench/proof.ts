// What a run in the lab costs. Run it alone with: deno run -A scripts/bench/proof.ts
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { withLab } from "../../src/gate/lab/lab.ts";
import { writeGit } from "../../src/git/git.ts";
import { withTemporaryFolder } from "../../src/system/files.ts";
import { median } from "./measure.ts";

const SOURCE_FILES = 5000;
const DEPENDENCY_BYTES = 300e6;
const ROUNDS = 5;

export async function benchScratch(scratch: string): Promise<void> {
  console.log("\n| Source files | Dependencies | An empty run in the lab, ms |\n| --- | --- | --- |");
  for (const count of [3000, 30_000]) {
    const root = join(scratch, `project-${count}`);
    const write = (name: string, content: string) => {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), content);
    };
    write(".gitignore", "node_modules/\n");
    for (let n = 0; n < SOURCE_FILES; n++) write(`src/${n % 200}/${n}.js`, `// ${n}\n`.repeat(300));
    const content = "x".repeat(DEPENDENCY_BYTES / count);
    for (let n = 0; n < count; n++) write(`node_modules/p${n % 600}/lib${n % 7}/${n}.js`, content);
    const settings = ["user.name=bench", "user.email=bench@example.com"];
    for (const args of ["init -q", "add -A", "commit -qm start"]) {
      await writeGit(root, args.split(" "), { settings });
    }
    const times: number[] = [];
    while (times.length < ROUNDS) {
      const started = performance.now();
      const run = { root, env: {}, timeoutSeconds: 60, signal: new AbortController().signal, say() {} };
      await withLab({ root }, (lab) => lab.run("true", {}, run));
      times.push(performance.now() - started);
    }
    console.log(`| ${SOURCE_FILES} | 300 MB in ${count} files | ${median(times).toFixed(0)} |`);
  }
}

if (import.meta.main) await withTemporaryFolder(benchScratch);
