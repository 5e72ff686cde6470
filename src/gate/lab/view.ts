// A view is the project as a run in the lab sees it: all its files, with the writes going elsewhere. It is mounted
// over the project's own path where the system allows that, and is otherwise a copy.
import path from "path-browserify";
import { git, isGitTree } from "../../git/git.ts";
import { GoalError } from "../../system/errors.ts";
import { entriesOf, lstat, removeAll, unlessGone } from "../../system/files.ts";
import { isWithin } from "../../system/workspace.ts";
import type { CheckSettings } from "../checks/command.ts";
import { Relocation } from "./relocation.ts";

export interface Project {
  root: string;
  /** The folders that a run must not change. None is inside another. */
  places: string[];
  /** Git's folder that all worktrees share. */
  common?: string;
  /** A folder for temporary files that is outside them all. */
  temporary: string;
}

export interface View {
  /** Where a command starts, and the program through which. */
  root: string;
  wrap: readonly string[];
  /** Undoes all that was written. */
  reset(): Promise<void>;
  /** Prepares files that are about to be put in the view's root. */
  adopt(folder: string): Promise<void>;
  /** `text` with the project's path turned into the view's. */
  relocate(text: string): string;
  settings(given: CheckSettings): CheckSettings;
}

const realPath = (file?: string) => file ? unlessGone(() => Deno.realPathSync(file)) : undefined;

export async function projectAt(root: string): Promise<Project> {
  const [top = root, common] = await isGitTree(root)
    ? (await git(root, ["rev-parse", "--show-toplevel", "--git-common-dir"])).split("\n", 2)
      .map((it) => Deno.realPathSync(path.resolve(root, it)))
    : [];
  // Cargo would take a build of the lab's code for a fresh build of the project's.
  const builds = lstat(`${root}/Cargo.toml`) && realPath(Deno.env.get("CARGO_TARGET_DIR"));
  const all = [...new Set([top, common, builds])].flatMap((it) => it || []);
  const places = all.filter((it) => !all.some((outer) => outer !== it && isWithin(outer, it)));
  const temporary = [Deno.env.get("TMPDIR"), "/tmp", "/var/tmp"].map(realPath)
    .find((it) => it && !places.some((place) => isWithin(place, it)));
  if (temporary) return { root, places, common, temporary };
  throw new GoalError("io-error", "Cannot find a temporary folder outside the project", "Set TMPDIR to one");
}

/** Runs a script of our own, in a view if one is given. Scripts can handle names that are not UTF-8, as Deno cannot. */
export async function shell(
  script: string,
  args: string[],
  view?: Pick<View, "root" | "wrap">,
): Promise<void> {
  const [program, ...rest] = [...view?.wrap ?? [], "/bin/sh", "-ec", script, "sh", ...args];
  const env = { LC_ALL: "C", GIT_CONFIG_PARAMETERS: "'core.hooksPath=/dev/null' 'core.fsmonitor=false'" };
  const command = new Deno.Command(program, { args: rest, cwd: view?.root, env, stdin: "null" });
  const { success, stderr } = await command.output();
  if (success) return;
  throw new GoalError(
    "io-error",
    `Cannot lay out the project's files: ${new TextDecoder().decode(stderr).split("\n")[0]}`,
    "Check their permissions and the free space, or set TMPDIR",
  );
}

/** $1 holds a folder for each place, with a link to it. The rest is the folder to start in, and the command. */
const MOUNT = `for layer in "$1"/*; do
  (cd "$layer" && mount -t overlay -o lowerdir=place,upperdir=upper,workdir=work,userxattr goal place/) || exit 126
done
cd "$2" && shift 2 && exec "$@"`;

/** A build daemon would work on the files that it sees itself, and not on the view. */
function withoutDaemons(env: Record<string, string>): Record<string, string> {
  const gradle = `${env.GRADLE_OPTS ?? Deno.env.get("GRADLE_OPTS") ?? ""} -Dorg.gradle.daemon=false`;
  return {
    ...env,
    GRADLE_OPTS: gradle,
    NX_DAEMON: "false",
    TURBO_DAEMON: "false",
    MSBUILDDISABLENODEREUSE: "1",
  };
}

/** An overlay file system in a mount namespace. Gives nothing where the system does not allow one. */
export async function mountedView({ root, places }: Project, folder: string): Promise<View | undefined> {
  const layers = `${folder}/layers`;
  // A user is root only for the mounts, since programs such as PostgreSQL refuse to run as root.
  const [enter, leave] = Deno.uid() === 0
    ? [["unshare", "-m"], []]
    : [["unshare", "-Urm"], ["unshare", `--map-user=${Deno.uid()}`, `--map-group=${Deno.gid()}`]];
  const wrap = [...enter, "/bin/sh", "-c", MOUNT, "sh", layers, root, ...leave];
  const writesTo = `${layers}/0/upper${root.slice(places[0].length)}`;
  const view: View = {
    root,
    wrap,
    async reset() {
      removeAll(layers);
      for (const [index, place] of places.entries()) {
        for (const name of ["upper", "work"]) {
          await Deno.mkdir(`${layers}/${index}/${name}`, { recursive: true });
        }
        await Deno.symlink(place, `${layers}/${index}/place`);
      }
    },
    adopt: () => Promise.resolve(),
    relocate: (text) => text,
    settings: (given) => ({
      ...given,
      root,
      writesTo,
      wrap: [...wrap, ...given.wrap ?? []],
      env: withoutDaemons(given.env),
    }),
  };
  await view.reset();
  return await shell("true", [], view).then(() => view, () => undefined);
}

/** Copies into each of the folders what its original holds and it lacks. $1 is the copies' prefix. */
const FILL = `prefix=$1; shift
for copy; do
  original=\${copy#"$prefix"}
  [ -d "$original" ] && [ ! -L "$original" ] && [ -d "$copy" ] || continue
  set --
  for entry in "$original"/* "$original"/.[!.]* "$original"/..?*; do
    [ -e "$prefix$entry" ] || [ -L "$prefix$entry" ] || { [ ! -e "$entry" ] && [ ! -L "$entry" ]; } || set -- "$@" "$entry"
  done
  [ $# = 0 ] || { cp -a ${Deno.build.os === "darwin" ? "-c" : "--reflink=auto"} "$@" "$copy" 2>&1 || true; } |
    { ! grep -v -e 'No such file' -e 'is a socket' >&2; }
done`;

/** Removes each file, and each folder whose original is none. $1 is the copies' prefix. */
const DISCARD = `prefix=$1; shift
for copy; do
  original=\${copy#"$prefix"}
  if [ -d "$copy" ] && [ ! -L "$copy" ] && [ -d "$original" ] && [ ! -L "$original" ]; then :; else printf '%s\\0' "$copy"; fi
done | xargs -0 rm -rf`;

/** Undoes what changed since the file $1 was made. $2 is the copies' prefix, and the rest starts a `find`. */
const UNDO = `stamp=$1 prefix=$2 discard=$3 fill=$4; shift 4
find "$@" -type d -cnewer "$stamp" -exec chmod u+rwx {} +
find "$@" -cnewer "$stamp" -print0 >"$stamp.changed"
xargs -0 sh -ec "$discard" sh "$prefix" <"$stamp.changed"
xargs -0 sh -ec "$fill" sh "$prefix" <"$stamp.changed"`;

/** Longer than a tick of the clock that file systems use. */
const TICK_MS = 15;

function foldersAbove(file: string): string[] {
  return file === "/" ? [] : [...foldersAbove(path.dirname(file)), path.dirname(file)];
}

/** A copy at `PREFIX/the/project's/path`, amid links to the project's surroundings, so that `../lib` is still found. */
export async function copiedView({ root, places, common }: Project, folder: string): Promise<View> {
  const [prefix, stamp] = [`${folder}/copy`, `${folder}/stamp`];
  const relocation = new Relocation(new Map(places.map((place) => [place, prefix + place])));
  // Git's objects are borrowed, and goal's own home holds other goals' workplaces.
  const spared = common ? [`${common}/objects`, `${common}/goal`] : [];
  const ways = new Set([...places, ...spared].flatMap(foldersAbove).concat(places));
  for (const it of [...ways, ...spared]) Deno.mkdirSync(prefix + it, { recursive: true });
  const inside = [...ways].filter((way) => places.some((place) => isWithin(place, way)));
  await shell(FILL, [prefix, ...inside.map((it) => prefix + it)]);
  const copies = places.map((place) => prefix + place);
  const mentions = await relocation.find(copies);
  if (common) {
    Deno.mkdirSync(`${prefix}${common}/objects/info`);
    Deno.writeTextFileSync(`${prefix}${common}/objects/info/alternates`, `${common}/objects\n`);
  }
  for (const way of [...ways].filter((it) => !inside.includes(it))) linkNeighbours(way, prefix, relocation);

  const env = { ...relocation.env(Deno.env.toObject()), ...relocation.python(`${folder}/python`) };
  const skipped = spared.flatMap((it) => ["-inum", `${lstat(prefix + it)!.ino}`, "-prune", "-o"]);
  return {
    root: prefix + root,
    wrap: [],
    async reset() {
      if (lstat(stamp)) await shell(UNDO, [stamp, prefix, DISCARD, FILL, ...copies, ...skipped]);
      relocation.rewrite(mentions);
      Deno.writeTextFileSync(stamp, "");
      await new Promise((done) => setTimeout(done, TICK_MS));
    },
    adopt: async (files) => relocation.rewrite(await relocation.find([files])),
    relocate: (text) => relocation.text(text),
    settings: (given) => ({
      ...given,
      root: prefix + root,
      shell: given.shell && relocation.text(given.shell),
      env: { ...env, ...given.env, ...relocation.env(given.env) },
    }),
  };
}

function linkNeighbours(folder: string, prefix: string, relocation: Relocation): void {
  const isReadable = lstat(folder)!.uid === Deno.uid() || lstat(folder)!.mode! & 0o004;
  for (const { name, isSymlink } of isReadable ? entriesOf(folder) : []) {
    const neighbour = path.join(folder, name);
    if (lstat(prefix + neighbour) || name === ".git") continue;
    Deno.symlinkSync(isSymlink ? relocation.path(neighbour) : neighbour, prefix + neighbour);
  }
}
