import { YAMLException } from "js-yaml";
import { GoalError } from "../errors.ts";
import { isObject } from "./conform.ts";
import { parseBounded, parseStored } from "./read-yaml.ts";

/** Quotes what people leave bare and YAML would refuse or cut: a title with `: ` or ` #`, and `@name`. */
function withQuotes(yaml: string): string {
  return yaml
    .replace(/^(title: +)([^\s"'|>].*?)[ \t]*$(?!\n[ \t]+\S)/im, (_, key, text) => key + JSON.stringify(text))
    .replace(
      /^(?:(?:assignee|reporter):| *-) .*/gim,
      (line) => line.replace(/((?:^ *-|^\w+:|\[|,) *)(@[^\s,\]"']+)(?= *($|[,\]]))/g, `$1"$2"`),
    );
}

/** Reads the mapping in a Markdown file's front matter, or in a tool's settings. Scalars stay strings. */
export function parseFrontMatter(yaml: string, name: string): Record<string, unknown> {
  try {
    const value = parseBounded(withQuotes(yaml), name, parseStored);
    return isObject(value) ? value : {};
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const line = (error.mark?.line ?? 0) + 1;
    throw new GoalError(
      "invalid-input",
      `${name}:${line}: not valid YAML: ${error.reason}`,
      "Correct that line",
    );
  }
}
