import { GoalError } from "./errors.ts";

const KIB = 1024;
const MIB = KIB * KIB;

/** The limits that no schema can state. */
export const LIMITS = {
  goals: 100_000,
  attempts: 10_000,
  criteriaRevisions: 4096,
  relationships: 256,
  evidenceFiles: 256,
  yamlBytes: 2 * MIB,
  yamlAliases: 64,
  yamlDepth: 32,
  yamlValues: 150_000,
  /** The most tokens that a typed YAML or JSON file may have, so that parsing it stays quick. */
  typedTokens: 100_000,
  markdownBytes: 2 * MIB,
  evidenceBytes: 16 * MIB,
  catalogBytes: 128 * MIB,
  /** How much of a result, a note or a check's output a view or a round keeps. */
  excerptBytes: 8 * KIB,
} as const;

/** How many entries a list shows, unless the caller asks for another number. */
export const DEFAULT_LIMIT = 20;

export function tooLarge(name: string, limit: number): GoalError {
  const size = limit % MIB === 0 ? `${limit / MIB} MiB` : `${limit} bytes`;
  return new GoalError(
    "limit-exceeded",
    `${name}: larger than the limit of ${size}`,
    "Shorten it, or keep the bulk elsewhere and refer to it",
  );
}

export function tooMany(name: string, limit: number, things: string): GoalError {
  return new GoalError(
    "limit-exceeded",
    `${name}: holds more than the limit of ${limit} ${things}`,
    "Shorten it, and write it out without aliases",
  );
}

export function requireAtMost(count: number, limit: number, things: string, hint: string): void {
  if (count > limit) {
    throw new GoalError("limit-exceeded", `${count} ${things} pass the limit of ${limit}`, hint);
  }
}
