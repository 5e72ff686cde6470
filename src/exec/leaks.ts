// What must not be committed with a goal: local paths and credentials.

export interface Leak {
  start: number;
  end: number;
  what: string;
  /** What to put in its place. */
  standIn: string;
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

function localPaths(text: string, root: string): Leak[] {
  const home = Deno.env.get("HOME")?.replace(/\/+$/, "");
  const homes = ["/(?:home|Users)/[\\w.-]+", "/root", ...home ? [literal(home)] : []].join("|");
  // A path that goes on from a host name or another path is not the same path.
  const whole = (path: string) => new RegExp(`(?<![\\w.~-])(?:${path})(?![\\w-])`, "g");
  const kinds: [RegExp | false, string, string][] = [
    [/file:\/\/(?:localhost)?(?=\/)/gi, "a file: link", "file "],
    // A root of one short name, such as /app, is also a common part of other paths.
    [
      root !== "/" && (root.lastIndexOf("/") > 0 ? new RegExp(literal(root), "g") : whole(literal(root))),
      "the workspace's absolute path",
      ".",
    ],
    [whole(homes), "a path in a home folder", "~"],
    [/\b[A-Za-z]:\\+Users\\+[\w.-]+/g, "a path in a home folder", "~"],
  ];
  return kinds.flatMap(([pattern, what, standIn]) =>
    pattern
      ? [...text.matchAll(pattern)].map((it) => ({
        start: it.index,
        end: it.index + it[0].length,
        what,
        standIn,
      }))
      : []
  );
}

/** Nearly every credential has one of these, and loading the scanner takes as long as a whole write. */
const TOKEN_LIKE = /[\w+/=-]{20}|:\/\/\S*@|_auth/;

/** The leaks in `text`, in order. Where two overlap, the first covers both. `quick` will do for a warning. */
export async function findLeaks(text: string, root: string, quick = false): Promise<Leak[]> {
  const secrets = quick && !TOKEN_LIKE.test(text)
    ? []
    : await (await import("./credentials.ts")).credentials(text);
  const found = [...localPaths(text, root), ...secrets].sort((a, b) => a.start - b.start || b.end - a.end);
  const leaks: Leak[] = [];
  for (const leak of found) {
    const last = leaks.at(-1);
    if (last && leak.start < last.end) last.end = Math.max(last.end, leak.end);
    else leaks.push(leak);
  }
  return leaks;
}

/** One line for each leak, naming file and line but never the leaked text. */
export async function describeLeaks(
  name: string,
  text: string,
  root: string,
  quick = false,
): Promise<string[]> {
  let line = 1;
  let position = text.indexOf("\n");
  return [...new Set((await findLeaks(text, root, quick)).map(({ start, what }) => {
    for (; position >= 0 && position < start; position = text.indexOf("\n", position + 1)) line++;
    return `${name}:${line}: holds ${what}`;
  }))];
}
