import { join } from "node:path";

export const ROOT = join(import.meta.dirname!, "..");
/** Set GOAL_UNDER_TEST to try another build, such as the single executable. */
export const GOAL = Deno.env.get("GOAL_UNDER_TEST") ?? join(ROOT, "dist/goal");
