// HTML and SVG from templates in which every value is text, unless it came from another such template.
import { printable } from "../../system/text.ts";

export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(render).join("");
  if (content === false || content === undefined) return "";
  return printable(String(content))
    .replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`)
    // U+FFFE and U+FFFF are not allowed in XML, even when escaped.
    .replace(/[\ufffe\uffff]/g, "\ufffd");
}

/** A line end in the template, with its indentation, only lays out the source and is left out. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.map((part, n) => part.replace(/\n */g, "") + render(values[n])).join(""));
}
