// `goal import` of each kind of source, at two sizes. Run alone: deno run -A scripts/bench/import.ts [SIZE...]
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { GOAL } from "../paths.ts";
import { write } from "./fixtures.ts";
import { printHeader, printRow, timed } from "./measure.ts";

const DESCRIPTION = "The exporter drops the last row when a file has no final line end. ".repeat(10).trim();
const CRITERIA = ["The last row is kept", "An empty file gives no rows", "The manual says so"];

/** Each task depends on one earlier task, and one in five has a comment. */
const SOURCES: Record<string, (numbers: number[]) => [path: string, text: string][]> = {
  beads: (numbers) => [[
    ".beads/issues.jsonl",
    numbers.map((n) => JSON.stringify({
      id: `task-${n}`,
      title: `Task ${n}`,
      description: DESCRIPTION,
      acceptance_criteria: CRITERIA.map((text) => `- ${text}`).join("\n"),
      issue_type: "task",
      dependencies: n > 0 ? [{ depends_on_id: `task-${n >> 1}`, type: "blocks" }] : [],
      comments: n % 5 === 0 ? [{ text: "Seen again today." }] : [],
    })).join("\n"),
  ]],
  "Backlog.md": (numbers) => numbers.map((n) => [
    `backlog/tasks/task-${n}.md`,
    `---\nid: task-${n}\ntitle: Task ${n}\nstatus: To Do\ndependencies: [${
      n > 0 ? `task-${n >> 1}` : ""
    }]\n---\n\n`
    + `## Description\n\n${DESCRIPTION}\n\n## Acceptance Criteria\n\n${
      CRITERIA.map((text) => `- [ ] ${text}\n`).join("")
    }`
    + (n % 5 === 0 ? "\n## Comments\n\nSeen again today.\n" : ""),
  ]),
  "A plan with items": (numbers) => [[
    "plan.yaml",
    `goals:\n${
      numbers.map((n) =>
        `- id: task-${n}\n  title: Task ${n}\n  objective: ${DESCRIPTION}\n  dependsOn: [${
          n > 0 ? `task-${n >> 1}` : ""
        }]\n`
        + `  items:\n  - item: ${CRITERIA[0]}\n    verify: test -f done-${n}\n`
      ).join("")
    }`,
  ]],
};

export async function benchImport(scratch: string, sizes = [1000, 10_000]): Promise<void> {
  printHeader("`goal import`", "Source", "Tasks", "First time: ms", "Again: ms");
  for (const [name, filesOf] of Object.entries(SOURCES)) {
    for (const size of sizes) {
      const cwd = join(scratch, "import");
      mkdirSync(cwd);
      await timed({ argv: ["git", "init", "-q"], cwd });
      const files = filesOf(Array.from({ length: size }, (_, n) => n));
      for (const [path, text] of files) write(cwd, path, text);
      await timed({ argv: ["sync"], cwd });
      const call = { argv: [GOAL, "import", files[0][0].split("/")[0], "--scope", "project"], cwd };
      printRow(name, size, (await timed(call)).ms, (await timed(call)).ms);
      rmSync(cwd, { recursive: true });
    }
  }
}

if (import.meta.main) {
  const scratch = Deno.makeTempDirSync({ prefix: "goal-bench-" });
  await benchImport(scratch, Deno.args.length > 0 ? Deno.args.map(Number) : undefined)
    .finally(() => rmSync(scratch, { recursive: true }));
}
