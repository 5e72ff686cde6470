// What a person confirmed for `goal run`. It lives in their state folder, out of a sandboxed agent's reach.
import path from "path-browserify";
import { contract } from "../../../gen/records/confirmed-ledger.ts";
import type { ConfirmedLedger } from "../../../gen/types.ts";
import { decodeJson } from "../../formats/json-file.ts";
import { sha256Hex } from "../../model/base/digest.ts";
import { GoalError } from "../../model/base/errors.ts";
import { LIMITS } from "../../model/base/limits.ts";
import { removeTree, writeOutput } from "../../system/durable.ts";
import { readInput } from "../../system/input.ts";
import type { Workspace } from "../../system/workspace.ts";

/** Our folder among the user's state, and how a shell would name it without showing where their home is. */
export function stateFolder({ system }: Workspace): { path: string; spelled: string } {
  const [state, home] = [system.env("XDG_STATE_HOME"), system.env("HOME")];
  if (state?.startsWith("/")) return { path: path.join(state, "goal"), spelled: "$XDG_STATE_HOME/goal" };
  if (home) return { path: path.join(home, ".local/state/goal"), spelled: "~/.local/state/goal" };
  throw new GoalError("usage", "There is nowhere to keep the confirmed ledger", "Set XDG_STATE_HOME or HOME");
}

export class ConfirmedCopy {
  readonly file: string;
  /** The file as a shell would name it, without showing where the home folder is. */
  readonly name: string;
  value: ConfirmedLedger | undefined;

  /** The file is keyed by the goal's folder alone, so it survives deleting and recreating the goal. */
  constructor(private readonly ws: Workspace, dir: string) {
    const folder = stateFolder(ws);
    const inner = `confirmed/${path.basename(dir)}-${sha256Hex(dir).slice(0, 16)}.json`;
    this.file = `${folder.path}/${inner}`;
    this.name = `${folder.spelled}/${inner}`;
    this.value = ws.disk.stat(this.file)
      && decodeJson(readInput(ws, this.file, 2 * LIMITS.yamlBytes), this.name, {
        contract,
        problems: () => [],
        hint: "Delete it, and confirm the ledger again",
      });
  }

  update(change: Partial<ConfirmedLedger>): void {
    const value = { approved: [], steps: 0, ...this.value, ...change } as ConfirmedLedger;
    if (JSON.stringify(value) === JSON.stringify(this.value)) return;
    writeOutput(this.ws, this.file, `${JSON.stringify(value, null, 2)}\n`);
    this.value = value;
  }

  forget(): void {
    if (!this.value) return;
    removeTree(this.ws, this.file);
    this.ws.disk.sync(path.dirname(this.file));
    this.value = undefined;
  }
}
