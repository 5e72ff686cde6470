// Cuts one file's changes into pieces that can be taken back, and a piece into smaller ones.
import {
  depthsOf,
  fillerFor,
  isImport,
  type Line,
  linesOf,
  opened,
  type Span,
  statementsIn,
  statementsInside,
  within,
  withoutUnusedImports,
} from "./outline.ts";

/** Taking it back puts the lines `was` of the earlier file in place of the lines `now` of today's. */
export interface Edit {
  was: Span;
  now: Span;
}

const EMPTY: Span = { start: 0, end: 0 };
/** Beyond this, old and new statements are not compared one by one. */
const MOST_PAIRS = 10_000;
/** Statements that share no more than this part of their words are not versions of each other. */
const LEAST_LIKENESS = 0.45;
const MOST_PARTS = 32;
const CONTROL = /^(?:if|for|while|unless)\b/;
const VARIABLE = /^(?:(?:var|let|const|val|local|mut) )*(\w+)(?:, \w+)*(?:: [^=]+)? *[:+-]?=(?!=)/;
/** How many lines below a piece are searched for a variable that it sets. */
const NEARBY = 30;
const codeOf = (lines: readonly Line[]): string[] =>
  lines.flatMap(({ code }) => code.replace(/(?<=.),$/, "") || []);
export const wordsOf = (texts: readonly string[]): Set<string> =>
  new Set(texts.join(" ").match(/[\p{L}\d_]+/gu));

/** Those of `lines` that are left when each of `others` cancels one that is equal to it. */
function surplusOf(lines: readonly string[], others: readonly string[]): string[] {
  const equals = Map.groupBy(others, (line) => line);
  return lines.filter((line) => !equals.get(line)?.pop());
}

const spanOf = (spans: readonly Span[]): Span => ({ start: spans[0].start, end: spans.at(-1)!.end });

/** Very many statements are first tried in a few groups. */
function grouped(spans: readonly Span[]): readonly Span[] {
  if (spans.length <= MOST_PARTS) return spans;
  const size = Math.ceil(spans.length / 8);
  return Array.from(
    { length: Math.ceil(spans.length / size) },
    (_, at) => spanOf(spans.slice(at * size, (at + 1) * size)),
  );
}

/** The start of a statement that defines a function or a class, up to its parameters. */
function definedBy(lines: readonly Line[], span: Span): string | undefined {
  const { code } = within(lines, span).find((line) => /^[^@#]/.test(line.code)) ?? lines[span.start];
  const isDefinition = /=>|\bfunction\b/.test(code) || statementsInside(lines, span).length > 0;
  return isDefinition && !CONTROL.test(code) ? /^(?:func \([^)]*\))?[^(]*/.exec(code)![0] : undefined;
}

function traitsOf(lines: readonly Line[], span: Span) {
  return { defines: definedBy(lines, span), words: wordsOf(codeOf(within(lines, span))) };
}

/** By shared words. Short functions share most of their words, so their names count for much. */
function likenessOf(one: ReturnType<typeof traitsOf>, other: typeof one): number {
  const shared = [...one.words].filter((word) => other.words.has(word)).length
    / Math.max(one.words.size, other.words.size, 1);
  return !one.defines || !other.defines ? shared : (shared + Number(one.defines === other.defines)) * 0.55;
}

/** The earlier and today's text of a file. */
export class EditedFile {
  readonly was: Line[];
  readonly now: Line[];
  /** Hunks that only add or drop imports. They are no pieces: the code that uses the names tells. */
  private readonly imports: Edit[] = [];

  constructor(readonly path: string, earlier: string, today: string) {
    [this.was, this.now] = [linesOf(path, earlier), linesOf(path, today)];
  }

  /** The lines of code that an edit adds, and those that it removes. Lines that it only indents are in neither. */
  changed({ was, now }: Edit): { added: string[]; removed: string[] } {
    const [before, after] = [codeOf(within(this.was, was)), codeOf(within(this.now, now))];
    return { added: surplusOf(after, before), removed: surplusOf(before, after) };
  }

  /** How many lines a reviewer has to read for it. */
  size(edit: Edit): number {
    const { added, removed } = this.changed(edit);
    const countsIndent = /\.(?:py|ya?ml)$/.test(this.path);
    const textOf = (lines: Line[]) =>
      lines.filter(({ code }) => code).map(({ code, indent }) => countsIndent ? `${indent} ${code}` : code)
        .join("\n");
    const differs = textOf(within(this.was, edit.was)) !== textOf(within(this.now, edit.now));
    return Math.max(added.length, removed.length, Number(differs));
  }

  private onlyImports(edit: Edit): boolean {
    const lines = [...within(this.was, edit.was), ...within(this.now, edit.now)].filter(({ code }) => code);
    const { added, removed } = this.changed(edit);
    const [fewer, more] = [added, removed].map(wordsOf).sort((a, b) => a.size - b.size);
    return lines.every((line) => isImport(this.path, line)) && [...fewer].every((word) => more.has(word));
  }

  private keepsBrackets({ was, now }: Edit): boolean {
    return opened(within(this.now, now)) === opened(within(this.was, was));
  }

  private matters = (edit: Edit): boolean => this.size(edit) > 0 && !this.onlyImports(edit);

  /**
   * When a block is edited and another is added after it, a diff may give the first one's end to the new block. This
   * makes two hunks of that, and likewise when the other block was removed.
   */
  private untangled(hunk: Edit, next?: Edit): Edit[] {
    for (const [side, other] of [["now", "was"], ["was", "now"]] as const) {
      const [lines, { start, end }] = [this[side], hunk[side]];
      const cut = depthsOf(within(lines, hunk[side])).indexOf(-1) + 1 + start;
      const below = lines.slice(end, next?.[side].start);
      const shared = depthsOf(below).indexOf(-1) + 1;
      const isTangled = cut > start && cut - shared >= start && shared > 0
        && opened(lines.slice(cut, end)) === 1
        && below.slice(0, shared).every(({ text }, index) => text === lines[cut - shared + index].text);
      if (!isTangled || depthsOf(within(this[other], hunk[other])).includes(-1)) continue;
      const after = hunk[other].end + shared;
      return [
        { ...hunk, [side]: { start, end: cut - shared } },
        { ...hunk, [side]: { start: cut, end: end + shared }, [other]: { start: after, end: after } },
      ];
    }
    return [hunk];
  }

  /** The pieces among a diff's hunks. One that opens a bracket is joined with those up to where it closes. */
  pieces(given: readonly Edit[]): Edit[] {
    const hunks = given.flatMap((hunk, index) => this.untangled(hunk, given[index + 1]));
    const joined: Edit[] = [];
    for (let at = 0; at < hunks.length; at++) {
      const { was, now } = hunks[at];
      const upTo = (last: Edit) => ({
        was: { ...was, end: last.was.end },
        now: { ...now, end: last.now.end },
      });
      at += Math.max(0, hunks.slice(at).findIndex((last) => this.keepsBrackets(upTo(last))));
      joined.push(upTo(hunks[at]));
    }
    this.imports.push(...joined.filter((edit) => this.size(edit) > 0 && this.onlyImports(edit)));
    return joined.filter(this.matters);
  }

  /** When one block replaces another, a diff takes their closing brackets for unchanged lines. This adds them. */
  private closed(edit: Edit): Edit {
    const { was, now } = edit;
    const next = this.now[now.end];
    const isOpen = opened(within(this.now, now)) > 0 && opened(within(this.was, was)) > 0;
    return isOpen && /^[)\]}]+;?$/.test(next?.code) && next.text === this.was[was.end]?.text
      ? this.closed({ was: { ...was, end: was.end + 1 }, now: { ...now, end: now.end + 1 } })
      : edit;
  }

  /** The parts of a piece: its statements, or those inside if it is only one. */
  split(given: Edit): Edit[] {
    const edit = this.closed(given);
    // One of several arguments cannot be left out.
    const codes = within(this.now, edit.now).map(({ code }) => code);
    if (codes[0]?.endsWith(",") && !codes.some((code) => /[:=({]/.test(code))) return [];
    let [was, now] = [statementsIn(this.was, edit.was), statementsIn(this.now, edit.now)];
    let parts = this.align(was, now, edit.now.start);
    if (parts.length === 1 && this.size(parts[0]) >= this.size(edit)) {
      const only = parts[0];
      [was, now] = [statementsIn(this.was, only.was), statementsIn(this.now, only.now)];
      if (now.length === 1) now = statementsInside(this.now, now[0]);
      // Code that was wrapped in a new block is compared with what is in that block.
      if (was.length === 1 && only.now.end > only.now.start) was = statementsInside(this.was, was[0]);
      parts = now.length > 0 ? this.align(was, now, now[0].start) : [];
      if (parts.length === 1 && this.size(parts[0]) >= this.size(edit)) {
        parts = grouped(now).map((it) => ({ was: EMPTY, now: it }));
      }
    }
    const added = new Set(this.changed(edit).added);
    const isNew = ({ was, now }: Edit) =>
      was.end > was.start || codeOf(within(this.now, now)).some((it) => added.has(it));
    const isSmaller = ({ was, now }: Edit) =>
      now.end - now.start + was.end - was.start
      < edit.now.end - edit.now.start + edit.was.end - edit.was.start;
    return parts.filter((part) => this.matters(part) && isNew(part) && isSmaller(part))
      .flatMap((part) => this.keepsBrackets(part) ? part : this.split(part));
  }

  /** The parts that are worth a run of their own when a test has noticed the whole. */
  doubtfulParts(whole: Edit): Edit[] {
    const parts = this.split(whole);
    const [statement, ...others] = statementsIn(this.now, whole.now);
    const isOnly = !!statement && others.length === 0 && statementsInside(this.now, statement).length === 1;
    const isAllThatItDoes = (part: Edit) => isOnly && this.changed(part).removed.length === 0;
    // A new condition or loop with nothing in it is as good as none, so that has just been tried.
    if (
      parts.length === 1 && isAllThatItDoes(parts[0]) && this.changed(whole).removed.length === 0
      && CONTROL.test(this.now[statement.start].code)
    ) return this.doubtfulParts(parts[0]);
    return parts.filter((part) => isAllThatItDoes(part) || this.standsAlone(part, whole));
  }

  /** A test that notices the whole has as good as answered for a line that returns, or sets a variable for later lines. */
  private standsAlone(part: Edit, whole: Edit): boolean {
    const { added, removed } = this.changed(part);
    const lines = within(this.now, part.now).filter(({ code }) => code);
    if (lines.length === 0) return !!definedBy(this.was, part.was) || !VARIABLE.test(removed[0]);
    if (lines[0].indent === 0 || statementsInside(this.now, part.now).length > 0) return true;
    const variable = VARIABLE.exec(added[0] ?? "")?.[1];
    if (removed.length > 0) return !variable || variable === VARIABLE.exec(removed[0])?.[1];
    const isUsed = variable !== "_"
      && wordsOf(codeOf(this.now.slice(part.now.end, whole.now.end + NEARBY))).has(variable!);
    return !isUsed && !/^(?:return|break|continue)\b/.test(added[0]);
  }

  /** Pairs each earlier statement with a like one of today's, in order. What is left between pairs was rewritten. */
  private align(was: readonly Span[], now: readonly Span[], position: number): Edit[] {
    const traits = (lines: readonly Line[], spans: readonly Span[]) =>
      was.length * now.length > MOST_PAIRS ? [] : spans.map((span) => traitsOf(lines, span));
    const todays = traits(this.now, now);
    let best = { likeness: LEAST_LIKENESS, i: -1, j: -1 };
    for (const [i, one] of traits(this.was, was).entries()) {
      for (const [j, other] of todays.entries()) {
        if (likenessOf(one, other) > best.likeness) best = { likeness: likenessOf(one, other), i, j };
      }
    }
    const { i, j } = best;
    if (i >= 0) {
      return [
        ...this.align(was.slice(0, i), now.slice(0, j), position),
        { was: was[i], now: now[j] },
        ...this.align(was.slice(i + 1), now.slice(j + 1), now[j].end),
      ];
    }
    const { rewritten = [], dropped = [] } = Object.groupBy(
      was,
      (it) => now.length === 0 || definedBy(this.was, it) ? "dropped" : "rewritten",
    );
    return [
      ...grouped(dropped).map((it) => ({ was: it, now: { start: position, end: position } })),
      ...rewritten.length > 0
        ? [{ was: spanOf(rewritten), now: spanOf(now) }]
        : grouped(now).map((it) => ({ was: EMPTY, now: it })),
    ];
  }

  /** Today's text with the edits taken back, and with the imports that the earlier lines need. */
  without(edits: readonly Edit[]): string {
    const words = wordsOf(edits.flatMap((edit) => this.changed(edit).removed));
    const needed = this.imports.filter((edit) => {
      const [gone, kept] = [this.changed(edit).removed, this.changed(edit).added].map(wordsOf);
      return [...gone].some((word) => words.has(word) && !kept.has(word));
    });
    const texts = this.now.map(({ text }) => text);
    for (const { was, now } of [...edits, ...needed].sort((a, b) =>
      b.now.start - a.now.start || b.now.end - a.now.end
    )) {
      const back = within(this.was, was);
      const filler = codeOf(back).length > 0 ? [] : fillerFor(this.path, this.now, now);
      texts.splice(now.start, now.end - now.start, ...back.map(({ text }) => text), ...filler);
    }
    return withoutUnusedImports(this.path, texts.join("\n"));
  }

  /** Its lines in today's file, counted from 1. Removed lines go by the line that follows them. */
  place({ was, now }: Edit): { start: number; end: number } {
    const lines = within(this.now, now);
    const [first, last] = [lines.findIndex(({ code }) => code), lines.findLastIndex(({ code }) => code)];
    const next = Math.max(1, Math.min(now.start + 1, this.now.length - Number(!this.now.at(-1)!.text)));
    if (first < 0) return { start: next, end: next };
    const removes = codeOf(within(this.was, was)).length > 0;
    return { start: removes ? next : now.start + first + 1, end: now.start + last + 1 };
  }
}
