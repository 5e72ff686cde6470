// From a folder of Markdown notes to a record.
import type { Scope } from "../../../gen/types.ts";
import { framedDigest } from "../../system/digest.ts";
import { sortedBy, withLf, withoutBom } from "../../system/text.ts";
import { MIGRATION_ATTEMPT } from "../format/continuation.ts";
import { importedEvidence } from "../format/evidence.ts";
import { manifest, README_FILE } from "../format/layout.ts";
import { type Block, Markdown, splitFrontMatter } from "../format/markdown.ts";
import { criteriaItems, findAttempt, type GoalRecord, OWNER_ROOT_KEY, withStatus } from "../format/record.ts";
import { addEvidence, closeAttempt, openAttempt, setResult } from "./attempts.ts";
import { newRecord, numberedCriteria } from "./create.ts";

export interface LegacyReadme {
  /** The level-1 headings. A README with a clear title has one. */
  titles: string[];
  statements: string[];
  /** What looks like criteria and was left out: subsections, other sections and lines. */
  skipped: string[];
}

/** A heading, and the blocks between it and the next. */
interface Part {
  depth: number;
  heading: string;
  blocks: Block[];
}

/** The names of the two sections that hold criteria. A README may have both. */
const SECTIONS = [/acceptance.*criteria|criteria.*acceptance/i, /definition\s+of\s+done/i];
const ONLY_NAMES_CRITERIA = /^\P{L}*(acceptance\s+criteria|definition\s+of\s+done)\P{L}*$/iu;
const EXCLUDES =
  /out[\s-]+of[\s-]+scope|non[\s-]?goals?|\b(not|won't|excluded?|later|future|notes?|examples?|questions?)\b/i;
const BULLET = /^\s*([-*+•]|\d+[.)])\s+\S/;

export function namesCriteria(text: string): boolean {
  return SECTIONS.some((name) => name.test(text));
}

/** The section that best matches `name`: an exact heading first, then level 2, deeper levels, and the title. */
function partNamed(name: RegExp, parts: readonly Part[]): Part[] {
  const rank = ({ heading, depth }: Part) =>
    ONLY_NAMES_CRITERIA.test(heading) ? 0 : depth === 2 ? 1 : depth > 2 ? 2 : 3;
  return parts.filter(({ heading }) => name.test(heading)).sort((a, b) => rank(a) - rank(b)).slice(0, 1);
}

function subsectionsOf(section: Part, parts: readonly Part[]): Part[] {
  const following = parts.slice(parts.indexOf(section) + 1);
  const end = following.findIndex(({ depth }) => depth <= section.depth);
  return end < 0 ? following : following.slice(0, end);
}

/** Finds the title and the criteria in a free-form README. */
export function parseLegacyReadme(readme: string): LegacyReadme {
  const markdown = new Markdown(splitFrontMatter(withLf(withoutBom(readme))).body);
  const parts: Part[] = [];
  for (const node of markdown.blocks) {
    if (node.type === "heading") {
      parts.push({ depth: node.depth, heading: markdown.unwrapped(node.children), blocks: [] });
    } else parts.at(-1)?.blocks.push(node);
  }
  const statementsIn = ({ blocks }: Part) => markdown.items(blocks);

  /** Lines that look like items, but that Markdown takes for part of something else. */
  function strayBullets({ blocks }: Part): string[] {
    return blocks.filter(({ type }) => type === "paragraph" || type === "html").flatMap((block) =>
      markdown.textOf([block]).split("\n").flatMap((line, offset) =>
        BULLET.test(line) ? [`line ${block.position!.start.line + offset}`] : []
      )
    );
  }

  /** A section with no list of its own has its criteria grouped under subheadings. */
  function groupsOf(section: Part): Part[] {
    if (section.depth === 1 || statementsIn(section).length > 0) return [];
    let excludedBelow = Infinity;
    return subsectionsOf(section, parts).filter(({ depth, heading }) => {
      if (depth <= excludedBelow) excludedBelow = EXCLUDES.test(heading) ? depth : Infinity;
      return excludedBelow === Infinity;
    });
  }

  const named = SECTIONS.flatMap((name) => partNamed(name, parts));
  // Ignore a title that merely mentions criteria, if a real criteria section exists.
  const plain = named.filter(({ depth, heading }) => depth > 1 || ONLY_NAMES_CRITERIA.test(heading));
  const found = plain.length > 0 ? plain : named;
  const chosen = new Set([...found, ...found.flatMap(groupsOf)]);
  const inside = new Set(found.flatMap((section) => subsectionsOf(section, parts)));
  const taken = parts.filter((part) => chosen.has(part));
  const passedOver = parts.filter((part) =>
    !chosen.has(part) && (inside.has(part) || namesCriteria(part.heading)) && statementsIn(part).length > 0
  );
  const headings = parts.filter(({ depth, heading }) => depth === 1 && heading);
  return {
    // A level-1 criteria heading is a section, unless nothing else gives a title.
    titles: headings.filter((part) => !chosen.has(part) || headings.length === 1).map(({ heading }) =>
      heading
    ),
    statements: taken.flatMap(statementsIn),
    skipped: [...passedOver.map(({ heading }) => heading), ...taken.flatMap(strayBullets)],
  };
}

const IMPORT_RESULT =
  "# Result\n\nImported from an unversioned folder: the plan is its README and the evidence is its other"
  + " files. No criterion has been verified.\n";

export interface LegacyGoal {
  id: string;
  /** The source folder, relative to the workspace. */
  path: string;
  /** Its files by name, the README included. */
  files: ReadonlyMap<string, string>;
  title: string;
  statements: readonly string[];
  /** Whether a flag supplied the title or the criteria. */
  overridden: boolean;
}

export function legacyDigest(files: ReadonlyMap<string, string>): string {
  return framedDigest("goal-legacy-record-v1", files);
}

export function migrate(
  legacy: LegacyGoal,
  home: { scope: Scope; ownerRoot: string },
  now: string,
): GoalRecord {
  const { id, title, files } = legacy;
  const moment = { now, newAttemptID: MIGRATION_ATTEMPT };
  const created = withStatus(
    newRecord({ id, title, ...home, criteria: numberedCriteria(legacy.statements) }, now),
    {
      migration: {
        sourceFormat: "unversioned",
        sourcePath: legacy.path,
        sourceDigest: legacyDigest(files),
        mappingVersion: "v1",
        extractionMode: legacy.overridden ? "overridden" : "extracted",
        migratedAt: now,
      },
    },
  );
  const opened = openAttempt(created, moment, { workType: "investigation", plan: files.get(README_FILE) });
  const evidence = [...files].filter(([name]) => name !== README_FILE).map((file) =>
    importedEvidence(...file)
  );
  return closeAttempt(setResult(addEvidence(opened, evidence), IMPORT_RESULT), moment, {
    decision: "refine",
    criteria: sortedBy(criteriaItems(created), (item) => item.criterionID).map(({ criterionID }) => (
      { criterionID, criterionRevision: 1, verdict: "unverified", evidenceRefs: [] }
    )),
  });
}

/**
 * Whether `existing` came from the same import that would make `fresh`. Without overrides the source digest
 * decides, since another release may have read the same README differently.
 */
export function isSameMigration(existing: GoalRecord, fresh: GoalRecord): boolean {
  const origin = (record: GoalRecord): string => {
    const { metadata, spec, status: { migration } } = record.goal;
    const attempt = findAttempt(record, MIGRATION_ATTEMPT);
    return JSON.stringify([
      metadata.annotations![OWNER_ROOT_KEY],
      spec.scope,
      spec.retention,
      { ...migration, migratedAt: "" },
      attempt && [...manifest(attempt)].filter(([file]) => file !== "result.md"),
      migration.extractionMode === "overridden"
      && [spec.title, criteriaItems(record).map((it) => it.statement)],
    ]);
  };
  return origin(existing) === origin(fresh);
}
