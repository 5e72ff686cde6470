// When the stop hook lets a session stop. Hosts barely limit how often it may refuse, so we count.
import type { StopCount } from "../../../gen/types.ts";

const IDLE_BLOCKS = 3;
/** Edits count as progress only for so long, or a goal that cannot be met would hold a busy agent for ever. */
const UNPRODUCTIVE_BLOCKS = 10;

/** The count after one more block, or nothing if the session should be let go. */
export function countBlock(last: StopCount | undefined, proven: number, tree: string): StopCount | undefined {
  if (!last || proven > last.proven) return { proven, tree, idle: 1, unproductive: 1 };
  const idle = tree === last.tree ? last.idle + 1 : 1;
  const unproductive = last.unproductive + 1;
  if (idle > IDLE_BLOCKS || unproductive > UNPRODUCTIVE_BLOCKS) return undefined;
  return { proven: last.proven, tree, idle, unproductive };
}
