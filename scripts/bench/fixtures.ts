// Seeded workspaces, written straight from the domain's transitions: going through the store would sync each file.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterImages } from "../../src/record/codec/encode.ts";
import { goalID, type GoalRecord } from "../../src/record/format/record.ts";
import { addEvidence, closeAttempt, openAttempt, setResult } from "../../src/record/transitions/attempts.ts";
import { newRecord, numberedCriteria } from "../../src/record/transitions/create.ts";
import { withInitialItems, withLedgerCriterion } from "../../src/record/transitions/items.ts";
import { setState } from "../../src/record/transitions/lifecycle.ts";

export interface Size {
  goals: number;
  /** Of the goal called `main`, which the single-goal commands work on. */
  attempts: number;
  items: number;
  files: number;
  /** Whether the other goals go without their one attempt. */
  bare?: boolean;
}

const WORDS = "account billing cursor delta engine filter gateway header invoice journal kernel 請求 données"
  .split(" ");
const NOW = "2030-01-01T00:00:00Z";

export function write(root: string, name: string, text: string): void {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), text);
}

export function git(root: string, ...args: string[]): void {
  const identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
  const { success } = new Deno.Command("git", { args: [...identity, ...args], cwd: root }).outputSync();
  if (!success) throw new Error(`git ${args[0]} failed`);
}

export function makeWorkspace(root: string, size: Size, seed: number): void {
  let state = seed;
  const below = (limit: number): number => (state = state * 48271 % 2147483647) % limit;
  const prose = (words: number): string =>
    Array.from({ length: 1 + below(2 * words) }, () => WORDS[below(WORDS.length)]).join(" ");
  const name = (number: number): string => `task-${String(number).padStart(6, "0")}`;

  function withAttempts(start: GoalRecord, count: number): GoalRecord {
    let record = start;
    for (let number = 0; number < count; number++) {
      const moment = { now: NOW, newAttemptID: `try-${String(number).padStart(5, "0")}` };
      const opened = openAttempt(closeAttempt(record, moment), moment, {
        plan: prose(80),
        notes: { nextAction: prose(8) },
      });
      record = addEvidence(setResult(opened, prose(120)), [{ name: "log.md", text: prose(400) }]);
    }
    return record;
  }

  function store(record: GoalRecord): void {
    for (const [file, text] of afterImages(undefined, record)) {
      write(root, `goals/${goalID(record)}/${file}`, text);
    }
  }

  for (let number = 0; number < size.files; number++) {
    write(root, `src/m${number % 251}/f${number}.txt`, prose(60));
  }
  write(root, ".gitignore", "goals/\n");
  git(root, "init", "-q");
  git(root, "config", "user.name", "bench");
  git(root, "config", "user.email", "bench@example.com");
  git(root, "add", "-A");
  git(root, "commit", "-qm", "Start");

  const seedOf = (id: string) => ({ id, title: prose(4), scope: "workspace", ownerRoot: "." } as const);
  for (let number = 1; number < size.goals; number++) {
    const needs = new Set(
      Array.from({ length: number > 1 ? below(3) : 0 }, () => name(1 + below(number - 1))),
    );
    const relationships = { dependsOnGoalRefs: [...needs].map((name) => ({ name })), supersedesGoalRefs: [] };
    const record = newRecord({
      ...seedOf(name(number)),
      criteria: numberedCriteria([prose(10), prose(10)]),
      spec: { relationships },
    }, NOW);
    store(
      below(4) === 0 ? setState(record, { outcome: "abandoned" }) : withAttempts(record, size.bare ? 0 : 1),
    );
  }
  const main = withInitialItems(
    newRecord({ ...seedOf("main"), criteria: withLedgerCriterion([]), spec: { objective: prose(60) } }, NOW),
    {
      drafts: Array.from({ length: size.items }, (_, number) => ({
        item: prose(6),
        verify: `test -f done # ${number}`,
      })),
      tree: `sha256:${"0".repeat(64)}`,
    },
  );
  store(closeAttempt(withAttempts(main, size.attempts), { now: NOW, newAttemptID: "" }));
}
