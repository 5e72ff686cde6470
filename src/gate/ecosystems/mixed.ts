// Files that are part test and part code, such as manifests and makefiles.
import { applyEdits, modify, parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml, stringify as stringifyToml } from "smol-toml";
import { sortedBy, withLf, withoutBom } from "../../system/text.ts";

export interface Mixed {
  /** The file is source code with tests inside, and not a manifest. */
  isSource?: boolean;
  /** Its tests run only under a check whose text or settings match this. */
  onlyFor?: RegExp;
  /** The file's tests and test settings, in a form that can be compared. Empty if it has none. */
  tests(text: string): string;
  /** All else in the file, in a form that can be compared. */
  code(text: string): string;
  /** The file with the tests of `tests` and all else of `code`. */
  graft(code: string, tests: string): string;
  /** As `graft`, where the tests are the starting ones and the code is today's. */
  restore?(today: string, start: string): string;
  /** As `graft`, where the tests are today's and the code is the starting one. */
  backport?(start: string, today: string): string;
}

type Path = (string | number)[];
type Table = Record<string | number, unknown>;

interface Syntax {
  parse(text: string): unknown;
  /** Removes the key if there is no value. */
  set(text: string, path: Path, value: unknown): string;
}

const JSONC: Syntax = {
  parse: (text) => parseJsonc(withoutBom(text)),
  set(text, path, value) {
    const indent = /^[ \t]+/m.exec(text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
    return applyEdits(text, modify(text, path, value, { formattingOptions }));
  },
};

const TOML: Syntax = {
  parse: (text) => parseToml(withoutBom(text)),
  set(text, path, value) {
    const root: Table = parseToml(withoutBom(text));
    // A setting of a list's element, such as `[[bin]]`, goes with the element.
    const parent = path.slice(0, -1).reduce<Table | undefined>(
      (table, key, index) =>
        table && (table[key] ??= path.slice(index).some(Number.isInteger) ? undefined : {}) as Table,
      root,
    );
    if (!parent) return text;
    parent[path.at(-1)!] = value;
    return stringifyToml(root);
  },
};

/** A file in which the keys whose dotted path matches `judging` are test settings. A broken file has none. */
function structured(syntax: Syntax, judging: RegExp) {
  function entriesOf(value: unknown, path: Path): [Path, unknown][] {
    if (judging.test(path.join(".")) || typeof value !== "object" || !value || value instanceof Date) {
      return [[path, value]];
    }
    const children = Array.isArray(value)
      ? [...value.entries()]
      : sortedBy(Object.entries(value), ([key]) => key);
    return children.flatMap(([key, child]) => entriesOf(child, [...path, key]));
  }
  /** By the JSON of their paths. */
  function settings(text: string, isJudging = true): Map<string, unknown> {
    const entries = entriesOf(attempt(() => syntax.parse(text)) ?? {}, []);
    const chosen = entries.filter(([path]) => judging.test(path.join(".")) === isJudging);
    return new Map(chosen.map(([path, value]) => [JSON.stringify(path), value]));
  }
  function withSettings(text: string, wanted: Map<string, unknown>): string {
    const present = settings(text);
    return [...new Set([...present.keys(), ...wanted.keys()])]
      .filter((key) => canonical(present.get(key)) !== canonical(wanted.get(key)))
      .reduce(
        (edited, key) => attempt(() => syntax.set(edited, JSON.parse(key), wanted.get(key))) ?? edited,
        text,
      );
  }
  const listed = (entries: Map<string, unknown>) =>
    [...entries].map(([key, value]) => `${key} ${canonical(value)}`).join("\n");
  const mixed: Mixed = {
    tests: (text) => listed(settings(text)),
    code: (text) => listed(settings(text, false)),
    graft: (code, tests) => withSettings(code, settings(tests)),
  };
  return { mixed, settings, withSettings };
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** JSON with sorted keys. */
function canonical(whole: unknown): string {
  return JSON.stringify(whole, (_, value) => {
    if (typeof value === "bigint") return String(value);
    const isTable = typeof value === "object" && value && !Array.isArray(value);
    return isTable ? Object.fromEntries(sortedBy(Object.entries(value), ([key]) => key)) : value;
  });
}

/** Writing TOML anew drops its comments, so whole tables are moved as text where that gives the same values. */
export function tomlKeys(judging: RegExp): Mixed {
  const { mixed } = structured(TOML, judging);
  const tables = iniSections((name) =>
    name.split(".").some((_, last, keys) => judging.test(keys.slice(0, last + 1).join(".")))
  );
  return {
    ...mixed,
    graft(code, tests) {
      const moved = tables.graft(code, tests);
      const isExact = mixed.tests(moved) === mixed.tests(tests) && mixed.code(moved) === mixed.code(code);
      return isExact ? moved : mixed.graft(code, tests);
    },
  };
}

export const jsonKeys = (judging: RegExp): Mixed => structured(JSONC, judging).mixed;

/** A JSON manifest with named commands under `scripts`, and its runners' settings under `others`. */
export function jsonScripts(scripts: string, others: readonly string[]): Mixed {
  const { mixed, settings, withSettings } = structured(
    JSONC,
    new RegExp(`^(?:${scripts}\\..+|${others.join("|")})$`),
  );
  return {
    ...mixed,
    // Keeps newly added scripts, except `pre` and `post` hooks of a script that existed at the start.
    restore(today, start) {
      const then = settings(start);
      const added = [...settings(today)].filter(([key]) => {
        const [section, name] = JSON.parse(key);
        return section === scripts && !then.has(key)
          && !then.has(JSON.stringify([section, name.replace(/^(?:pre|post)/, "")]));
      });
      return withSettings(today, new Map([...then, ...added]));
    },
  };
}

/** A part of a file. One that judges the work has a `place`, which is the same in each version of the file. */
export interface Part {
  text: string;
  place?: string;
  /** Adds it to a version that has no part in its place. By default it goes after `place`, or for "" at the end. */
  addTo?(file: string): string;
}

export function fromParts(split: (text: string) => Part[]): Mixed {
  const testParts = (text: string) => split(withLf(text)).filter(({ place }) => place !== undefined);
  return {
    tests: (text) => testParts(text).map(({ text }) => text.trim()).join("\n"),
    code: (text) =>
      split(withLf(text)).map(({ text, place }) => place === undefined ? text : "").join("").trim(),
    graft(code, tests) {
      const pending = testParts(tests);
      // Put each test part where the one that it replaces was, since position can matter.
      const grafted = split(withLf(code)).map(({ text, place }) => {
        if (place === undefined) return text;
        const index = pending.findIndex((part) => part.place === place);
        return index < 0
          ? ""
          : pending.splice(index, 1)[0].text.replace(/\n?$/, text.endsWith("\n") ? "\n" : "");
      }).join("");
      return pending.reduce(
        (file, { text, place, addTo }) =>
          addTo?.(file) ?? (place ? file.replace(place, () => place + text) : `${file}\n${text}`),
        grafted,
      );
    },
  };
}

/** An INI file: the sections with the chosen names. */
export function iniSections(isChosen: (name: string) => boolean): Mixed {
  return fromParts((text) =>
    text.split(/^(?=\[.+\])/m).map((section) => ({
      text: section,
      place: isChosen(/^\[+([^\]]+)\]/.exec(section)?.[1] ?? "") ? "" : undefined,
    }))
  );
}

/** A makefile: the rules and variables whose name matches `names`. */
export function makeRules(names: RegExp): Mixed {
  return fromParts((text) =>
    text.split(/(?<!\\\n)^(?=\S)/m).map((block) => {
      const name = /^([\w./-]+)[^:=\n]*[:=]/.exec(block)?.[1] ?? "";
      return { text: block, place: names.test(name) || name === ".IGNORE" ? "" : undefined };
    })
  );
}

/** Where the item that starts at `from` ends: at its semicolon, or at the brace that closes its first one. */
function itemEnd(text: string, from: number): number {
  const token = /r(#*)"[^]*?"\1|"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\.)'|\/\/.*|\/\*[^]*?\*\/|[{};]/g;
  token.lastIndex = from;
  for (let depth = 0, match; (match = token.exec(text));) {
    if (match[0] === "{") depth++;
    else if (match[0] === "}" ? --depth <= 0 : match[0] === ";" && depth === 0) return token.lastIndex;
  }
  return text.length;
}

/** The items of source code that begin at each match of `start`, as parts in one place. */
export function bracedParts(text: string, start: RegExp, place: string): Part[] {
  const parts: Part[] = [];
  let position = 0;
  for (const { index } of text.matchAll(start)) {
    if (index < position) continue;
    parts.push({ text: text.slice(position, index) });
    position = itemEnd(text, index);
    if (text[position] === ",") position++;
    parts.push({ text: text.slice(index, position), place });
  }
  return [...parts, { text: text.slice(position) }];
}
