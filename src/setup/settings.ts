// Putting our entries into a settings file, and taking them out. Text in, text out.
import { isObject } from "../model/base/conform.ts";
import { withoutBom } from "../model/base/text.ts";
import { json } from "./json.ts";
import { type Path, type Syntax, valueAt } from "./syntax.ts";
import { toml } from "./toml.ts";

export interface SettingsEntry {
  /** The key that holds the value, or the list that it joins. */
  path: string[];
  value: unknown;
  /** Set for a member of a list. */
  listed?: boolean;
  /** Recognises our entry by its command, even if edited. An entry without it, like `version`, is not only ours. */
  command?: RegExp;
}

/** Where `entry` lies under `node`, which is at `path`. A hook may be grouped with the user's own. */
function find(node: unknown, path: Path, entry: SettingsEntry): Path | undefined {
  if (Array.isArray(node)) return node.map((it, index) => find(it, [...path, index], entry)).find(Boolean);
  if (!isObject(node)) return undefined;
  const isOurs = entry.command?.test([node.command, node.args].flat().join(" "));
  return isOurs ? path : find(node.hooks, [...path, "hooks"], entry);
}

function add(syntax: Syntax, text: string, entry: SettingsEntry): string {
  const root = syntax.parse(text);
  const { path, listed, value } = entry;
  for (let depth = 0; depth < path.length; depth++) {
    const parent = valueAt(root, path.slice(0, depth));
    if (!isObject(parent)) {
      throw new SyntaxError(`${path.slice(0, depth).join(".") || "it"} must be a mapping`);
    }
    if (parent[path[depth]] !== undefined) continue;
    const nested = path.slice(depth + 1).reduceRight(
      (inner, key) => ({ [key]: inner }),
      listed ? [value] : value,
    );
    return syntax.add(text, path.slice(0, depth + 1), nested);
  }
  const present = valueAt(root, path);
  if (!entry.command || find(present, path, entry)) return text;
  if (listed && Array.isArray(present)) return syntax.add(text, [...path, present.length], value);
  throw new SyntaxError(`${path.join(".")} ${listed ? "must be a list" : "is already another program"}`);
}

/** Removes our entry, and any list or mapping that is left empty, unless that would lose a comment. */
function remove(syntax: Syntax, text: string, entry: SettingsEntry): string {
  const root = syntax.parse(text);
  const path = find(valueAt(root, entry.path), entry.path, entry);
  if (!path) return text;
  let result = syntax.remove(text, path);
  for (let depth = path.length - 1; depth > 0; depth--) {
    const holder = path.slice(0, depth);
    if (Object.keys(valueAt(root, holder) as object).length > 1 && path[depth] !== "hooks") break;
    const wider = syntax.remove(text, holder);
    if (syntax.countComments(wider) < syntax.countComments(result)) break;
    result = wider;
  }
  return remove(syntax, result, entry);
}

/** A settings file with some entries of ours. Its methods throw a SyntaxError for text that they cannot edit. */
export class Settings {
  private readonly syntax: Syntax;

  constructor(readonly path: string, private readonly entries: readonly SettingsEntry[]) {
    this.syntax = path.endsWith(".toml") ? toml : json;
  }

  install(text = ""): string {
    return this.edit(text, add);
  }

  /** Gives nothing if the file held only what we added. */
  uninstall(text: string): string | undefined {
    const rest = this.edit(text, remove);
    if (rest === text || this.syntax.countComments(rest) > 0) return rest;
    const shared = this.entries.filter((entry) => !entry.command).map(({ path }) => path[0]);
    return Object.keys(this.syntax.parse(withoutBom(rest)) as object).every((key) => shared.includes(key))
      ? undefined
      : rest;
  }

  private edit(text: string, change: typeof add): string {
    const body = withoutBom(text);
    return text.slice(0, text.length - body.length)
      + this.entries.reduce((edited, entry) => change(this.syntax, edited, entry), body);
  }
}
