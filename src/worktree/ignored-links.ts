import { fromMarkdown } from "mdast-util-from-markdown";
import path from "path-browserify";
import { lstat } from "./files.ts";
import { gitList, isGitTree } from "./git.ts";

interface Node {
  url?: string;
  position?: { start: { line: number } };
  children?: Node[];
}

function linksIn(text: string): { target: string; line: number }[] {
  // Most evidence is logs with no link at all, and parsing them is slow.
  if (!/\][(:]/.test(text)) return [];
  const links = [];
  for (const pending: Node[] = [fromMarkdown(text)]; pending.length > 0;) {
    const { url, position, children = [] } = pending.pop()!;
    for (const child of children) pending.push(child);
    const target = url?.replace(/[#?].*/, "").replaceAll("%20", " ");
    if (target && !/^([a-z][a-z0-9+.-]*:|\/\/)/i.test(target)) {
      links.push({ target, line: position!.start.line });
    }
  }
  return links.reverse();
}

/** Warnings for links to files that git ignores, which will lead nowhere in a clone. `name` is relative to `root`. */
export async function ignoredLinks(
  root: string,
  files: readonly { name: string; text: string }[],
): Promise<string[]> {
  const links = files.flatMap(({ name, text }) =>
    linksIn(text).flatMap(({ target, line }) => {
      // Evidence is written elsewhere and imported, so a link may start at the file or at the workspace's root.
      const beside = path.join(path.dirname(name), target);
      const staysInRecord = beside.startsWith(name.replace(/attempts\/[^/]+\/(evidence\/)?[^/]+$/, ""));
      if (staysInRecord && lstat(`${root}/${beside}`)) return [];
      const file = target.startsWith("..") ? beside : path.join(".", target);
      return file.startsWith("..")
        ? []
        : [{ file, warning: `${name}:${line}: links to ${target}, which git ignores` }];
    })
  );
  if (links.length === 0 || !await isGitTree(root)) return [];
  const input = links.map(({ file }) => `${file}\0`).join("");
  const ignored = new Set(await gitList(root, ["check-ignore", "-z", "--stdin"], { input, allow: [1, 128] }));
  return links.filter(({ file }) => ignored.has(file)).map(({ warning }) => warning);
}
