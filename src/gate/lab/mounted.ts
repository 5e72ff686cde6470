// The view on Linux: an overlay file system at the project's own path, in a mount namespace. Nothing is copied.
import { entriesOf, removeAll } from "../../system/files.ts";
import { type Footprint, shell, type View } from "./view.ts";

/** Without `volatile`, the end of each run would sync the whole disk. */
const OVERLAY = "lowerdir=place,upperdir=upper,workdir=work,userxattr,volatile";

/** $1 holds a folder for each place, with a link to it. The rest is the folder to start in, and the command. */
const MOUNT = `for layer in "$1"/*; do
  (cd "$layer" && rm -rf work/work && mount -t overlay -o ${OVERLAY} goal place/) || exit 126
done
cd "$2" && shift 2 && exec "$@"`;

/** Programs that hand a path to a server outside the namespace, which would find the real project there, or need root. */
const OUTSIDERS = "docker docker-compose podman nerdctl bazel bazelisk buck2 mvnd watchman sudo";

/** Fails if a mount inside a place would be hidden. Then fills $1 with stand-ins, which note that they were called. */
const PREPARE = `folder=$1; shift; mounts=$(findmnt -ln -o TARGET)
for place; do case "\n$mounts" in *"\n$place/"*) exit 1; esac; done
mkdir "$folder"; printf '#!/bin/sh\\n: >"$0.called"; exit 126\\n' >"$folder/.script"; chmod +x "$folder/.script"
for name in ${OUTSIDERS}; do ! command -v $name || ln -s .script "$folder/$name"; done`;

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

/** Gives nothing where the system allows no such mount. */
export async function mountedView({ root, places }: Footprint, folder: string): Promise<View | undefined> {
  const [layers, standIns] = [`${folder}/layers`, `${folder}/stand-ins`];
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
      env: { ...withoutDaemons(given.env), PATH: `${standIns}:${given.env.PATH ?? Deno.env.get("PATH")}` },
    }),
    // An overlay is a device of its own, and cannot rename the folders that lie under it.
    hindered: ({ result, output }) =>
      entriesOf(standIns).some(({ name }) => name.endsWith(".called"))
      || (result !== "pass" && /\bEXDEV\b|cross-device link/i.test(output)),
  };
  await view.reset();
  return await shell(PREPARE, [standIns, ...places]).then(() => shell("true", [], view))
    .then(() => view, () => undefined);
}
