// Decides which pieces to take back next, and what the answers amount to.
import type { KeptProbe, Untested } from "../../../gen/types.ts";

export type Probed = Omit<KeptProbe, "work" | "commands">;

export interface Piece {
  place: Untested;
  /** Its changed lines. */
  size: number;
  /** The names that it brings in, takes out or uses. Pieces that share one may only be harmless together. */
  names: ReadonlySet<string>;
  /** Its parts. If a test noticed it, some need no run of their own. */
  split(isNoticed: boolean): Piece[];
}

/** `broken`: the code could not be built or loaded, so no test had a say. */
export interface Outcome {
  kind: "green" | "noticed" | "broken";
  /** Which test failed and how, if that is known. */
  failure?: string;
  /** The failure is known to be no chance. */
  isCertain?: boolean;
}

/** Takes pieces back and runs the checks. Gives nothing once the time is up. */
export type Attempt<P> = (pieces: readonly P[], fractionDone: number) => Promise<Outcome | undefined>;

interface Node<P> {
  piece: P;
  parent?: Node<P>;
  outcome?: Outcome;
  parts: Node<P>[];
}

const flatten = <P>(nodes: readonly Node<P>[]): Node<P>[] =>
  nodes.flatMap((it) => [it, ...flatten(it.parts)]);
const sizeOf = (nodes: readonly Node<Piece>[]) => nodes.reduce((sum, { piece }) => sum + piece.size, 0);
const hasNoticedPart = <P>({ parts }: Node<P>) =>
  flatten(parts).some(({ outcome }) => outcome?.kind === "noticed");

/** The first of `waiting`, and up to `most` in all that have nothing to do with each other. */
function batchOf<P extends Piece>(waiting: readonly Node<P>[], most: number): Node<P>[] {
  const batch: Node<P>[] = [];
  const names = new Set<string>();
  for (const node of waiting) {
    if (batch.length === most) break;
    const isSibling = batch.some(({ parent }) => parent && parent === node.parent);
    if (isSibling || [...node.piece.names].some((name) => names.has(name))) continue;
    batch.push(node);
    for (const name of node.piece.names) names.add(name);
  }
  return batch;
}

function isRepeated<P>({ parent }: Node<P>, failure: string | undefined): boolean {
  return !!failure && !!parent && (parent.outcome?.failure === failure || isRepeated(parent, failure));
}

export async function search<P extends Piece>(
  pieces: readonly P[],
  attempt: Attempt<P>,
): Promise<Probed> {
  const roots = pieces.map((piece): Node<P> => ({ piece, parts: [] }));
  let waiting = [...roots];
  let runs = 0;
  async function tryOut(nodes: Node<P>[]): Promise<Outcome | undefined> {
    const outcome = await attempt(nodes.map(({ piece }) => piece), 1 - sizeOf(waiting) / sizeOf(roots));
    if (outcome) runs++;
    return outcome;
  }

  /** A failure may be chance, so it counts only when it comes again. */
  async function confirm(node: Node<P>): Promise<void> {
    if (
      node.outcome?.kind !== "noticed" || node.outcome.isCertain || hasNoticedPart(node)
      || isRepeated(node, node.outcome.failure)
    ) {
      return;
    }
    node.outcome = await tryOut([node]);
    if (node.outcome?.kind === "green") node.parts = [];
  }

  // Batches pay only where most pieces are untested, so they grow after each green run and shrink after any other.
  for (let most = 0.5; waiting.length > 0;) {
    const batch = batchOf(waiting.sort((a, b) => b.piece.size - a.piece.size), Math.ceil(most));
    const outcome = await tryOut(batch);
    if (!outcome) break;
    most = outcome.kind === "green"
      ? Math.min(2 * most, waiting.length)
      : Math.floor(batch.length / 2) || 0.5;
    if (outcome.kind !== "green" && batch.length > 1) continue;
    for (const node of batch) node.outcome = outcome;
    const [node] = batch;
    if (outcome.kind !== "green") {
      node.parts = node.piece.split(outcome.kind === "noticed").map((piece) => ({
        piece: piece as P,
        parent: node,
        parts: [],
      }));
    }
    waiting = [...waiting.filter((it) => !it.outcome), ...node.parts];
    if (node.parts.length === 0) await confirm(node);
  }
  const isSettled = (node: Node<P>) => node.parts.length > 0 && flatten(node.parts).every((it) => it.outcome);
  for (const node of flatten(roots).filter(isSettled).reverse()) await confirm(node);
  return resultOf(roots, runs);
}

function resultOf(roots: readonly Node<Piece>[], runs: number): Probed {
  const leaves = flatten(roots).filter(({ parts }) => parts.length === 0)
    .sort(({ piece: { place: a } }, { piece: { place: b } }) =>
      a.path === b.path ? a.start - b.start : a.path < b.path ? -1 : 1
    );
  const untested = leaves.filter(({ outcome }) => outcome?.kind === "green");
  // The lines around a block's parts count as noticed if a test notices the block, or anything in it.
  const noticedLines = (node: Node<Piece>): number => {
    const own = node.outcome?.kind === "noticed" || hasNoticedPart(node)
      ? node.piece.size - sizeOf(node.parts)
      : 0;
    return Math.max(0, node.parts.reduce((sum, part) => sum + noticedLines(part), own));
  };
  return {
    probe: {
      changedLines: sizeOf(roots),
      noticedLines: roots.reduce((sum, root) => sum + noticedLines(root), 0),
      untestedLines: Math.min(sizeOf(untested), sizeOf(roots)),
      runs,
    },
    untested: [...new Map(untested.map(({ piece: { place } }) => [JSON.stringify(place), place])).values()],
    untried: leaves.filter(({ outcome }) => !outcome || outcome.kind === "broken")
      .map(({ piece, outcome }) => ({ ...piece.place, reason: outcome ? "build" : "time" })),
  };
}
