import type { Workspace } from "../system/workspace.ts";

type FrontEnd = (input: never, ws: Workspace, givenRoot?: string) => unknown;

/** What runs the entries of the command table that have no `run` of their own. */
const FRONT_ENDS: Record<string, () => Promise<{ default: FrontEnd }>> = {
  "hook session-start": () => import("./hooks/session-start.ts"),
  "hook stop": () => import("./hooks/stop.ts"),
  mcp: () => import("./mcp/server.ts"),
  setup: () => import("./setup/setup.ts"),
};

export async function runFrontEnd(
  name: string,
  input: Record<string, unknown>,
  ws: Workspace,
  givenRoot: string | undefined,
): Promise<unknown> {
  return (await FRONT_ENDS[name]()).default(input as never, ws, givenRoot);
}
