// Layout for a terminal. Measuring wide characters is slow to load, so views get a `Screen` and never import one.
import stringWidth from "fast-string-width";
import { wrapAnsi } from "fast-wrap-ansi";
import { oneLine } from "./text.ts";

const STYLES = {
  bold: [1, 22],
  dim: [2, 22],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  cyan: [36, 39],
};
export type Style = keyof typeof STYLES;

const STATE_STYLES: Record<string, Style> = {
  achieved: "green",
  proven: "green",
  pass: "green",
  ready: "green",
  working: "cyan",
  regressed: "red",
  stale: "yellow",
  waiting: "yellow",
  paused: "yellow",
  unknown: "yellow",
  blocked: "red",
  fail: "red",
  failed: "red",
  timed: "red",
  timeout: "red",
  could: "red",
  "not-run": "red",
};

/** What a command may do with the terminal. */
export interface Tty {
  print(text: string): void;
  screen(): Promise<Screen>;
}

const GAP = "  ";
const NARROWEST_TEXT = 20;
const BAR_CELLS = 20;

export class Screen {
  constructor(readonly width: number, readonly colour: boolean) {}

  paint(style: Style, text: string): string {
    const [on, off] = STYLES[style];
    return this.colour && text ? `\x1b[${on}m${text}\x1b[${off}m` : text;
  }

  /** Colours a phrase by the state that its first word names. */
  state(phrase: string): string {
    if (/ caveats?$/.test(phrase)) return this.paint("yellow", phrase);
    return this.paint(STATE_STYLES[/^[\w-]*/.exec(phrase)![0].toLowerCase()] ?? "dim", phrase);
  }

  measure(text: string): number {
    return stringWidth(text);
  }

  /** Cuts unpainted text to one line of at most `width` columns. */
  fit(text: string, width: number): string {
    const line = oneLine(text).replaceAll("\t", " ");
    if (stringWidth(line) <= width) return line;
    const options = { hard: true, wordWrap: false, trim: false };
    return `${
      wrapAnsi(line.slice(0, 16 * width), Math.max(2, width - 1), options).split("\n")[0].trimEnd()
    }…`;
  }

  /** Wraps `text` after `lead`, and indents the following lines to match. */
  wrap(text: string, lead = ""): string {
    const indent = stringWidth(lead);
    const width = Math.max(NARROWEST_TEXT, this.width - indent);
    const lines = text.replaceAll("\t", "  ").split("\n").flatMap((line) => {
      if (stringWidth(line) <= width) return [line];
      return wrapAnsi(line, width, { hard: true }).split("\n");
    });
    return (lead + lines.join(`\n${" ".repeat(indent)}`)).replace(/ +$/gm, "");
  }

  /** Labels in one column, and their text wrapped beside them. */
  fields(rows: readonly (readonly [string, string])[], indent = ""): string {
    const width = Math.max(...rows.map(([label]) => stringWidth(label)));
    return rows.map(([label, text]) => this.wrap(text, indent + pad(label, width) + GAP)).join("\n");
  }

  /** Aligned columns. The last is free text, and is cut to what room is left. */
  table(header: readonly string[], rows: readonly (readonly string[])[]): string {
    const last = header.length - 1;
    const widths = header.slice(0, last).map((title, column) =>
      rows.reduce((widest, row) => Math.max(widest, stringWidth(row[column])), title.length)
    );
    const room = this.width - widths.reduce((sum, width) => sum + width + GAP.length, 0);
    const cells = (row: readonly string[]) =>
      widths.map((width, column) => pad(row[column], width) + GAP).join("");
    // When the other columns leave too little room, the text goes on a line of its own.
    const line = (row: readonly string[]) =>
      room >= NARROWEST_TEXT
        ? cells(row) + this.fit(row[last], room)
        : `${cells(row).trimEnd()}\n${GAP}${this.fit(row[last], this.width - GAP.length)}`;
    const head = room >= NARROWEST_TEXT ? line(header) : cells(header).trimEnd();
    return [this.paint("dim", head), ...rows.map(line)].join("\n");
  }

  bar(done: number, total: number): string {
    // The bar is full only when all is done, and empty only when nothing is.
    const filled = done >= total
      ? BAR_CELLS
      : done > 0
      ? Math.max(1, Math.floor(BAR_CELLS * done / total))
      : 0;
    return this.paint("green", "█".repeat(filled)) + this.paint("dim", "░".repeat(BAR_CELLS - filled));
  }

  /** A titled block, or nothing when it has no lines. */
  block(title: string, lines: readonly (string | false | undefined)[]): string {
    const present = lines.filter(Boolean);
    return present.length > 0 ? `\n${this.paint("bold", title)}\n${present.join("\n")}\n` : "";
  }
}

/** A screen for the standard output, in colour if that is wanted there. */
export function outputScreen(width = 80): Screen {
  return new Screen(
    width,
    Deno.stdout.isTerminal() && !Deno.env.get("NO_COLOR") && Deno.env.get("TERM") !== "dumb",
  );
}

function pad(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - stringWidth(text)));
}
