// The view where nothing can be mounted: a copy, to which all that names the project is pointed.
import path from "path-browserify";
import { sleep } from "../../system/clock.ts";
import { entriesOf, lstat } from "../../system/files.ts";
import { isWithin } from "../../system/workspace.ts";
import { Relocation } from "./relocation.ts";
import { type Footprint, shell, type View } from "./view.ts";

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
const TICK_SECONDS = 0.015;

function foldersAbove(file: string): string[] {
  return file === "/" ? [] : [...foldersAbove(path.dirname(file)), path.dirname(file)];
}

/** A copy at `PREFIX/the/project's/path`, amid links to the project's surroundings, so that `../lib` is still found. */
export async function copiedView(footprint: Footprint, folder: string): Promise<View> {
  const { root, places, common } = footprint;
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

  const env = {
    ...relocation.env({ ...Deno.env.toObject(), ...footprint.env }),
    ...relocation.python(`${folder}/python`),
  };
  const skipped = spared.flatMap((it) => ["-inum", `${lstat(prefix + it)!.ino}`, "-prune", "-o"]);
  return {
    root: prefix + root,
    wrap: [],
    async reset() {
      if (lstat(stamp)) await shell(UNDO, [stamp, prefix, DISCARD, FILL, ...copies, ...skipped]);
      relocation.rewrite(mentions);
      Deno.writeTextFileSync(stamp, "");
      await sleep(TICK_SECONDS);
    },
    adopt: async (files) => relocation.rewrite(await relocation.find([files])),
    relocate: (text) => relocation.text(text),
    settings: (given) => ({
      ...given,
      root: prefix + root,
      shell: given.shell && relocation.text(given.shell),
      env: { ...env, ...given.env, ...relocation.env(given.env) },
    }),
    hindered: () => false,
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
