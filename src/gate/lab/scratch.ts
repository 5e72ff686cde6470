// A throwaway copy of the project, in which checks can be run on other versions of its files.
import path from "path-browserify";
import { headOf } from "../../git/commits.ts";
import { git, writeGit } from "../../git/git.ts";
import { type Listing, SUBMODULE, SYMLINK } from "../../record/tree/listing.ts";
import { readTree } from "../../record/tree/tree.ts";
import { entriesOf, lstat, removeAll, withTemporaryFolder } from "../../system/files.ts";
import { hasRepository } from "../../system/workspace.ts";
import type { Overlay } from "../verdict/versions.ts";
import { BYTECODE, writeVersion } from "./changes.ts";
import { copyFile, copyIgnored, isNeeded, relinked, relocated } from "./dependencies.ts";
import { foldersOf, type Ignored, ignoredIn } from "./ignored.ts";

/** A `sitecustomize.py` that makes Python import from the copy, even if the project is installed as editable. */
const sitecustomize = (from: string, to: string) => `import os, sys
def moved(path, old=${JSON.stringify(from)}, new=${JSON.stringify(to)}):
    return new + path[len(old):] if (path + "/").startswith(old + "/") else path
here = os.path.dirname(__file__)
sys.path[:] = [moved(path) for path in sys.path if path != here]
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__") and hasattr(module, "MAPPING"):
        module.MAPPING.update({key: moved(path) for key, path in module.MAPPING.items()})
this = sys.modules.pop(__name__)
try:
    import sitecustomize
except ImportError:
    sys.modules[__name__] = this
`;

export class Scratch {
  readonly root: string;
  /** What to add to the environment of a command that runs here. */
  readonly env: Record<string, string> = {};
  private readonly ignored: Ignored[];

  constructor(private readonly source: string, private readonly today: Listing, folder: string) {
    this.root = `${folder}/${path.basename(source) || "project"}`;
    this.ignored = ignoredIn(source, today);
    for (const [name, value] of Object.entries(Deno.env.toObject())) {
      const moved = this.relocate(value);
      if (moved !== value && !/^(?:HOME|TMPDIR|XDG_)/.test(name)) this.env[name] = moved;
    }
    // Node also looks above the project, which is how a worktree inside another gets its dependencies.
    const above = [...foldersOf([source])].map((it) => `${it}/node_modules`).find(lstat);
    if (above) Deno.symlinkSync(above, `${folder}/node_modules`);
    if (Deno.env.get("CARGO_TARGET_DIR")) this.env.CARGO_TARGET_DIR = `${folder}/.cargo-target`;
    if ([...today.keys()].some((file) => file.endsWith(".py"))) {
      Deno.mkdirSync(`${folder}/.python`);
      Deno.writeTextFileSync(`${folder}/.python/sitecustomize.py`, sitecustomize(source, this.root));
      const inherited = this.relocate(Deno.env.get("PYTHONPATH") ?? "");
      this.env.PYTHONPATH = `${folder}/.python${inherited && `:${inherited}`}`;
    }
  }

  /** `text` with the project's path turned into this copy's. */
  relocate(text: string): string {
    return relocated(text, this.source, this.root);
  }

  /**
   * Makes the copy hold today's files with `overlay` over them, and nothing that an earlier check left. `commit` becomes
   * its HEAD. Build outputs and ignored repositories come along only `withOutputs`, as they stem from today's code.
   */
  async fill(overlay: Overlay, { commit, withOutputs }: { commit?: string; withOutputs?: boolean } = {}) {
    const { source, root } = this;
    this.clear();
    const wanted = this.ignored.filter((it) => (withOutputs || isNeeded(it)) && !overlay.has(it.path));
    const [heavy, light] = [true, false].map((is) =>
      wanted.filter(({ kind }) => (kind === "dependencies") === is)
    );
    const restored = [...overlay].filter(([, version]) => version).map(([file]) => file);
    const kept = [...this.today.keys()].filter((file) => !overlay.has(file) && !BYTECODE.test(file));
    for (const folder of ["", ...foldersOf([...kept, ...restored])]) {
      Deno.mkdirSync(`${root}/${folder}`, { recursive: true });
    }
    const background = Promise.all([copyIgnored(source, root, heavy), this.addRepository(commit)]);
    try {
      for (const file of kept) {
        const entry = this.today.get(file)!;
        if (!entry.startsWith(SUBMODULE)) copyFile(source, root, file, entry.startsWith(SYMLINK));
      }
      for (const file of restored) {
        writeVersion(`${root}/${file}`, overlay.get(file)!, (target) => relinked(target, file, source, root));
      }
    } finally {
      await background;
    }
    await copyIgnored(source, root, light);
  }

  /** Empties the copy, except for dependencies (slow to copy) and Cargo's `target` (Cargo rebuilds what is stale). */
  private clear(): void {
    const kept = new Set(this.ignored.filter(({ kind }) => kind === "dependencies").map(({ path }) => path));
    if (lstat(`${this.root}/target/.rustc_info.json`)) kept.add("target");
    const above = foldersOf(kept);
    const visit = (prefix: string): void => {
      for (const { name, isDirectory } of entriesOf(`${this.root}/${prefix}`)) {
        if (above.has(prefix + name) && isDirectory) visit(`${prefix}${name}/`);
        else if (!kept.has(prefix + name)) removeAll(`${this.root}/${prefix}${name}`);
      }
    };
    visit("");
  }

  /** Gives the copy a repository of its own that borrows the project's objects, for checks that call git. */
  private async addRepository(commit: string | undefined): Promise<void> {
    if (!hasRepository(this.source, lstat)) return;
    const [facts, refs, head] = await Promise.all([
      git(this.source, ["rev-parse", "--git-common-dir", "--show-object-format"]),
      git(this.source, ["for-each-ref", "--format=%(objectname) %(refname)"]),
      commit ?? headOf(this.source),
    ]);
    const [common, format] = facts.split("\n");
    const [theirs, ours] = [path.resolve(this.source, common), `${this.root}/.git`];
    await writeGit(this.root, ["init", "-q", "--template=", `--object-format=${format}`]);
    Deno.writeTextFileSync(`${ours}/objects/info/alternates`, `${theirs}/objects\n`);
    Deno.writeTextFileSync(`${ours}/packed-refs`, refs);
    Deno.mkdirSync(`${ours}/info`);
    for (const file of ["shallow", "info/exclude"]) copyFile(theirs, ours, file, false);
    if (!head) return;
    Deno.writeTextFileSync(`${ours}/HEAD`, `${head}\n`);
    await git(this.root, ["read-tree", "HEAD"], { settings: ["core.hooksPath=/dev/null"] });
  }
}

/** Runs `action` on a copy of today's files and dependencies, which is removed afterwards. */
export function withCopy<T>(root: string, action: (scratch: Scratch) => Promise<T>): Promise<T> {
  return withTemporaryFolder(async (folder) => {
    const scratch = new Scratch(root, (await readTree(root)).files, folder);
    await scratch.fill(new Map());
    return action(scratch);
  });
}
