// What must not be committed with a goal: local paths and credentials.
import { lintSource } from "@secretlint/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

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

/** Without the rule that lets a comment in the text switch the others off. */
const RULES = rules.filter((rule) => !rule.meta.id.endsWith("filter-comments")).map((rule) => ({
  id: rule.meta.id,
  rule,
}));

async function credentials(text: string): Promise<Leak[]> {
  const { messages } = await lintSource({
    source: { content: text, filePath: "evidence.md", ext: ".md", contentType: "text" },
    options: { config: { rules: RULES }, noPhysicFilePath: true },
  });
  return messages.map(({ range: [start, end], ruleId }) => {
    // Some rules report only the start of a secret, so the rest of its line goes with it.
    const lineEnd = text.indexOf("\n", end);
    const what = `a credential (${ruleId.replace(/^.*secretlint-rule-/, "")})`;
    return { start, end: lineEnd < 0 ? text.length : lineEnd, what, standIn: "[redacted]" };
  });
}

/** The leaks in `text`, in order. Where two overlap, the first covers both. */
export async function findLeaks(text: string, root: string): Promise<Leak[]> {
  const found = [...localPaths(text, root), ...await credentials(text)].sort((a, b) =>
    a.start - b.start || b.end - a.end
  );
  const leaks: Leak[] = [];
  for (const leak of found) {
    const last = leaks.at(-1);
    if (last && leak.start < last.end) last.end = Math.max(last.end, leak.end);
    else leaks.push(leak);
  }
  return leaks;
}

/** One line for each leak, naming file and line but never the leaked text. */
export async function describeLeaks(name: string, text: string, root: string): Promise<string[]> {
  let line = 1;
  let position = text.indexOf("\n");
  return [...new Set((await findLeaks(text, root)).map(({ start, what }) => {
    for (; position >= 0 && position < start; position = text.indexOf("\n", position + 1)) line++;
    return `${name}:${line}: holds ${what}`;
  }))];
}
