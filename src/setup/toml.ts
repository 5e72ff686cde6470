import { parse, patch } from "@decimalturn/toml-patch";
import { type Path, type Syntax, valueAt } from "./syntax.ts";

function edit(
  text: string,
  path: Path,
  change: (parent: Record<string, unknown>, key: string) => void,
): string {
  const root = parse(text);
  change(valueAt(root, path.slice(0, -1)) as Record<string, unknown>, String(path.at(-1)));
  return patch(text, root, { inlineTableStart: 2, ...!text && { trailingNewline: 1 } });
}

export const toml: Syntax = {
  parse(text) {
    try {
      return parse(text);
    } catch (error) {
      // The library's message quotes the line, which may hold a secret.
      const { line, message } = error as Error & { line: number };
      throw new SyntaxError(`line ${line} is not valid TOML: ${message.split("\n").at(-1)}`);
    }
  },
  add: (text, path, value) => edit(text, path, (parent, key) => parent[key] = value),
  remove: (text, path) => edit(text, path, (parent, key) => delete parent[key]),
  countComments: (text) => text.split("#").length - 1,
};
