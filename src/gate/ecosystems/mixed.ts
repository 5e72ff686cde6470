// Files that are part test and part code, such as manifests and makefiles.
import { parse as parseJsonc } from "jsonc-parser";
import { withLf, withoutBom } from "../../system/text.ts";

export interface Mixed {
  /** The file is source code with tests inside, and not a manifest. */
  isSource?: boolean;
  /** Its tests run only under a check whose text or settings match this. */
  onlyFor?: RegExp;
  /** The file's tests and test settings, in a form that can be compared. Empty if it has none. */
  tests(text: string): string;
  /** The file with the tests of `tests` and all else of `code`. */
  graft(code: string, tests: string): string;
  /** As `graft`, where the tests are the starting ones and the code is today's. */
  restore?(today: string, start: string): string;
  /** As `graft`, where the tests are today's and the code is the starting one. */
  backport?(start: string, today: string): string;
}

type Json = Record<string, unknown>;

const format = (json: Json): string => `${JSON.stringify(json, null, 2)}\n`;

const parsed = (text: string): Json => ({ ...parseJsonc(withoutBom(text)) });

/** A JSON manifest whose named commands lie under `scripts`, and whose runners' settings under `others`. */
export function jsonKeys(scripts: string, others: readonly string[]): Mixed {
  const pick = (json: Json): Json => Object.fromEntries([scripts, ...others].map((key) => [key, json[key]]));
  const sorted = (_: string, value: unknown) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
  return {
    tests: (text) => JSON.stringify(pick(parsed(text)), sorted).replace(/^\{\}$/, ""),
    graft: (code, tests) => format({ ...parsed(code), ...pick(parsed(tests)) }),
    restore(todayText, startText) {
      const [today, start] = [parsed(todayText), parsed(startText)];
      const [now, then] = [Object(today[scripts]), Object(start[scripts])];
      // Keep newly added scripts, except `pre` and `post` hooks of a script that existed at the start.
      const added = Object.entries(now).filter(([name]) =>
        !(name in then || name.replace(/^(pre|post)/, "") in then)
      );
      const kept = { ...then, ...Object.fromEntries(added) };
      return format({ ...today, ...pick(start), ...added.length > 0 && { [scripts]: kept } });
    },
  };
}

/** A JSON file in which the keys that match `keys` judge the work, at the top or under `section`. */
export function jsonOptions(section: string, keys: RegExp): Mixed {
  const only = (json: unknown, judging: boolean): Json =>
    Object.fromEntries(Object.entries(Object(json)).filter(([key]) => keys.test(key) === judging).sort());
  const mix = (code: unknown, tests: unknown): Json => ({ ...only(code, false), ...only(tests, true) });
  function graft(codeText: string, testsText: string): string {
    const [code, tests] = [parsed(codeText), parsed(testsText)];
    return format({ ...mix(code, tests), [section]: mix(code[section], tests[section]) });
  }
  return { graft, tests: (text) => graft("", text) === graft("", "") ? "" : graft("", text) };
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

/** An INI or TOML file: the sections whose name matches `sections`, and elsewhere the keys that match `keys`. */
export function iniSections(sections: RegExp, keys?: RegExp): Mixed {
  return fromParts((text) =>
    text.split(/^(?=\[+[\w.:"' -]+\]+[ \t]*(?:#.*)?$)/m).flatMap((section): Part[] => {
      const [header = "", name = ""] = /^\[+([^\]]+)\].*\n/.exec(section) ?? [];
      if (sections.test(name)) return [{ text: section, place: "" }];
      return section.split(/^/m).map((line) => ({
        text: line,
        place: keys?.test(line.split("=")[0].trim()) ? header : undefined,
      }));
    })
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
