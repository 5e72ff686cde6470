// What a remote says of a backlog that several clones share.
import type { GoalSummary } from "../../model/backlog/summary.ts";
import { PROJECT_ROOT } from "../../model/record/layout.ts";
import { openRevision } from "../../stores/revision/store.ts";
import type { Context } from "../context.ts";
import { listClaims, type RemoteClaim } from "../fleet/claims.ts";
import { Remote } from "../fleet/remote.ts";

export interface SharedBacklog {
  remote: Remote;
  /** The commit of the shared branch. */
  commit: string;
  claims: RemoteClaim[];
  /** The project goals as they are there. */
  goals: GoalSummary[];
  closed: Set<string>;
}

/** Fetches once. */
export async function openShared({ ws }: Context, name: string): Promise<SharedBacklog> {
  const remote = await Remote.open(ws.root, name);
  const commit = await remote.fetch();
  const { goals } = await (await openRevision(ws, commit, PROJECT_ROOT)).list();
  const closed = new Set(goals.filter(({ outcome }) => outcome !== "open").map(({ id }) => id));
  return { remote, commit, claims: await listClaims(remote), goals, closed };
}
