// Gives another folder a project's ignored files, as real copies: nothing that is written there can reach the project.
import path from "path-browserify";
import { readTree } from "../../record/tree/tree.ts";
import { GoalError } from "../../system/errors.ts";
import { entriesOf, lstat, startOf, unlessGone } from "../../system/files.ts";
import { type Ignored, ignoredIn, isCache } from "./ignored.ts";

/** Ways to copy a folder whole, fastest first. The first two share blocks where the disk can. */
const CP_FLAGS = Deno.build.os === "darwin" ? [["-Rpc"], ["-Rp"]] : [["-a", "--reflink=auto"], ["-a"]];
const MOST_COPIERS = 4;
/** Beyond this, loose ignored files are data that a copy can do without. */
const MOST_LOOSE_BYTES = 1024 ** 3;
/** The files in a virtualenv that hold the project's path. */
const PYTHON_POINTERS = ["*.pth", "*.egg-link", "__editable__*.py", "_*.py", "pyvenv.cfg", "direct_url.json"];

async function run(
  program: string,
  args: string[],
): Promise<{ success: boolean; out: string; error: string }> {
  const { success, stdout, stderr } = await new Deno.Command(program, { args, stdin: "null" }).output();
  const [out, error] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  return { success, out, error };
}

/** `text` with each mention of the folder `from` turned into `to`. */
export function relocated(text: string, from: string, to: string): string {
  const escaped = from.replace(/[^\w/]/g, "\\$&");
  return text.replace(new RegExp(`(?<![\\w.-])${escaped}(?![\\w.-])`, "g"), () => to);
}

/** Where a link at `file` in `from` must point from `to`: at the copy if it led inside, else where it led. */
export function relinked(target: string, file: string, from: string, to: string): string {
  const absolute = path.resolve(from, path.dirname(file), target);
  if (absolute !== from && !absolute.startsWith(`${from}/`)) return absolute;
  return path.isAbsolute(target) ? to + absolute.slice(from.length) : target;
}

/** Copies one file or link. One that has vanished is passed over. */
export function copyFile(from: string, to: string, file: string, isLink: boolean): void {
  unlessGone(() =>
    isLink
      ? Deno.symlinkSync(relinked(Deno.readLinkSync(`${from}/${file}`), file, from, to), `${to}/${file}`)
      : Deno.copyFileSync(`${from}/${file}`, `${to}/${file}`)
  );
}

async function copyInto(sources: string[], folder: string): Promise<void> {
  let cause = "";
  for (const flags of CP_FLAGS) {
    const { success, error } = await run("cp", [...flags, "--", ...sources, folder]);
    if (success) return;
    cause = error.split("\n")[0];
  }
  throw new GoalError(
    "io-error",
    `Cannot copy the ignored files: ${cause}`,
    "Check the free space, or set TMPDIR",
  );
}

async function copyFolder(from: string, to: string, folder: string): Promise<void> {
  const [source, copy] = [`${from}/${folder}`, `${to}/${folder}`];
  Deno.mkdirSync(copy, { recursive: true });
  const children = entriesOf(source).filter(({ name }) => !isCache(name)).map(({ name }) =>
    `${source}/${name}`
  );
  const copiers = Math.min(children.length, MOST_COPIERS);
  await Promise.all(
    Array.from(
      { length: copiers },
      (_, turn) => copyInto(children.filter((_, at) => at % copiers === turn), copy),
    ),
  );
  const find = async (...tests: string[]) =>
    (await run("find", [copy, ...tests, "-print0"])).out.split("\0").slice(0, -1);
  for (const link of await find("-type", "l")) {
    const target = Deno.readLinkSync(link);
    const moved = relinked(target, link.slice(to.length + 1), from, to);
    if (moved === target) continue;
    Deno.removeSync(link);
    Deno.symlinkSync(moved, link);
  }
  const launchers = ["bin", ".bin"].flatMap((bin) =>
    entriesOf(`${copy}/${bin}`).map(({ name }) => `${copy}/${bin}/${name}`)
  ).filter((file) => startOf(file, 1) === "#");
  const names = PYTHON_POINTERS.flatMap((name) => ["-o", "-name", name]).slice(1);
  const pointers = lstat(`${copy}/pyvenv.cfg`)
    ? await find("-maxdepth", "5", "-type", "f", "(", ...names, ")")
    : [];
  for (const file of [...launchers, ...pointers]) {
    const text = Deno.readTextFileSync(file);
    if (text.includes(from)) Deno.writeTextFileSync(file, relocated(text, from, to));
  }
}

/** Copies those of `ignored` that `to` lacks. */
export async function copyIgnored(from: string, to: string, ignored: readonly Ignored[]): Promise<void> {
  let room = MOST_LOOSE_BYTES;
  for (const { path: file, kind } of ignored) {
    const info = lstat(`${from}/${file}`);
    if (!info || lstat(`${to}/${file}`)) continue;
    Deno.mkdirSync(path.dirname(`${to}/${file}`), { recursive: true });
    if (kind === "folder") Deno.mkdirSync(`${to}/${file}`);
    else if (kind === "dependencies" || info.isDirectory) await copyFolder(from, to, file);
    else if (info.size <= room) {
      room -= info.size;
      copyFile(from, to, file, info.isSymlink);
    }
  }
}

/** Whether an ignored path must be copied to a fresh checkout. Build outputs and nested repositories need not. */
export const isNeeded = ({ kind }: Ignored): boolean => kind !== "output" && kind !== "repository";

/** Copies what git ignores in `from` to `to`, but for build outputs, caches and nested repositories. */
export async function provideDependencies(from: string, to: string): Promise<void> {
  const ignored = ignoredIn(from, (await readTree(from)).files);
  await copyIgnored(from, to, ignored.filter((it) => isNeeded(it) && it.kind !== "folder"));
}
