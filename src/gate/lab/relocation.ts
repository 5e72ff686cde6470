// Points all that names a folder at its copy: variables, links, and files such as `.env` or a virtualenv's scripts.
import path from "path-browserify";
import { lstat, realPath } from "../../system/files.ts";
import { nulEnded, runProgram } from "../../system/programs.ts";
import { asPattern } from "../../system/text.ts";
import { isWithin } from "../../system/workspace.ts";

/** Lists the links, and the text files that hold one of the lines of $1. Larger files are data. */
const FIND = `spellings=$1; shift
find "$@" -type l -print0
find "$@" -type f -size -8192k -exec grep -lIF --null -e "$spellings" {} +`;

/** Makes Python import from the copy, even if the project is installed as editable outside itself. */
const sitecustomize = (moves: [string, string][]) => `import os, sys
def moved(path):
    for old, new in ${JSON.stringify(moves)}:
        if (path + "/").startswith(old + "/"):
            return new + path[len(old):]
    return path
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

/** The real path of a file that need not exist. */
const resolved = (file: string): string =>
  realPath(file) ?? path.join(resolved(path.dirname(file)), path.basename(file));

export class Relocation {
  /** Each spelling of a folder's path, and where the folder's copy is. */
  private readonly moves: Map<string, string>;
  private readonly pattern: RegExp;

  /** `copies` maps real paths. The variables show other spellings, as `PWD` does if a link led to the project. */
  constructor(private readonly copies: ReadonlyMap<string, string>) {
    this.moves = new Map(copies);
    for (const [named] of Object.values(Deno.env.toObject()).join(":").matchAll(/(?<![\w.-])\/[^:]+/g)) {
      for (let way = named; way !== "/"; way = path.dirname(way)) {
        const copy = copies.get(resolved(way));
        if (copy) this.moves.set(way.replace(/\/+$/, ""), copy);
      }
    }
    const escaped = [...this.moves.keys()].map(asPattern);
    this.pattern = new RegExp(`(?<![\\w.-])(?:${escaped.join("|")})(?![\\w.-])`, "g");
  }

  text(text: string): string {
    return text.replace(this.pattern, (found) => this.moves.get(found)!);
  }

  /** Where an absolute path leads in the copies, however it is spelled. */
  path(file: string): string {
    const real = resolved(file);
    const moved = [...this.copies].find(([folder]) => isWithin(folder, real));
    return moved ? moved[1] + real.slice(moved[0].length) : this.text(file);
  }

  /** Those variables that change. */
  env(env: Record<string, string>): Record<string, string> {
    const moved = Object.entries(env).map(([name, value]) => [name, this.text(value)]);
    return Object.fromEntries(moved.filter(([name, value]) => value !== env[name]));
  }

  /** Writes a module to `folder` that does the same inside Python, and gives the variable that loads it. */
  python(folder: string): Record<string, string> {
    Deno.mkdirSync(folder);
    Deno.writeTextFileSync(`${folder}/sitecustomize.py`, sitecustomize([...this.moves]));
    const inherited = this.text(Deno.env.get("PYTHONPATH") ?? "");
    return { PYTHONPATH: inherited ? `${folder}:${inherited}` : folder };
  }

  /** The files and links under `folders` that may need rewriting. */
  async find(folders: readonly string[]): Promise<string[]> {
    const argv = ["/bin/sh", "-c", FIND, "sh", [...this.moves.keys()].join("\n"), ...folders];
    return nulEnded((await runProgram(argv, { env: { LC_ALL: "C" } })).stdout);
  }

  /** Files keep their times, so that no build takes them for edited. */
  rewrite(files: readonly string[]): void {
    for (const file of files) {
      const info = lstat(file);
      if (info?.isSymlink) {
        const target = Deno.readLinkSync(file);
        if (!path.isAbsolute(target) || this.path(target) === target) continue;
        Deno.removeSync(file);
        Deno.symlinkSync(this.path(target), file);
      } else if (info?.isFile) {
        const bytes = Deno.readFileSync(file);
        const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
        if (this.text(text) === text || text.includes("\ufffd")) continue;
        Deno.removeSync(file);
        Deno.writeTextFileSync(file, this.text(text), { mode: info.mode! });
        Deno.utimeSync(file, info.mtime!, info.mtime!);
      }
    }
  }
}
