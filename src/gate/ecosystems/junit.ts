// Reads JUnit XML, which most runners can write.
import { XMLParser } from "fast-xml-parser";
import { isAbsolute, join } from "node:path";
import type { Project } from "./ecosystem.ts";
import { ECOSYSTEMS } from "./ecosystems.ts";
import { NAME_SEPARATOR, type Result } from "./report.ts";

type Text = { message?: string; "#text"?: string };

interface Element {
  name?: string;
  classname?: string;
  file?: string;
  status?: string;
  testsuites?: Element[];
  testsuite?: Element[];
  testcase?: Element[];
  failure?: Text[];
  error?: Text[];
  skipped?: Text[];
  "system-out"?: Text[];
}

const parser = new XMLParser({
  ignoreAttributes: (name) => !/^(?:name|classname|file|status|message)$/.test(name),
  attributeNamePrefix: "",
  alwaysCreateTextNode: true,
  parseTagValue: false,
  htmlEntities: true,
  processEntities: { maxTotalExpansions: Infinity, maxExpandedLength: Infinity },
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
});

/** What runners call a failure of a whole class or file. */
const NO_TEST = /^(?:|initializationError|classMethod|\(unnamed\)|\(unhandled error\)|\(uncaught error\))$/;

/** Bun nests its suites, and gives them in `classname` innermost first. */
function casesIn(element: Element, titles: string[] = []): Element[] {
  const suites = [...element.testsuites ?? [], ...element.testsuite ?? []];
  const cases = (element.testcase ?? []).map((test) =>
    test.classname === [...titles].reverse().join(NAME_SEPARATOR)
      ? { ...test, classname: titles.join(NAME_SEPARATOR) }
      : test
  );
  const inner = suites.flatMap((suite) => casesIn(suite, element.file ? [...titles, suite.name ?? ""] : []));
  return [...cases, ...inner].map((test) => ({ file: element.file, ...test }));
}

/** A class name may start with the file's path or module, which is no part of a test's name. */
function withoutFile(classname: string, file = ""): string {
  const stem = /([^/]+?)(?:\.\w+)?$/.exec(file)?.[1] ?? "";
  const parts = classname.split(/[.$\\]/);
  return parts.includes(stem) ? parts.slice(parts.indexOf(stem) + 1).join(NAME_SEPARATOR) : classname;
}

/** The message of ctest and nextest only says that the test failed. */
function messageOf({ message, "#text": text }: Text, output = ""): string | undefined {
  if (message && !/^Failed$|^thread .* panicked at/.test(message)) return message;
  const explained = text?.replace(/^thread .*\n/, "").split(/\n\s+at |\n\n\/|\nnote: |\nstack backtrace/)[0];
  return explained || /^.*(?:fail|assert|error).*/im.exec(output)?.[0] || output;
}

export interface JunitFile {
  text: string;
  /** Where it lies in the project, if the check wrote it unasked. */
  path?: string;
  /** Where its runner ran, if it was asked for. */
  cwd?: string;
}

/** A file that is cut short or is no JUnit XML gives nothing. */
export function readJunit({ text, path = "", cwd = "." }: JunitFile, project: Project): Result[][] {
  let root: Element;
  try {
    root = parser.parse(text.replace(/<!DOCTYPE[^]*?(?=<testsuite)/, ""));
  } catch {
    return [];
  }
  if (!root.testsuites && !root.testsuite) return [];
  return [
    casesIn(root).map((test): Result => {
      const { name = "", classname = "" } = test;
      const given = test.file ?? (/\/.*\.\w+$/.test(classname) ? classname : undefined);
      const file = given && !isAbsolute(given) ? join(cwd, given) : given
        ?? ECOSYSTEMS.map(({ locate }) => locate?.({ classname, name, path }, project)).find(Boolean);
      const [failure] = test.failure ?? test.error ?? [];
      const message = failure && messageOf(failure, test["system-out"]?.[0]["#text"]);
      if (failure && NO_TEST.test(name)) return { status: "unloaded", file, message: message ?? "" };
      const group = name.startsWith(classname) || classname === given ? "" : withoutFile(classname, file);
      const status = failure ? "fail" : test.skipped || test.status === "disabled" ? "skip" : "pass";
      return { name: group ? group + NAME_SEPARATOR + name : name, file, status, message };
    }),
  ];
}
