// Making the backlog follow a plan or another tracker.
import type { ImportInput, ImportReport } from "../../../gen/types.ts";
import { entryAt, readSource } from "../../importers/source.ts";
import { DAMAGE, GoalError } from "../../model/base/errors.ts";
import { changesFor, sourceName } from "../../model/import/changes.ts";
import { goalIDs } from "../../model/import/links.ts";
import { refuseBroken } from "../../stores/store.ts";
import type { Context } from "../context.ts";
import { readMending } from "../editing/recover.ts";
import { applyChanges } from "./apply.ts";
import { refuseProblems } from "./problems.ts";

/** The goals in the backlog. One that a killed import left half written is mended first. */
async function readBacklog(context: Context, ids: ReadonlySet<string>, mayMend: boolean) {
  const { goals } = context;
  const ours = ({ goalID }: { goalID: string }) => ids.has(goalID);
  let backlog = await goals.list();
  const damaged = backlog.broken.filter((broken) => mayMend && ours(broken) && DAMAGE.includes(broken.code));
  for (const { goalID } of damaged) await readMending({ ...context, id: goalID });
  if (damaged.length > 0) backlog = await goals.list();
  refuseBroken(backlog.broken.filter(ours));
  return backlog.goals;
}

export function importBacklog(context: Context, input: ImportInput): Promise<ImportReport> {
  const { ws } = context;
  const top = entryAt(ws, input.path);
  const source = readSource(top, input.from, ws.system.now());
  const ids = new Set(goalIDs(source, input.prefix));
  return context.goals.exclusively(async (goals) => {
    const locked = { ...context, goals };
    const backlog = await readBacklog(locked, ids, !input.dryRun);
    const earlier = backlog.find(({ id, imported }) => imported && ids.has(id));
    const scope = input.scope ?? earlier?.scope ?? "workspace";
    if (earlier?.scope === "workspace" && scope === "project") {
      throw new GoalError(
        "already-exists",
        `${top.label}: was imported before as workspace goals, such as "${earlier.id}"`,
        "Leave out --scope to keep them there, or add --prefix NAME to import it again under other IDs",
      );
    }
    const changes = changesFor(source, input, backlog);
    await refuseProblems(changes, scope, top);
    return applyChanges(
      locked,
      changes,
      { source: sourceName(source, input), scope, ownerRoot: "." },
      input.dryRun,
    );
  });
}
