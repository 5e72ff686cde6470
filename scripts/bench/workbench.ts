import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { GOAL } from "../paths.ts";
import { makeWorkspace, type Size, write } from "./fixtures.ts";
import { type Call, timed } from "./measure.ts";

/** A workspace whose goal `main` can be put back as it was, without touching what the index has seen. */
export class Workbench {
  private readonly files: Map<string, string>;
  private readonly entries: Map<string, Set<string>>;

  constructor(readonly root: string, size: Size, seed: number) {
    mkdirSync(root);
    makeWorkspace(root, size, seed);
    const names = ["goal.yaml", "ledger.yaml"].map((name) => `goals/main/${name}`);
    this.files = new Map(names.map((name) => [name, readFileSync(join(root, name), "utf8")]));
    this.entries = new Map(
      [".", "goals", "goals/main", "goals/main/attempts"].map((
        folder,
      ) => [folder, new Set(readdirSync(join(root, folder)))]),
    );
    this.entries.get(".")!.add(".goal");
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
    for (const [name, text] of this.files) {
      if (readFileSync(join(this.root, name), "utf8") !== text) this.write(name, text);
    }
    for (const [folder, known] of this.entries) {
      for (const name of readdirSync(join(this.root, folder))) {
        if (!known.has(name)) this.remove(join(folder, name));
      }
    }
    for (const folder of ["goals", "sessions"]) this.remove(`.goal/${folder}`);
  }
}
