import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { GOAL } from "../paths.ts";
import { makeWorkspace, type Size, write } from "./fixtures.ts";
import { type Call, timed } from "./measure.ts";

const COPIES = ".git/goal/copies/main";
/** The folders to which commands add, and the files that they change. */
const GROWING = [".", "goals", ".git/goal", ".git/goal/copies", "goals/main", "goals/main/attempts"];
const CHANGING = ["goal.yaml", "ledger.yaml", "README.md"];

/** The resource version of `main` after a reset. */
export const VERSION = 3;

/** A workspace whose goal `main` can be put back as it was, without touching what the index has seen. */
export class Workbench {
  private readonly files = new Map<string, string>();
  private readonly entries = new Map<string, Set<string>>();
  private copy = "";

  private constructor(readonly root: string) {}

  static async make(root: string, size: Size, seed: number): Promise<Workbench> {
    mkdirSync(root);
    makeWorkspace(root, size, seed);
    const bench = new Workbench(root);
    // A goal in use has a safety copy, which its first write makes.
    await bench.goal("pause main --reason R");
    await bench.goal("unpause main");
    bench.remember();
    return bench;
  }

  private list(folder: string): string[] {
    return readdirSync(join(this.root, folder));
  }

  private remember(): void {
    this.copy = `${COPIES}/${this.list(COPIES)[0]}`;
    for (const name of CHANGING) this.files.set(`goals/main/${name}`, this.read(`goals/main/${name}`));
    for (const folder of [...GROWING, `${this.copy}/main/attempts`]) {
      this.entries.set(folder, new Set([...this.list(folder), "index"]));
    }
  }

  read(name: string): string {
    return readFileSync(join(this.root, name), "utf8");
  }

  call(args: string, stdin?: string): Call {
    return {
      argv: [GOAL, ...args.split(" ").map((word) => word.replaceAll("+", " "))],
      cwd: this.root,
      stdin,
    };
  }

  /** Runs `goal`. A `+` in a word stands for a space. */
  async goal(args: string): Promise<void> {
    await timed(this.call(args));
  }

  write(name: string, text: string): void {
    write(this.root, name, text);
  }

  remove(name: string): void {
    rmSync(join(this.root, name), { recursive: true, force: true });
  }

  reset(): void {
    // A safety copy is renamed at each write.
    renameSync(join(this.root, COPIES, this.list(COPIES)[0]), join(this.root, this.copy));
    for (const [name, text] of this.files) {
      if (this.read(name) !== text) this.write(name, text);
    }
    for (const [folder, known] of this.entries) {
      for (const name of this.list(folder)) {
        if (!known.has(name)) this.remove(join(folder, name));
      }
    }
    this.remove("../state");
  }
}
